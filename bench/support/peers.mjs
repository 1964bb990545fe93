// Other agents, as published on npm, for interop tests and side-by-side benchmarks.
// Each is installed into a scratch folder, and runs against a mock with its telemetry and update checks off.
// `node bench/support/peers.mjs [name...]` installs ahead of time, which tests need: their cleared environment
// holds none of npm's configuration.
import { execFile } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const run = promisify(execFile);
const FOLDER = join(tmpdir(), `gaffer-peers-${process.getuid()}`);
const KEY = "mock-key-not-a-secret";

/** `pointAt` returns variables, and files for an empty home. `args` make one headless run that may use the shell. */
export const PEERS = {
  claude: {
    package: "@anthropic-ai/claude-code",
    version: "2.1.358",
    /** Puts the native program in place. */
    afterInstall: "install.cjs",
    args: (prompt) => ["-p", prompt, "--permission-mode", "dontAsk", "--allowedTools", "Bash,Read"],
    pointAt: (url) => ({
      env: {
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: KEY,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        DISABLE_TELEMETRY: "1",
        DISABLE_ERROR_REPORTING: "1",
        DISABLE_AUTOUPDATER: "1",
      },
    }),
  },
  codex: {
    package: "@openai/codex",
    version: "0.177.3",
    args: (prompt) => ["exec", "--sandbox", "danger-full-access", prompt],
    pointAt: (url) => ({ env: { MOCK_KEY: KEY }, files: { ".codex/config.toml": codexConfig(url) } }),
  },
  pi: {
    package: "@mariozechner/pi-coding-agent",
    version: "0.73.1",
    args: (prompt) => ["--provider", "anthropic", "--model", "claude-sonnet-4-5", "-p", prompt],
    pointAt: (url) => ({
      env: { ANTHROPIC_API_KEY: KEY, PI_OFFLINE: "1", PI_TELEMETRY: "0", PI_SKIP_VERSION_CHECK: "1" },
      files: { ".pi/agent/models.json": JSON.stringify({ providers: { anthropic: { baseUrl: url } } }) },
    }),
  },
};

function codexConfig(url) {
  return `model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, daemon_updates = false }

[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
`;
}

/** It is a library, so `file` stands for its program. Its own copy of Claude Code is left out: the peer serves. */
const AGENT_SDK = {
  package: "@anthropic-ai/claude-agent-sdk",
  version: "0.3.358",
  file: "@anthropic-ai/claude-agent-sdk/sdk.mjs",
  npmFlags: ["--omit=optional"],
};

/** Installs the Claude Agent SDK unless it is there already, and returns the path of its module. */
export const installAgentSdk = () => installProgram("agent-sdk", AGENT_SDK);

/** Installs a peer unless it is there already, and returns the path of its program. */
export async function installPeer(name, folder = FOLDER) {
  const peer = PEERS[name];
  if (!peer) throw new Error(`${name} is none of ${Object.keys(PEERS).join(", ")}.`);
  return installProgram(name, peer, folder);
}

/** The same for any package on npm. `name` is that of its program. */
export async function installProgram(name, peer, folder = FOLDER) {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (lstatSync(folder).uid !== process.getuid()) throw new Error(`${folder} is someone else's. Set another TMPDIR.`);
  const place = join(folder, `${name}-${peer.version}`);
  const program = join(place, "node_modules", peer.file ?? join(".bin", name));
  if (existsSync(program)) return program;

  // It appears whole or not at all, so that a cut-off or simultaneous install does no harm.
  const cwd = mkdtempSync(`${place}.`);
  try {
    writeFileSync(join(cwd, "package.json"), '{ "private": true }\n');
    const flags = ["--prefix", cwd, "--ignore-scripts", "--no-audit", "--no-fund", "--save-exact"];
    await run("npm", ["install", ...flags, ...(peer.npmFlags ?? []), `${peer.package}@${peer.version}`], { cwd });
    if (peer.afterInstall) {
      const options = { cwd: join(cwd, "node_modules", peer.package), env: { PATH: process.env.PATH, HOME: cwd } };
      await run(process.execPath, [peer.afterInstall], options);
    }
    if (!existsSync(program)) renameSync(cwd, place);
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
  return program;
}

/**
 * Installs a peer and points it at the mock at `url`. `home` must be a scratch folder. Lay `env` over
 * a cleared environment: its PATH finds this copy of the program first.
 */
export async function preparePeer(name, { url, home }) {
  const program = await installPeer(name);
  const { env, files = {} } = PEERS[name].pointAt(url);
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text);
  }
  return {
    program,
    command: (prompt) => [program, ...PEERS[name].args(prompt)],
    env: { ...env, HOME: home, SHELL: "/bin/bash", PATH: `${dirname(program)}:${process.env.PATH}` },
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const names = process.argv.length > 2 ? process.argv.slice(2) : [...Object.keys(PEERS), "agent-sdk"];
  for (const name of names) console.log(await (name === "agent-sdk" ? installAgentSdk() : installPeer(name)));
}
