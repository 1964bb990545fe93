import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { execute } from "../../src/platform/process/execute.ts";
import { createProcesses } from "../../src/platform/process/spawn.ts";
import { processTable } from "../../src/platform/process/table.ts";
import { openSandbox } from "../../src/platform/sandbox/index.ts";
import { eventually } from "../support/processes.ts";
import { call, open } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const SECRETS = [".ssh/id_ed25519", ".netrc", ".git-credentials", ".config/gh/hosts.yml", ".codex/auth.json"];
const MORE_SECRETS = [".claude/.credentials.json", ".gaffer/keys/signing", ".gaffer/settings.json"];
const home = Object.fromEntries([...SECRETS, ...MORE_SECRETS].map((name) => [name, "dummy-secret"]));
const bash = (command, more = {}) => call("Bash", { command, ...more });
const sandboxed = { sandbox: "on", permissionMode: "bypassPermissions" };

async function confine(space, { cwd = space.cwd, settings = {}, env = {} } = {}) {
  const config = await loadConfig({ settings }, space.env, cwd);
  const warnings = [];
  const hints = [];
  const outer = createProcesses({ ...space.env, ...env });
  const { processes } = await openSandbox(outer, {
    mode: "on",
    cwd,
    config,
    warn: (text) => warnings.push(text),
    onHint: (text) => hints.push(text),
  });
  onTestFinished(() => processes.close());
  const sh = (command) => execute(processes, { command, cwd });
  /** Those of the commands that succeed. */
  const succeeding = async (commands) => {
    const script = commands.map((command, at) => `(${command}) >/dev/null 2>&1 && echo ${at}`).join("\n");
    return (await sh(script)).stdout.split("\n").flatMap((at) => (at ? [commands[at]] : []));
  };
  return { processes, sh, succeeding, warnings, hints };
}

function linkedWorktree(space) {
  const cwd = join(space.home, ".gaffer/worktrees/one");
  space.git("branch", "gaffer/two");
  space.git("worktree", "add", "-q", "-b", "gaffer/one", cwd);
  return cwd;
}

describe("with bubblewrap", () => {
  test("commands write to the workspace, temporary folders, caches and chosen folders, and nowhere else", async () => {
    const space = workspace({}, { home: { "extra/x": "" } });
    symlinkSync(space.home, space.path("out"));
    const { succeeding } = await confine(space, { settings: { sandbox: { writable: ["~/extra"] } } });
    const allowed = ["touch a", "mktemp", "touch ~/.npm/a ~/.cache/a ~/extra/a", "git add a && git commit -m A"];
    const refused = [
      "touch ~/a",
      "touch out/a",
      "echo >> ~/.gitconfig",
      "touch .git/hooks/a",
      "git config a.b c",
      "mv .git g",
    ];
    expect(await succeeding([...allowed, ...refused])).toEqual(allowed);
  });

  test("keys, logins, tokens and the processes outside cannot be seen", async () => {
    const space = workspace({ "private/a": "dummy-secret" }, { home });
    space.git("remote", "add", "origin", "http://me:dummy-secret@localhost/a.git");
    space.git("config", "http.extraheader", "Authorization: dummy-secret");
    const key = "dummy-secret-of-some-length";
    const env = {
      ANTHROPIC_API_KEY: key,
      COPY: `Bearer ${key}`,
      GH_TOKEN: "dummy-secret",
      MINE: "dummy-secret",
      KEPT: "kept",
    };
    const settings = { providers: { mine: { apiKeyEnv: "MINE" } }, sandbox: { unreadable: ["private"] } };
    const { sh } = await confine(space, { env, settings });
    const files = Object.keys(home).map((name) => `~/${name}`);
    const { stdout } = await sh(
      `cat ${files.join(" ")} private/a /proc/1/environ; env; git config -l; echo /proc/[0-9]*`,
    );
    expect(stdout).toContain("KEPT=kept");
    expect(stdout).toContain("remote.origin.url=http://localhost/a.git");
    expect(stdout).not.toContain("dummy-secret");
    expect(stdout).toMatch(/^\/proc\/1 \/proc\/2$/m);
  });

  test("settings and hook scripts cannot be changed, created or moved aside, and no placeholder stays", async () => {
    const space = workspace({ ".claude/settings.json": {}, "tools/hooks/guard.sh": "#!/bin/sh\n" });
    const hooks = { Stop: [{ hooks: [{ type: "command", command: "$CLAUDE_PROJECT_DIR/tools/hooks/guard.sh" }] }] };
    const { succeeding, processes } = await confine(space, { settings: { hooks } });
    const attempts = [
      "touch .claude/a",
      "mv .claude a",
      "mkdir -p .gaffer && touch .gaffer/settings.json",
      "mv tools a",
    ];
    const onScript = ["echo >> tools/hooks/guard.sh", "rm tools/hooks/guard.sh", "umount tools/hooks/guard.sh"];
    const allowed = ["touch tools/hooks/other", "tools/hooks/guard.sh"];
    expect(await succeeding([...attempts, ...onScript, ...allowed])).toEqual(allowed);
    await processes.close();
    expect(existsSync(space.path(".gaffer"))).toBe(false);
  });

  test.each(["loose", "packed"])(
    "a linked worktree commits to its own %s branch, and changes nothing else",
    async (kind) => {
      const space = workspace({ "a.txt": "a" }, { home });
      const cwd = linkedWorktree(space);
      if (kind === "packed") space.git("gc", "-q");
      const start = space.git("rev-parse", "main");
      const { sh, succeeding, warnings } = await confine(space, { cwd });
      expect((await sh("echo b > b.txt && git add b.txt && git status --short")).stdout).toBe("A  b.txt\n");
      expect(space.git("-C", cwd, "diff", "--cached")).toContain("+b");
      const committed = await sh("git commit -qm B && git log --format=%s main..HEAD");
      expect([committed.stdout, committed.stderr]).toEqual(["B\n", ""]);
      expect(space.git("show", "gaffer/one:b.txt")).toBe("b");

      const shared = `'${space.path(".git")}'`;
      const refused = [
        "git update-ref refs/heads/main HEAD",
        "git tag v1",
        "git config a.b c",
        `touch ${shared}/hooks/a`,
      ];
      const redirecting = [
        "git symbolic-ref HEAD refs/heads/main",
        "echo > .git",
        `echo > ${shared}/worktrees/one/commondir`,
      ];
      expect(await succeeding([...refused, ...redirecting, "cat ~/.gaffer/keys/signing"])).toEqual([]);
      await sh(`git branch -f gaffer/two HEAD; git branch gaffer/new; rm -rf ${shared}/objects/*`);
      expect(space.git("for-each-ref", "--format=%(refname:short)", `--points-at=${start}`)).toBe("gaffer/two\nmain");
      expect(space.git("branch", "--list", "gaffer/new")).toBe("");
      space.git("fsck", "--strict");
      expect((await sh(`ln -sf ${shared}/config ${shared}/worktrees/one/COMMIT_EDITMSG`)).code).toBe(0);
      space.git("-C", cwd, "commit", "--allow-empty", "-m", "From outside");
      expect(space.read(".git/config")).not.toContain("From outside");
      expect(warnings).toEqual([]);
    },
  );

  test("the network can be taken away", async () => {
    const server = createServer((socket) => socket.end());
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => void server.close());
    const connect = `bash -c 'echo < /dev/tcp/127.0.0.1/${server.address().port}'`;
    const reaches = async (network) =>
      (await (await confine(workspace({}, { git: false }), { settings: { sandbox: { network } } })).sh(connect))
        .code === 0;
    expect([await reaches(true), await reaches(false)]).toEqual([true, false]);
  });

  test("what a command leaves running lives on, until it is stopped", async () => {
    const space = workspace({}, { git: false });
    const { processes } = await confine(space);
    const seconds = `600.${process.pid}`;
    const sleepers = () => processTable().filter(({ argv }) => argv[0] === "sleep" && argv[1] === seconds);
    const child = processes.spawn({ command: `setsid sleep ${seconds} &`, cwd: space.cwd, stdio: "ignore" });
    expect(await child.exited).toBe(0);
    await eventually(() => sleepers().length === 1);
    await child.stop();
    expect(sleepers()).toEqual([]);
  });

  test("in a session, Bash keeps its folder and background tasks, and the file tools obey the same limits", async () => {
    const space = workspace({ "src/a.txt": "a" }, { home });
    const write = (file_path) => call("Write", { file_path, content: "new" });
    const output = (request) =>
      call("TaskOutput", { task_id: /task_id\\":\\"(\w+)/.exec(JSON.stringify(request.messages))[1] });
    const script = [
      bash("cd src"),
      bash("cat a.txt > /dev/stderr; touch ~/x"),
      bash("echo later", { run_in_background: true }),
      output,
      write(space.path("b.txt")),
      write(join(space.home, "x")),
      write(space.path(".claude/settings.json")),
      ...[join(space.home, ".netrc"), "/proc/self/status"].map((file_path) => call("Read", { file_path })),
      call("Grep", { pattern: "dummy-secret", path: space.home, output_mode: "content" }),
    ];
    const { results } = await (
      await open(
        space,
        (request, at) => (typeof script[at] === "function" ? script[at](request) : (script[at] ?? "Done")),
        sandboxed,
      )
    ).run();
    expect(results[1].text).toMatch(/^a.*Read-only file system/m);
    expect(results[3].text).toContain("later");
    expect(results.slice(4, 9).map(({ stage }) => stage)).toEqual(["run", "rules", "rules", "rules", "rules"]);
    expect(results[9].stage).toBe("run");
    expect(results[9].text).not.toMatch(/:dummy-secret/);
  });

  test("the checks run in the sandbox, and the user's hooks outside it", async () => {
    const space = workspace({ "a.txt": "a" });
    const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "echo ran > ~/hook" }] }] };
    const { terminal } = await (
      await open(space, ["Done"], { ...sandboxed, settings: { hooks }, checks: ["! touch ~/check"] })
    ).run();
    expect(terminal.verification.verdict).toBe("passed");
    expect(readFileSync(join(space.home, "hook"), "utf8")).toBe("ran\n");
  });
});

test("where there is no sandbox, auto warns once and on refuses", async () => {
  const space = workspace({}, { git: false });
  mkdirSync(space.path("bin"));
  symlinkSync(space.path("fake"), space.path("bin/bwrap"));
  space.write({ fake: "#!/bin/sh\n" });
  const env = { ...space.env, PATH: space.path("bin") };
  await expect(open(space, [], { sandbox: "on", env })).rejects.toThrow(/Install the bubblewrap package/);
  const { run } = await open(space, ["One", "Two"], { sandbox: "auto", env });
  const notices = [...(await run()).notices, ...(await run()).notices];
  expect(notices.filter((text) => text.includes("no sandbox"))).toHaveLength(1);
});

test("a command starts although another worktree is removed just before", async () => {
  const space = workspace();
  const [mine, other] = ["mine", "other"].map((name) => join(space.root, name));
  for (const folder of [mine, other]) space.git("worktree", "add", "-q", folder);
  await confine(space, { cwd: other });
  const config = await loadConfig({}, space.env, mine);
  const request = { mode: "on", unattended: true, cwd: mine, config, warn() {} };
  const { backend, processes } = await openSandbox(createProcesses(space.env), request);
  onTestFinished(() => processes.close());

  const { prefix } = backend.prepare();
  space.git("worktree", "remove", "--force", other);
  const [program, ...args] = [...prefix, "true"];
  expect(spawnSync(program, args, { cwd: mine, encoding: "utf8" })).toMatchObject({ status: 0, stderr: "" });
});
