// Where machines usually keep credentials. The package managers' files are in sandbox/credentials/registries.ts.
import { readdirSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { memoize } from "../../core/util/memoize.ts";
import { wordList } from "../../core/util/text.ts";
import { isFolder, isInside, onlyAbsolute, pathsIn } from "../files/files.ts";
import type { Environment } from "../process/spawn.ts";
import { gafferHome, userHome } from "../state/state.ts";
import { isEnvFile, isKeyFile } from "./file-names.ts";
import { isSecretName } from "./names.ts";
import { withoutLogins } from "./urls.ts";

/** Each path is relative to the home folder. */
const AT_HOME = {
  keys: `.ssh .gnupg .password-store .pki .age .sigstore .minisign .local/share/keyrings .local/share/kwalletd
    Library/Keychains .op .1password .android/adbkey .subversion/auth`,
  general: `.netrc _netrc .authinfo .authinfo.gpg .env .env.local .envrc .pam_environment .secrets .git-credentials
    .git-credential-cache .cache/git/credential .gitcookies .gcm .hgrc .curlrc .wgetrc .msmtprc .fetchmailrc`,
  clouds: `.aws .azure .okta .oci .aliyun .bluemix .boto .s3cfg .passwd-s3fs .gsutil .mc .fly .vercel .netlify .railway
    .wrangler/config .cloudflared .doppler .infisical .supabase/access-token .databrickscfg .modal.toml .sentryclirc`,
  operations: `.kube .minikube .talos .docker/config.json .docker/run .docker/contexts .dockercfg .vault-token .terraformrc
    .terraform.d/credentials.tfrc.json .tofurc .pulumi/credentials.json .chef .ansible/galaxy_token .vault_pass
    .circleci .travis .tsh`,
  databases: `.pgpass .pg_service.conf .postgresql .my.cnf .mylogin.cnf .mongodb .cassandra .odbc.ini .snowsql .snowflake
    .dbt/profiles.yml .local/share/DBeaverData`,
  agents: `.claude.json .claude.json.backup .codex .gemini .copilot .cursor/mcp.json .continue .qwen .aider.conf.yml
    .pi/agent/auth.json .local/share/opencode/auth.json .mcp-auth .ollama/id_ed25519`,
  data: `.cache/huggingface/token .cache/huggingface/stored_tokens .huggingface/token .kaggle`,
  // People type keys at prompts.
  histories: `.history .histfile .bash_sessions .zsh_sessions .viminfo .lesshst .local/share/fish
    .local/share/atuin .local/share/nvim/shada .local/state/nvim/shada .ipython/profile_default/history.sqlite`,
  browsers: `.mozilla .thunderbird snap/firefox snap/chromium Library/Cookies Library/Safari`,
};
/** Relative to ~/.config, XDG_CONFIG_HOME and the like on macOS. */
const IN_CONFIG = wordList(`
  gh hub glab-cli tea git/credentials github-copilot gcloud temporalio doctl hcloud linode-cli scw openstack rclone
  configstore netlify com.vercel.cli .wrangler heroku stripe ngrok op sops/age helm/repositories.yaml helm/registry
  containers/auth.json argocd anthropic io.datasette.llm/keys.json fish/config.fish fish/fish_variables environment.d
  google-chrome Google/Chrome chromium BraveSoftware microsoft-edge Firefox Slack`);
const OF_CLAUDE = wordList(`
  .credentials.json .claude.json .config.json settings.json settings.local.json backups projects history.jsonl
  shell-snapshots session-env file-history paste-cache ide debug`);
const SHELL_FILES = wordList(`
  .bashrc .bash_profile .bash_login .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin .bashrc.local .zshrc.local`);
const ASSIGNMENT = /\b([A-Za-z_]\w*)=(?:"(?:\\.|[^"\\])*"|'[^']*'|\$\([^()]*\)|[^\s;&|()"'])+/g;
const HISTORY_FILE = /^\.[\w.-]*(_history|history)$/i;

/** Each of these sockets leads to a program outside that would act for whoever connects. */
const IN_RUNTIME = wordList("bus systemd gnupg keyring gcr docker.sock podman containers/auth.json ssh-agent.socket");
const OF_SYSTEM = wordList(`
  /var/run/docker.sock /run/podman /run/containerd /run/dbus /run/systemd/private /run/secrets /run/credentials
  /etc/shadow /etc/gshadow /etc/ssl/private /etc/kubernetes /etc/rancher/k3s/k3s.yaml /etc/krb5.keytab`);

/** Variables that move one of those files. */
const PATH_VARIABLES = wordList(`
  GH_CONFIG_DIR GLAB_CONFIG_DIR CODEX_HOME NETRC GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG SSH_AUTH_SOCK GNUPGHOME
  TEMPORAL_CONFIG_FILE TEMPORAL_TLS_CLIENT_KEY_PATH AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE
  AWS_WEB_IDENTITY_TOKEN_FILE AZURE_CONFIG_DIR AZURE_FEDERATED_TOKEN_FILE REGISTRY_AUTH_FILE PGPASSFILE PGSERVICEFILE
  TF_CLI_CONFIG_FILE SOPS_AGE_KEY_FILE ANSIBLE_VAULT_PASSWORD_FILE PASSWORD_STORE_DIR RCLONE_CONFIG HF_TOKEN_PATH
  HISTFILE CREDENTIALS_DIRECTORY AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE AZURE_CLIENT_CERTIFICATE_PATH
  CLAUDE_CODE_CLIENT_CERT CLAUDE_CODE_CLIENT_KEY`);

export function configFolders(env: Environment): string[] {
  return onlyAbsolute([...pathsIn(userHome(env), [".config", "Library/Application Support"]), env.XDG_CONFIG_HOME]);
}

export function secretLocations(env: Environment): string[] {
  const home = userHome(env);
  const uid = process.getuid?.();
  return onlyAbsolute([
    ...pathsIn(home, [...Object.values(AT_HOME).flatMap(wordList), ...historiesIn(home)]),
    ...configFolders(env).flatMap((folder) => pathsIn(folder, IN_CONFIG)),
    ...[join(home, ".claude"), env.CLAUDE_CONFIG_DIR].flatMap((folder) => pathsIn(folder, OF_CLAUDE)),
    ...pathsIn(gafferHome(env), ["keys", "mcp.json"]),
    ...pathsIn(env.XDG_RUNTIME_DIR, IN_RUNTIME),
    ...pathsIn(env.DOCKER_CONFIG, ["config.json"]),
    ...pathsIn(env.HF_HOME, ["token", "stored_tokens"]),
    ...PATH_VARIABLES.map((name) => env[name]),
    ...(env.KUBECONFIG ?? "").split(delimiter),
    join(env.TMUX_TMPDIR ?? "/tmp", `tmux-${uid}`),
    `/tmp/krb5cc_${uid}`,
    ...OF_SYSTEM,
  ]).filter((path) => !path.startsWith("/dev/"));
}

const knownLocations = memoize(secretLocations);

/** Gaffer keeps no copy of such a file, unless a call changes it by name. */
export function holdsSecrets(path: string, env: Environment): boolean {
  if (isEnvFile(basename(path)) || isKeyFile(basename(path))) return true;
  return knownLocations(env).some((location) => isInside(location, path));
}

/** The history files of shells, interpreters and database clients. */
function historiesIn(home: string): string[] {
  try {
    return isFolder(home) ? readdirSync(home).filter((name) => HISTORY_FILE.test(name)) : [];
  } catch {
    // Commands cannot list the folder either, but they could guess these names.
    return [".bash_history", ".zsh_history"];
  }
}

/** These are cleaned and not hidden: people export keys in them, but login shells need the rest, such as PATH. */
export function shellFiles(env: Environment): string[] {
  return pathsIn(userHome(env), SHELL_FILES);
}

/** A secret's assignment stays an assignment, so that the script stays valid. */
export function withoutSecretAssignments(script: string): string {
  return withoutLogins(script.replace(ASSIGNMENT, (written, name) => (isSecretName(name) ? "_withheld=" : written)));
}
