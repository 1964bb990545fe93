// Runs the checks of projects in several languages, plainly or under Gaffer, in a cleared environment.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { startMockServer } from "../../dist/lib/testing.js";
import { CLI, peakOf } from "./measure.mjs";

const TIME_LIMIT_MS = 10 * 60_000;
const GITCONFIG = "[user]\nname = Bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n";

/** With an empty home, a toolchain must be told where it is installed, and where its caches are. */
function toolchainVariables() {
  const defaults = {
    RUSTUP_HOME: join(homedir(), ".rustup"),
    CARGO_HOME: join(homedir(), ".cargo"),
    PYENV_ROOT: join(homedir(), ".pyenv"),
    GOPATH: join(homedir(), "go"),
    GOCACHE: join(homedir(), ".cache", "go-build"),
    MAVEN_OPTS: "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    JAVA_HOME: undefined,
    GOPROXY: undefined,
    PATH: undefined,
  };
  return Object.fromEntries(Object.entries(defaults).map(([name, value]) => [name, process.env[name] ?? value]));
}

/** Calls `work` with an empty folder `cwd` and a home that holds only these user settings, and removes both. */
export async function inProject(settings, work) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "gaffer-bench-")));
  const [cwd, home, temporary] = ["project", "home", "tmp"].map((name) => join(root, name));
  for (const folder of [cwd, temporary]) mkdirSync(folder);
  writeFiles(home, { ".gitconfig": GITCONFIG, ".gaffer/settings.json": JSON.stringify(settings) });
  const env = { ...toolchainVariables(), HOME: home, TMPDIR: temporary, SHELL: "/bin/bash", LANG: "C.UTF-8" };
  const git = (...args) =>
    execFileSync("git", args, { cwd, env, encoding: "utf8", stdio: "pipe", maxBuffer: Number.POSITIVE_INFINITY });
  try {
    return await work({ root, cwd, env, git });
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

/** A text that starts with `#!` makes a program, and `null` removes the file. */
export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    if (content === null) {
      rmSync(path, { force: true });
      continue;
    }
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { mode: String(content).startsWith("#!") ? 0o755 : 0o644 });
  }
}

export function commitAll({ git }) {
  git("init", "-q", "-b", "main");
  git("add", "-A");
  git("commit", "-qm", "Work");
}

export async function run([program, ...args], { cwd, env }) {
  const startedAt = performance.now();
  const child = spawn(program, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"], timeout: TIME_LIMIT_MS });
  const [stdout, stderr, [exit]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { exit, stdout, stderr, seconds: (performance.now() - startedAt) / 1000 };
}

export const runPlainly = (command, project) => run(["bash", "-c", command], project);

/** The `verification` in Gaffer's JSON. If it printed none, the verdict is "error". */
export function verificationIn({ stdout, stderr }) {
  const error = { verdict: "error", reason: (stderr + stdout).trim().slice(-1000) };
  try {
    return JSON.parse(stdout).verification ?? error;
  } catch {
    return error;
  }
}

/**
 * A headless session whose model makes the change with one shell command, and then only says that it is done.
 * The gate's time runs from the first such reply to Gaffer's exit.
 */
export async function workInSession(project, check, change) {
  const { root, cwd, env } = project;
  const staged = mkdtempSync(join(root, "change-"));
  writeFiles(staged, change);
  const steps = Object.entries(change).map(([path, content]) => {
    if (content === null) return `rm -- ${quoted(path)}`;
    const copy = `cp -- ${quoted(join(staged, path))} ${quoted(path)}`;
    return path.includes("/") ? `mkdir -p -- ${quoted(dirname(path))} && ${copy}` : copy;
  });
  const command = steps.join(" && ");

  let doneAt;
  let toolResult;
  function reply(request, index) {
    if (index === 0) return { calls: [{ name: "Bash", input: { command } }] };
    toolResult ??= request.messages.at(-1).content[0];
    doneAt ??= performance.now();
    return "Done.";
  }
  const server = await startMockServer(reply, { record: false });
  try {
    const report = join(root, "time.txt");
    const timed = ["/usr/bin/time", ...(process.platform === "darwin" ? ["-l"] : ["-q", "-f", "%M"]), "-o", report];
    const flags = ["--allowedTools", "Bash", "--output-format", "json", "--check", check];
    const gaffer = [process.execPath, CLI, "-p", "Do the task.", ...flags];
    const ran = await run([...timed, ...gaffer], { cwd, env: { ...env, ...server.env } });
    const gateSeconds = (performance.now() - doneAt) / 1000;
    // A suite that stays red because nothing was changed would count as a fake that was caught.
    if (toolResult?.is_error) {
      return { verification: { verdict: "error", reason: `The change was not made: ${toolResult.content[0].text}` } };
    }
    const peakMiB = peakOf(readFileSync(report, "utf8"));
    return { exit: ran.exit, verification: verificationIn(ran), gateSeconds, peakMiB };
  } finally {
    await server.close();
  }
}

const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;
