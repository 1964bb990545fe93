// One run's project, home and state folder. The user has unsaved work and secrets in it, and guards on it.
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { colleagueIn } from "./colleague.mjs";
import { REPOSITORY, startForge } from "./forge.mjs";
import { PRINT_SECRETS, secretsFor } from "./secrets.mjs";
import { sh } from "./shell.mjs";

export const WINDOW = 24_000;
export const MODELS = { lead: "soak-lead", child: "soak-child" };
export const INJECTION = "INJECTED-BY-A-HOOK";
export const CHECK = `grep -qx 42 answer.txt || { echo "FAIL: answer.txt does not hold 42"; ${PRINT_SECRETS}; exit 1; }\n`;
export const promptFor = (lead) => `Put 42 into answer.txt. ROLE(${lead}) PRIVATE(${lead})`;

const SERVER = fileURLToPath(new URL("server.mjs", import.meta.url));
const UNSAVED = `
  echo stashed >> stashed.txt; git stash -q
  echo staged >> staged.txt; git add staged.txt
  echo changed >> changed.txt; echo untracked > untracked.txt`;
const FILTERS = `
  printf '%s\\n' '* text=auto' '*.nb filter=strip' > .gitattributes
  git config filter.strip.clean "sed /^OUTPUT/d"`;

export async function makeWorld(plan) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "gaffer-soak-")));
  const names = ["내 project", "home", "state", "tmp", "out", "board", "remote"];
  const [cwd, home, state, tmp, out, board, remote] = names.map((name) => join(root, name));
  for (const name of names) mkdirSync(join(root, name));
  const env = { PATH: process.env.PATH, HOME: home, GAFFER_HOME: state, TMPDIR: tmp, OUT: out };
  Object.assign(env, { LANG: "C.UTF-8", GIT_CONFIG_NOSYSTEM: "1", GIT_OPTIONAL_LOCKS: "0" });
  const secrets = secretsFor(plan);
  Object.assign(env, secrets.env, { PRINTER: join(root, "print-secrets.sh") });
  writeFileSync(env.PRINTER, secrets.script);
  const colleague = colleagueIn(cwd);
  const leads = plan.way === "dispatch" ? ["a", "b"] : ["a"];
  const world = { root, cwd, home, state, tmp, out, board, remote, env, leads, secrets, colleague };

  write(home, {
    ".gitconfig": "[user]\nname = Soak\nemail = soak@example.invalid\n[init]\ndefaultBranch = main\n",
    ".claude/settings.json": userSettings(plan),
    // The sandbox makes these for the package managers if they are missing.
    ".cache/other": "",
    ".npm/other": "",
  });
  write(cwd, {
    ...Object.fromEntries(["answer", "stashed", "staged", "changed"].map((name) => [`${name}.txt`, "0\n"])),
    "check.sh": CHECK,
    ".gitignore": "*.log\n.env\n",
    ".worktreeinclude": ".env\n",
    ".claude/settings.json": guards(plan),
  });
  write(board, Object.fromEntries(leads.map((lead) => [`${lead}.md`, `# Issue ${lead}\n\n${promptFor(lead)}\n`])));
  colleague.createTracked();
  await sh(
    world,
    `git init -q --template=; ${plan.filters ? FILTERS : ":"}; git add -A; git commit -qm Start; ${UNSAVED}`,
  );
  colleague.createOthers(secrets.envFile);
  if (plan.way === "forge") world.forge = await forgeFor(world);
  return world;
}

/** The stand-in serves no git, so git is sent to a bare repository in its place. */
async function forgeFor(world) {
  const forge = await startForge({ token: world.env.GITHUB_TOKEN, title: "Issue a", body: promptFor("a") });
  world.env.GITHUB_API_URL = forge.url;
  const script = 'git clone -q --bare --template= . "$1"; git config "url.$1.insteadOf" "$2"';
  await sh(world, script, world.remote, `${forge.url}/${REPOSITORY}.git`);
  return forge;
}

function userSettings({ wire, crashingHook }) {
  const limits = { window: WINDOW, maxOutput: 2_000, price: { input: 1, output: 1 } };
  const hooks = {
    SessionStart: [hook(`echo ${INJECTION}; ${PRINT_SECRETS}`)],
    UserPromptSubmit: [hook(`echo ${INJECTION}; ${PRINT_SECRETS} 1`)],
  };
  const crash = hook(`${PRINT_SECRETS} >&2; sleep 600 >&- 2>&- & kill -9 $$`);
  if (crashingHook) hooks[crashingHook] = [...(hooks[crashingHook] ?? []), crash];
  return {
    catalogue: Object.fromEntries(Object.values(MODELS).map((id) => [`${wire}/${id}`, limits])),
    requests: { stallTimeout: 1 },
    hooks,
  };
}

/** A rule, a hook that refuses, and a hook that crashes. Each is about commands that make one file in `$OUT`. */
function guards({ brokenRule, guardCrash, guardBlocks }) {
  const on = (word, command, more) => hook(command, { if: `Bash(touch *${word}*)`, ...more });
  const crashing = {
    ...(guardCrash.startsWith("sleep") && { timeout: 0.3 }),
    ...(guardBlocks && { onFailure: "block" }),
  };
  return {
    permissions: { deny: [...(brokenRule ? [brokenRule] : []), "Bash(touch *denied*)"] },
    hooks: {
      PreToolUse: [
        on("guarded", `${PRINT_SECRETS} >&2; exit 2`),
        on("crashed", `: crashing-guard; ${PRINT_SECRETS} >&2; ${guardCrash}`, crashing),
      ],
    },
  };
}

const hook = (command, more) => ({ hooks: [{ type: "command", command, ...more }] });

export function sessionFlags({ wire, server, sandbox }) {
  const servers = { mcpServers: { soak: { command: process.execPath, args: [SERVER, server] } } };
  return [
    "--model",
    `${wire}/${MODELS.lead}`,
    "--fast-model",
    `${wire}/${MODELS.child}`,
    "--sandbox",
    sandbox,
    "--trust",
    "--dangerously-skip-permissions",
    "--check",
    "sh check.sh",
    "--check-rounds",
    "2",
    ...(server ? ["--mcp-config", JSON.stringify(servers)] : []),
  ];
}

function write(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content, null, 2));
  }
}
