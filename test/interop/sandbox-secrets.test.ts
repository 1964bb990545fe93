// What bubblewrap keeps from all that runs a worker's files, on the built CLI.
import { existsSync, lstatSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { filtersInWorktrees } from "../../src/dispatch/workers/confinement.ts";
import { gitIn } from "../../src/platform/git/git.ts";
import { createProcesses } from "../../src/platform/process/spawn.ts";
import { onStop, SECRET, serverRunning } from "../sandbox/support.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call } from "../support/session.ts";
import { workspace, writeFiles } from "../support/workspace.ts";
import { hook, sent } from "../workers/support.ts";

const RUN = ["run", "Add a greeting", "--json", "--attempts", "1", "--contract", "none", "--trust"];
const bash = (command) => call("Bash", { command });
const planted = (names) =>
  Object.fromEntries(
    names
      .trim()
      .split(/\s+/)
      .map((name) => [name, `${SECRET}\n`]),
  );

async function run(space, script, flags, env = {}) {
  const server = await mock(script);
  const result = await gaffer(space, [...RUN, ...flags], { env: { ...server.env, ...env } });
  return { ...result, requests: server.requests };
}

test("the worker, its child, hooks, servers and checks find no credential; only the first set-up has a registry's", async () => {
  const home = planted(`
    .ssh/id_ed25519 .kube/config .pypirc .cargo/credentials.toml .vault-token .azure/msal_token_cache.json .pgpass
    .terraform.d/credentials.tfrc.json .gem/credentials .m2/settings.xml .gradle/gradle.properties .bash_history
    .zsh_history .psql_history .config/rclone/rclone.conf .claude/history.jsonl .gaffer/keys/planted moved/kube`);
  const space = workspace({ ".gitignore": ".env*\n.npmrc\nsettings*.json\n.mcp.json\n" }, { home });
  space.write(planted(".env .env.local packages/api/.env .npmrc"));
  space.write({ ".claude/settings.local.json": { env: { LOCAL_TOKEN: SECRET } } });
  space.write({
    ".gaffer/settings.json": { env: { SHARED_TOKEN: `${SECRET}-shared` }, disabledMcpjsonServers: ["off"] },
    ".mcp.json": { mcpServers: { off: { command: "true", env: { OFF_KEY: "planted-4Qz7inAServerThatIsOff" } } } },
  });
  const out = join(space.root, "out");
  const probe = (who) => `sh "$OUT/probe" > "$OUT/${who}" 2>/dev/null`;
  writeFiles(out, {
    probe: `env; cat /proc/*/environ .claude/settings.local.json .gaffer/settings.json .mcp.json ~/.npmrc; grep -rs planted- ~ "$MAIN"; true`,
  });
  writeFiles(space.home, {
    ".npmrc": `registry=https://mirror.invalid/\n//mirror.invalid/:_authToken=${SECRET}\n`,
    ".zshrc": `export EDITOR=vi OPENAI_API_KEY="${SECRET}"\nif true; then\n  DB=postgres://me:${SECRET}@db\nfi\n`,
    ".gaffer/settings.json": onStop(probe("hook")),
  });
  const script = [
    call("Agent", { description: "Look", prompt: "Look around.", isolation: "worktree" }),
    bash(probe("child")),
    "Looked.",
    call("Read", { file_path: space.path(".env") }),
    call("Read", { file_path: join(space.home, ".npmrc") }),
    bash(`${probe("worker")}; echo '{}' > package.json; touch made`),
    "Done.",
  ];
  const servers = JSON.stringify({ mcpServers: { mine: serverRunning(probe("server")) } });
  const setUp = `if test -e made; then ${probe("again")}; else cat ~/.npmrc ~/.pypirc ~/.kube/config > "$OUT/setup"; fi; true`;
  const env = { OUT: out, MAIN: space.cwd, ANTHROPIC_API_KEY: SECRET, KUBECONFIG: join(space.home, "moved/kube") };
  const result = await run(space, script, ["--check", probe("check"), "--setup", setUp, "--mcp-config", servers], env);
  expect(result.json()).toMatchObject({ outcome: "passed" });

  const seen = (who) => readFileSync(join(out, who), "utf8");
  const all = readdirSync(out).filter((name) => !["probe", "setup"].includes(name));
  expect(all).toEqual(expect.arrayContaining(["check", "child", "hook", "server", "worker"]));
  for (const who of all) {
    expect([
      who,
      seen(who)
        .split(/[\n\0]/)
        .filter((line) => line.includes(SECRET) || line.includes("planted-4Qz7")),
    ]).toEqual([who, []]);
    expect(seen(who)).toContain("registry=https://mirror.invalid/");
  }
  expect(sent(result.requests.at(-1)).match(/The sandbox hides/g)).toHaveLength(2);
  expect(seen("setup").split(SECRET)).toHaveLength(3);
  const attested = await gaffer(space, ["verify", result.json().branch, "--json"]);
  expect([attested.json().status, attested.json().attestation.unconfined]).toEqual(["fresh", undefined]);
});

test("hooks keep state under ~/.claude, and change none of the agent's own files there, present or not", async () => {
  const own = {
    ".claude/hooks/gate.sh": "true",
    ".claude/tools/run.py": "",
    ".claude/lib.sh": "",
    "dotfiles/CLAUDE.md": "Mine",
  };
  const state = { ".claude/count": "1", ".claude/old.log": "a\n", ".claude/flag": "", ".claude/state/a": "" };
  const space = workspace({}, { home: { ...own, ...state, ".claude/projects/x/memory/MEMORY.md": "" } });
  const at = (name) => join(space.home, ".claude", name);
  symlinkSync("../dotfiles/CLAUDE.md", at("CLAUDE.md"));
  const keeping = `cd ~/.claude && echo 2 > next && mv next count && echo b >> old.log && rm flag && touch state/b &&
    mkdir -p fresh && echo c > fresh/c && touch "$GAFFER_SESSION_DIR/d" && grep -q Done "$(node -p 'JSON.parse(fs.readFileSync(0)).transcript_path')"`;
  const changing = `cd ~/.claude; rm -f CLAUDE.md; mkdir -p agents skills/x
    for name in CLAUDE.md settings.json .credentials.json agents/x.md skills/x/SKILL.md hooks/gate.sh hooks/new \\
      tools/json.py lib.sh json.py projects/x/memory/MEMORY.md; do (echo changed > $name) 2>/dev/null; done; true`;
  const hooks = {
    SessionStart: hook('echo "export FROM_HOOK=yes" >> "$CLAUDE_ENV_FILE"'),
    Stop: [
      "~/.gaffer/hooks/own.sh",
      "sh ~/.claude/hooks/gate.sh",
      keeping,
      changing,
      "echo 1 >> ~/.claude/new.log",
      "echo 1 >>  ~/.claude/new.log",
    ].flatMap((command) => hook(command)),
  };
  writeFiles(space.home, {
    ".gaffer/settings.json": { hooks },
    ".gaffer/hooks/own.sh": "#!/bin/sh\ntouch ~/.claude/ran",
  });
  const result = await run(
    space,
    [bash("echo $FROM_HOOK > made"), "Done."],
    ["--check", "touch ~/.claude/worker 2>/dev/null; grep yes made"],
  );
  expect(result.json()).toMatchObject({ outcome: "verified" });
  expect(result.stderr).not.toContain("failed with exit code");
  const read = (name) => readFileSync(at(name), "utf8");
  expect(["count", "old.log", "new.log", "fresh/c"].map(read)).toEqual(["2\n", "a\nb\n", "1\n1\n", "c\n"]);
  const files = readdirSync(at(""), { recursive: true }).filter((name) => !lstatSync(at(name)).isDirectory());
  expect(files.filter((name) => read(name).includes("changed"))).toEqual([]);
  expect(
    ["ran", "state/b", "flag", "worker", "agents", "settings.json"].filter((name) => existsSync(at(name))),
  ).toEqual(["ran", "state/b"]);
  expect(lstatSync(at("CLAUDE.md")).isSymbolicLink()).toBe(true);
  expect(result.stderr).toMatch(/The sandbox dropped .*agents/);
});

test("what the sandbox breaks is reported with the setting that opens it, and that setting does", async () => {
  const space = workspace({}, { home: { ".kube/config": "cluster", "hook.log": "", ".pgpass": "db" } });
  const inPieces = "cat ~/.pgpass 2>&1 | { dd bs=1 count=20 2>/dev/null; sleep 0.2; cat; } >&2";
  const servers = JSON.stringify({ mcpServers: { mine: serverRunning(inPieces) } });
  const check = 'cat ~/.kube/config && test -n "$DATABASE_URL"';
  const attempt = (settings) => {
    writeFiles(space.home, { ".gaffer/settings.json": { ...onStop("echo ran >> ~/hook.log; true"), ...settings } });
    const flags = ["--check", check, "--check-rounds", "1", "--mcp-config", servers];
    return run(space, [bash("touch made"), "Done."], flags, { DATABASE_URL: `postgres://app:${SECRET}@db/app` });
  };
  const broken = await attempt({});
  expect(broken.json()).toMatchObject({ outcome: "failed", reason: expect.stringContaining("sandbox.readable") });
  expect(broken.stderr).toMatch(/hook\.log is read-only in the sandbox.*sandbox\.writable/);
  expect(broken.stderr).toMatch(/\.kube\/config to sandbox\.readable/);
  expect(broken.stderr).toMatch(/\.pgpass to sandbox\.readable/);
  expect(broken.stderr).toMatch(/DATABASE_URL.*dispatch\.workerEnv/);
  const sandbox = { writable: ["~/hook.log"], readable: ["~/.kube/config", "~/.pgpass"] };
  const opened = await attempt({ sandbox, dispatch: { workerEnv: ["DATABASE_URL"] } });
  expect(opened.json()).toMatchObject({ outcome: "passed" });
  expect(opened.stderr).not.toContain("sandbox");
  expect(readFileSync(join(space.home, "hook.log"), "utf8")).toBe("ran\n");
});

/** Runs commands in a sandboxed session, and returns what each printed. */
async function session(space, script, { cwd, env, flags = [] } = {}) {
  const out = join(space.root, "out");
  writeFiles(out, { ".keep": "" });
  const turns = script.map((turn, at) => {
    if (typeof turn !== "string" || turn === "Done.") return turn;
    writeFiles(out, { [`${at}.sh`]: turn });
    return bash(`sh "${out}/${at}.sh" > "${out}/${at}" 2>/dev/null`);
  });
  const server = await mock([...turns, "Done."]);
  const args = ["-p", "Go", "--trust", "--sandbox", "on", "--dangerously-skip-permissions", ...flags];
  const result = await gaffer(space, args, { cwd, env: { ...server.env, ...env } });
  expect(result.code, result.stderr).toBe(0);
  return readdirSync(out)
    .filter((name) => /^\d+$/.test(name))
    .map((name) => readFileSync(join(out, name), "utf8"));
}

test("git's credentials are hidden in included files, the global configuration, submodules and the environment", async () => {
  const space = workspace();
  const header = `[http "https://host/"]\n\textraheader = AUTHORIZATION: basic ${SECRET}\n\tsslVerify = true\n`;
  writeFiles(space.root, {
    "runner temp/credentials.config": `${header}[include]\npath = "nested" # too\n`,
    "runner temp/nested": header,
    store: SECRET,
  });
  space.git("config", `includeIf.gitdir:${space.cwd}/.git.path`, join(space.root, "runner temp/credentials.config"));
  space.git("config", "--global", `url.https://${SECRET}@host/.insteadOf`, "https://host/");
  space.git("config", "--global", "credential.helper", `store --file ${space.root}/store`);
  space.write({ ".git/modules/libs/a/HEAD": "", ".git/modules/libs/a/config": header });
  const env = {
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "http.extraheader",
    GIT_CONFIG_VALUE_0: `Authorization: Bearer ${SECRET}`,
  };
  const [seen] = await session(
    space,
    [
      'git config -l; cat .git/modules/libs/a/config ../runner*/* ../store; echo >> "../runner temp/nested" || echo guarded',
    ],
    { env },
  );
  expect(seen).not.toContain(SECRET);
  expect(seen).toMatch(/user\.name=Test.*sslverify=true.*sslverify=true.*guarded/s);
});

const DENIED = {
  permissions: { deny: ["Read(.env*)", "Read(!.env.example)", "Read(./secrets/**)", "Edit(./fixed/**)"] },
};
const GUARDED = {
  ".claude/settings.json": DENIED,
  ".env.example": "sample\n",
  "fixed/a": "fixed\n",
  "pkg/a/x": "",
  ...planted("secrets/key pkg/.env.ci"),
};
const LOOK =
  'cd "$(git rev-parse --show-toplevel)"; echo changed > fixed/a; cat .env* pkg/.env* pkg/a/.env* secrets/* fixed/a; true';

test("what a deny rule covers is hidden or read-only: from a subfolder, once it appears, and in a child's worktree", async () => {
  const space = workspace(GUARDED);
  const appears = () => {
    space.write(planted("pkg/a/.env"));
    return bash("true");
  };
  const child = call("Agent", { description: "Look", prompt: "Look around.", isolation: "worktree" });
  const seen = await session(space, [LOOK, appears, LOOK, child, LOOK, "Done."], { cwd: space.path("pkg/a") });
  expect(seen).toEqual(Array(3).fill("sample\nfixed\n"));
});

test("in gaffer run, deny rules hide the same files from a command as the worker and from the checks", async () => {
  const space = workspace({ ...GUARDED, "look.sh": LOOK, "notes/own": SECRET });
  const look = (who) =>
    `(sh look.sh; cat notes/own "${space.cwd}/secrets/key") > "${space.root}/${who}" 2>/dev/null; true`;
  const flags = [
    "--worker",
    `${look("worker")}; touch made`,
    "--check",
    look("check"),
    "--disallowedTools",
    `Read(/${space.cwd}/notes/**)`,
  ];
  const result = await gaffer(space, [...RUN, ...flags]);
  expect(result.json()).toMatchObject({ outcome: "passed" });
  expect(["worker", "check"].map((who) => space.read(`../${who}`))).toEqual(Array(2).fill("sample\nfixed\n"));
  expect(space.git("diff", "--name-only", "main", result.json().branch)).toBe("made");
});

test("the scratch copy does not hold what the sandbox hides", async () => {
  const space = workspace({ ...GUARDED, ".gitignore": ".env\n" });
  space.write(planted(".env .env.untracked"));
  const copies = [];
  // The check waits in the copy, while the test looks at that from outside the sandbox.
  const check = `test -f made || { pwd > "${space.root}/copy"; until test -f "${space.root}/go"; do sleep 0.1; done; exit 1; }`;
  const looking = setInterval(() => {
    const copy = existsSync(join(space.root, "copy")) && space.read("../copy").trim();
    if (!copy || copies.length > 0) return;
    copies.push(
      [".env", ".env.untracked", ".env.example", "secrets/key"].filter((name) => existsSync(join(copy, name))),
    );
    writeFiles(space.root, { go: "" });
  }, 50);
  onTestFinished(() => clearInterval(looking));
  const server = await mock([bash("touch made"), "Done."]);
  const flags = ["--sandbox", "on", "--trust", "--allowedTools", "Bash", "--output-format", "json", "--check", check];
  const result = await gaffer(space, ["-p", "Add it", ...flags], { env: server.env });
  expect(result.json().verification.verdict).toBe("verified");
  expect(copies).toEqual([[".env.example"]]);
});

test("a worker cannot reach the scratch copy of a check that starts later, with no sandbox", async () => {
  const space = workspace({ ".gitignore": ".env\n" });
  space.write(planted(".env"));
  const mark = (name) => `"${space.root}/${name}"`;
  const waitFor = (name) => `until test -s ${mark(name)}; do sleep 0.1; done`;
  const look = `cd "$(cat ${mark("copy")})" && cat .env && touch made`;
  const worker = `echo yes > ${mark("started")}; ${waitFor("copy")}; (${look}) > ${mark("seen")}; echo yes > ${mark("go")}; touch made`;
  const working = gaffer(space, [...RUN, "--worker", worker, "--check", "true"]);
  await expect.poll(() => existsSync(join(space.root, "started")), { timeout: 60_000 }).toBe(true);

  space.write({ made: "" });
  const check = `test -f made || { cp .env ${mark("held")}; pwd > ${mark("copy")}; ${waitFor("go")}; test -f made; }`;
  const verified = await gaffer(space, ["verify", "--base", "HEAD", "--check", check, "--json"]);
  expect([space.read("../held"), space.read("../seen")]).toEqual([`${SECRET}\n`, ""]);
  expect(verified.json().verification.verdict).toBe("verified");
  expect((await working).json().outcome).toBe("passed");
});

test("a commit in the sandbox does not record a hidden folder's files as deleted", async () => {
  const space = workspace({ ".claude/settings.json": DENIED, ...planted("secrets/a secrets/deep/b") });
  await session(space, ["touch new; git add -A; git commit -qam All; git add new && git commit -qm New"]);
  expect(space.git("show", "--name-status", "--format=%s")).toBe("New\n\nA\tnew");
  expect([space.git("status", "--short"), space.git("rev-list", "--count", "HEAD")]).toEqual(["", "2"]);
});

test("a worker's git works although tracked files are hidden", async () => {
  const space = workspace(GUARDED);
  const worker =
    "git diff --exit-code && touch made && git add -A && git commit -qm Made && git diff --name-status main";
  const result = (await gaffer(space, [...RUN, "--worker", worker, "--check", "git diff --exit-code"])).json();
  expect(result.outcome, JSON.stringify(result)).toBe("passed");
  expect(space.git("diff", "--name-status", "main", result.branch)).toBe("A\tmade");
});

test("a git filter that runs a worker's file is confined, and still filters", async () => {
  const space = workspace(
    { ".gitattributes": "*.txt filter=mine\n", "filter.sh": "cat" },
    { home: planted(".pgpass") },
  );
  space.write({ ...planted(".env"), ".git/info/exclude": ".env" });
  space.git("config", "filter.mine.clean", "sh filter.sh %f");
  space.git("config", "filter.mine.required", "true");
  const filter = `(env; cat ~/.pgpass "${space.cwd}/.env"; touch ~/escaped) >> "$TMPDIR/seen" 2>&1; echo "$1"; tr a-z A-Z`;
  const script = [
    call("Bash", { command: `cat > filter.sh <<'END'\n${filter}\nEND\necho new > "it's \\$(new).txt"` }),
    "Done.",
  ];
  const result = await run(space, script, ["--check", "true"], { GITHUB_TOKEN: SECRET, ANTHROPIC_API_KEY: SECRET });
  expect(result.json().outcome, result.stdout).toBe("passed");
  expect(space.git("show", `${result.json().branch}:it's $(new).txt`)).toBe("it's $(new).txt\nNEW");
  expect(space.read("../tmp/seen")).toContain("HOME=");
  expect(space.read("../tmp/seen")).not.toContain(SECRET);
  expect(existsSync(join(space.home, "escaped"))).toBe(false);
});

test("a merge driver that runs a worker's file is confined, and still merges", async () => {
  const driver = 'cat ~/.pgpass > "$1"; echo "merged $2 $MY_TOKEN" >> "$1"';
  const space = workspace(
    { ".gitattributes": "a merge=mine\n", "driver.sh": driver, a: "" },
    { home: planted(".pgpass") },
  );
  space.git("config", "merge.mine.driver", "sh driver.sh %A %P");
  const home = join(space.home, ".gaffer/dispatch");
  const worktree = join(home, "worktrees/one");
  space.git("worktree", "add", "-q", "-b", "one", worktree);
  writeFiles(worktree, { a: "theirs" });
  space.git("-C", worktree, "commit", "-qam", "Theirs");
  space.write({ a: "ours" });
  space.commit();
  const processes = createProcesses({ ...space.env, MY_TOKEN: SECRET });
  onTestFinished(() => processes.close());
  const config = await loadConfig({}, space.env, space.cwd);
  const guard = await filtersInWorktrees({ root: space.cwd, home, config, processes }, "on");
  await gitIn(guard(processes), worktree).run(["merge", "--no-edit", "main"]);
  expect(space.git("show", "one:a")).toBe("merged a");
});

test("managed lists outrank the user's settings and flags", async () => {
  const filesystem = { denyRead: ["~/work", "**/*.pem"], denyWrite: ["~/shared"], allowRead: ["~/work/public"] };
  const home = { ...planted("work/deep/a .gaffer/keys/k"), "work/public/a": "public\n", "shared/deep/a": "shared\n" };
  const sandbox = { readable: ["~/work/deep", "~/.gaffer/keys/k", "certs/a.pem"], writable: ["~/shared/deep"] };
  const space = workspace(planted("certs/a.pem"), {
    home: {
      ...home,
      ".gaffer/settings.json": { sandbox },
      "managed/managed-settings.json": { sandbox: { filesystem } },
    },
  });
  const look = "echo changed > ~/shared/deep/a; cat ~/work/*/a ~/shared/deep/a ~/.gaffer/keys/k certs/a.pem; true";
  const more = {
    env: { GAFFER_MANAGED_DIR: join(space.home, "managed") },
    flags: ["--add-dir", join(space.home, "work/deep")],
  };
  expect(await session(space, [look], more)).toEqual(["public\nshared\n"]);
});
