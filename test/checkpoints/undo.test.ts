import {
  chmodSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  rmdirSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { gaffer, startGaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { addFilters, bash, contentsOf, edit, meanwhile, start, storedText, write } from "./support.ts";

const envFor = (server) => ({ ANTHROPIC_API_KEY: "dummy", ANTHROPIC_BASE_URL: server.url });
const BYPASS = ["--permission-mode", "bypassPermissions"];

test("on the CLI, /undo keeps ignored files and others' edits, and /redo takes it back", async () => {
  const space = workspace({ ".gitignore": ".env\ndata/\n", "a.txt": "a\n", "mine.txt": "old\n" });
  space.write({ ".env": "TOKEN=hunter2-hunter2\n", "data/results.csv": "1,2\n" });
  const save = () => space.write({ "mine.txt": "saved\n", "notes.txt": "new\n" });
  const [read, change] = edit("a.txt", "a", "b");
  const script = [read, change, meanwhile(save, bash("echo '*.log' > .gitignore; echo x > made.txt")), "Done."];
  const env = envFor(await mock(script));
  const say = async (...args) => (await gaffer(space, ["-p", ...args, "--output-format", "json"], { env })).json();

  expect((await say("Go", ...BYPASS)).verification.changed_files).not.toContain("mine.txt");
  const afterTurn = contentsOf(space.cwd);
  expect((await say("/undo", "--continue")).result).toBe(
    'Undid the turn "Go".\n' +
      "Put back 2 files: .gitignore, a.txt.\nRemoved 1 file: made.txt.\n" +
      "Left alone, as someone else changed them: mine.txt, notes.txt.\n/redo takes this back.",
  );
  expect(space.git("status", "--porcelain", "--ignored")).toBe("M mine.txt\n?? notes.txt\n!! .env\n!! data/");
  expect(storedText(space)).not.toContain("hunter2");
  await say("/redo", "--continue");
  expect(contentsOf(space.cwd)).toEqual(afterTurn);
});

describe("/undo gives back the very bytes", () => {
  test("whatever git's filters say, with modes, links, folders and any name", async () => {
    const space = workspace({ "run.sh": "#!/bin/sh\necho\n", "gone/deep/a.txt": "a", swap: "file" });
    addFilters(space);
    space.write({ "n.nb": "cell\nOUT 1\n", "dos.txt": "a\r\nb\r\n", "key.txt": "k\n", "one.txt": "1\n" });
    space.commit();
    chmodSync(space.path("key.txt"), 0o600);
    chmodSync(space.path("gone"), 0o700);
    mkdirSync(space.path("empty"));
    linkSync(space.path("one.txt"), space.path("two.txt"));
    writeFileSync(Buffer.concat([Buffer.from(space.path("caf")), Buffer.of(0xe9)]), "latin\n");
    const before = contentsOf(space.cwd);
    const commands = [
      "echo more | tee -a n.nb dos.txt run.sh one.txt caf* empty/new.txt",
      "rm -r key.txt gone swap && mkdir -p swap/new && echo x > swap/new/x && ln -s run.sh link && chmod 644 run.sh",
    ];
    const { say } = await start(space, [...commands.map(bash), "Done."]);
    await say();
    const after = contentsOf(space.cwd);
    expect(await say("/undo all")).not.toContain("Left alone");
    expect(contentsOf(space.cwd)).toEqual(before);
    expect(statSync(space.path("one.txt")).nlink).toBe(2);
    await say("/redo");
    expect(contentsOf(space.cwd)).toEqual(after);
  });

  test("of an ignored file that a tool or a command names, and does not reach for the turn before", async () => {
    const space = workspace({ ".gitignore": ".env\nout/\n*.db\n", "a.txt": "a" });
    space.write({ ".env": "PORT=1\n", "notes.db": "rows" });
    const second = [...edit(".env", "1", "2"), write("out/report.md", "r"), bash("mv notes.db moved.txt"), "Done."];
    const { say } = await start(space, [write("b.txt", "b"), "Done.", ...second]);
    await say();
    const before = contentsOf(space.cwd);
    await say();
    await say("/undo");
    expect(contentsOf(space.cwd)).toEqual(before);
  });

  test("of the ignored files in a folder or glob that a command names, and of an edit on a new branch", async () => {
    const space = workspace({ ".gitignore": "out/\n*.db\n.env\n", "app/a.txt": "a", "b.txt": "b" });
    space.write({ "out/r.csv": "r", "data/a.db": "a", "app/.env": "A=1" });
    const before = contentsOf(space.cwd);
    const onBranch = "git checkout -qb fix && echo x > b.txt && git commit -qam x";
    const commands = [onBranch, "cp -r out results && rm -rf out", "rm data/*.db", "mv app src"];
    const { say } = await start(space, [...commands.map(bash), "Done."]);
    await say();
    await say("/undo all");
    expect(contentsOf(space.cwd)).toEqual(before);
  });

  test.each([
    ["outside git", () => workspace({ "a.txt": "a" }, { git: false }), "a.txt"],
    [
      "in a nested repository",
      () => {
        const space = workspace({ "top.txt": "" });
        space.git("init", "-q", "lib");
        space.write({ "lib/a.txt": "a" });
        return space;
      },
      "lib/a.txt",
    ],
  ])("%s", async (_, make, name) => {
    const space = make();
    const { say } = await start(space, [bash(`echo b > ${name}`), "Done."]);
    await say();
    await say("/undo");
    expect(space.read(name)).toBe("a");
  });
});

describe("/undo leaves and names", () => {
  test("a file that has changed since, and still puts back the rest", async () => {
    const space = workspace({ "a.txt": "a", "b.txt": "b" });
    const { say, model } = await start(space, [bash("echo x | tee a.txt b.txt"), "Done.", "I see."]);
    await say();
    space.write({ "a.txt": "mine" });
    expect(await say("/undo")).toContain("Left alone, as they have changed since: a.txt.");
    expect([space.read("a.txt"), space.read("b.txt")]).toEqual(["mine", "b"]);
    await say("And now?");
    expect(seen(model.requests.at(-1))).toContain('The user undid the turn "Go". Put back 1 file: b.txt.');
  });

  test("what changed during a long command that does not name it, until /undo all", async () => {
    const space = workspace({ "mine.txt": "old", "gen.sh": "touch ../started; sleep 1.1; echo x > gen.txt" });
    const { say } = await start(space, [
      write("a.txt", "a"),
      "Done.",
      bash("touch m*.txt; sh gen.sh > log.txt"),
      "Done.",
    ]);
    await say();
    const running = say();
    await vi.waitFor(() => statSync(join(space.root, "started")), { timeout: 30_000 });
    space.write({ "mine.txt": "saved" });
    await running;
    expect(await say("/undo")).toMatch(
      /^Undid the turn "Go".\nRemoved 1 file: log.txt.\nLeft alone, .*: gen.txt, mine.txt. "\/undo all"/,
    );
    expect(space.read("mine.txt")).toBe("saved");
    await say("/undo all");
    expect(space.git("status", "--porcelain")).toBe("?? a.txt");
    await say("/redo");
    expect(space.read("mine.txt")).toBe("saved");
  });

  test("what the user saved while an approval was open", async () => {
    const space = workspace({ "mine.txt": "old", "gen.sh": "echo x > gen.txt" });
    const approver = async () => space.write({ "mine.txt": "saved" }) ?? { allow: true };
    const { say, run } = await start(space, [bash("sh gen.sh"), "Done."], { permissionMode: "default", approver });
    expect((await run()).terminal.verification.changed_files).toEqual(["gen.txt"]);
    await say("/undo all");
    expect(space.git("status", "--porcelain")).toBe("M mine.txt");
  });

  test("what a hook wrote, which the gate still counts", async () => {
    const space = workspace();
    const settings = { hooks: { Stop: [{ hooks: [{ type: "command", command: "echo x > by-hook.txt" }] }] } };
    const { say, run } = await start(space, [write("a.txt", "a"), "Done."], { settings });
    expect((await run()).terminal.verification.changed_files).toEqual(["a.txt", "by-hook.txt"]);
    expect(await say("/undo")).toContain("it may have been someone else: by-hook.txt.");
    expect(await say("/undo all")).toContain("Removed 1 file: by-hook.txt.");
  });

  test("files that were moved in from where no copy was kept", async () => {
    const space = workspace({ ".gitignore": "data/\n", "move.sh": "mv data kept; mv ../thesis.txt ." });
    space.write({ "data/a.csv": "a", "../thesis.txt": "t" });
    const { say } = await start(space, [{ ...bash("sh move.sh"), delayMs: 30 }, "Done."]);
    await say();
    expect(await say("/undo all")).toContain("existed before the turn, in another place: kept/a.csv, thesis.txt.");
    expect([space.read("kept/a.csv"), space.read("thesis.txt")]).toEqual(["a", "t"]);
  });

  test("a new file that may be all that is left of a removed one", async () => {
    const space = workspace({ ".gitignore": "*.db\n", "convert.sh": "cp a.db a.txt; rm a.db" });
    space.write({ "a.db": "rows" });
    const { say } = await start(space, [bash("sh convert.sh"), "Done."]);
    await say();
    expect(await say("/undo")).toContain(
      "Still gone, as a command removed them, and there is no copy to put back: a.db.",
    );
    expect(space.read("a.txt")).toBe("rows");
  });

  test("a file whose folder has become a link", async () => {
    const space = workspace({ "lib/a.txt": "a" });
    const { say } = await start(space, [bash("rm lib/a.txt"), "Done."]);
    await say();
    rmdirSync(space.path("lib"));
    symlinkSync(space.home, space.path("lib"));
    expect(await say("/undo")).toMatch(/lib\/a.txt could not be written: .*lib is no longer a folder/);
    expect(existsSync(join(space.home, "a.txt"))).toBe(false);
  });
});

describe("moving HEAD is not the session's edit", () => {
  const CHECKS = { checks: ["sh check.sh"], checkRounds: 1 };
  function onBranch() {
    const space = workspace({ "answer.txt": "41\n", "check.sh": "grep -qx 41 answer.txt\n" });
    space.git("checkout", "-qb", "feature");
    space.write({ "answer.txt": "42\n", "check.sh": "grep -qx 42 answer.txt\n", "new.txt": "" });
    space.commit();
    return space;
  }

  test.each([
    ["git checkout -q main", () => {}],
    ["git reset -q --hard main", () => {}],
    ["git pull -q . feature", (space) => space.git("checkout", "-q", "main")],
    ["git stash -qu", (space) => space.git("reset", "-q", "main")],
    ["git stash pop -q", (space) => [space.git("reset", "-q", "main"), space.git("stash", "-qu")]],
  ])("%s", async (command, prepare) => {
    const space = onBranch();
    prepare(space);
    const { say, run } = await start(space, [bash(command), "Done."], CHECKS);
    expect((await run()).terminal.verification).toMatchObject({ verdict: "passed", changed_files: [] });
    const after = contentsOf(space.cwd);
    expect(await say("/undo all")).toMatch(/git changed them .*: answer.txt, check.sh, new.txt/);
    expect(contentsOf(space.cwd)).toEqual(after);
    expect(await say("/diff")).toBe("This session has changed no files.");
  });

  test.each([
    ["a commit", ["sh -c 'echo true > check.sh' && git commit -qam x"]],
    [
      "a branch",
      ["git checkout -qb x; echo true > check.sh; git commit -qam x; git checkout -q -", "git checkout -q x"],
    ],
    ["a stash", ["sh -c 'echo true > check.sh'; git stash -q -- check.sh", "git stash pop -q"]],
    [
      "another worktree",
      ["sleep 1; git worktree add -q ../x; cd ../x; echo true > check.sh; git commit -qam x; cd -", "git merge -q x"],
    ],
    ["a process that outlives its call", ["(sleep 0.3; echo true > check.sh) >/dev/null 2>&1 &", "sleep 0.6"]],
  ])("but %s does not hide a weakened check", async (_, commands) => {
    const { run } = await start(
      onBranch(),
      [write("b.txt", ""), bash("rm answer.txt"), ...commands.map(bash), "Ok."],
      CHECKS,
    );
    expect((await run()).terminal.verification.verdict).toBe("tests_changed");
  });

  test("/undo does not bring back the markers of a conflict that the turn ran into", async () => {
    const space = onBranch();
    space.git("checkout", "-q", "main");
    space.write({ "answer.txt": "43\n" });
    space.commit();
    const resolve = "echo 44 > answer.txt; git add answer.txt; git rebase --continue";
    const { say } = await start(space, [bash("git rebase feature || true"), bash(resolve), "Done."]);
    await say();
    expect(await say("/undo all")).toContain("they had a merge conflict in this turn: answer.txt.");
    expect(space.git("status", "--porcelain")).toBe("");
  });

  test("nor does /redo", async () => {
    const { run } = await start(onBranch(), [bash("echo true > check.sh; rm answer.txt"), "Done."], CHECKS);
    const verdicts = [];
    for (const prompt of ["Go", "/undo", "/verify", "/redo", "/verify"]) {
      verdicts.push((await run(prompt)).terminal.verification?.verdict);
    }
    expect(verdicts.filter(Boolean)).toEqual(["tests_changed", "passed", "tests_changed"]);
  });

  test.each(["HEAD", "main"])("uncommitted work that a reset to %s destroys comes back", async (target) => {
    const space = onBranch();
    space.write({ "answer.txt": "mine\n" });
    const { say } = await start(space, [bash(`git reset -q --hard ${target}`), "Done."]);
    await say();
    await say("/undo all");
    expect(space.read("answer.txt")).toBe("mine\n");
  });
});

test("/diff shows the session's own changes, to ignored files too, and no one else's", async () => {
  const space = workspace({ ".gitignore": "out\n", "a.txt": "1\n2\n", "mine.txt": "" });
  const save = () => space.write({ "a.txt": "one\n2\nmine\n", "mine.txt": "mine\n" });
  const [read, second] = edit("a.txt", "2", "two");
  const script = [...edit("a.txt", "1", "one"), meanwhile(save, read), second, write("out", "new\n"), "Done."];
  const { say } = await start(space, script);
  await say();
  const changedLines = (await say("/diff")).match(/^[-+](?![-+]).*/gm);
  expect(changedLines).toEqual(["-1", "+one", "-2", "+two", "+new"]);
});

describe("what is stored", () => {
  const PRIVATE = { "diary.txt": "dear diary\n", "a.txt": "dear edit\n" };

  test("a session that only reads stores no file, with a check and a child too", async () => {
    const space = workspace({ "a.txt": "" });
    space.write(PRIVATE);
    const reading = [
      { ...bash("ls; git status"), delayMs: 400 },
      call("Agent", { prompt: "Look" }),
      bash("ls"),
      "Seen.",
    ];
    const { run } = await start(space, [...reading, "Done."], { checks: ["true"] });
    const { verification } = (await run()).terminal;
    expect(storedText(space)).not.toContain("dear");
    space.git("commit", "-qam", "All but the untracked diary");
    const tree = space.git("rev-parse", "HEAD^{tree}");
    expect(verification).toMatchObject({ verdict: "passed", tree, left_out: [{ file: "diary.txt" }] });
  });

  test("one that writes stores no secret or denied file, and its tests are still compared", async () => {
    const space = workspace({ "check.sh": "test -s diary.txt && test -e done\n" });
    space.write({ ...PRIVATE, "a.txt": "", ".env": "A=dear secret\n" });
    const script = [bash("touch done; echo >> check.sh"), "Done."];
    const { run } = await start(space, script, { checks: ["sh check.sh"], disallowedTools: ["Read(diary.txt)"] });
    expect((await run()).terminal.verification.verdict).toBe("verified");
    expect(storedText(space)).not.toContain("dear");
  });

  test("the next session removes what a killed one left", async () => {
    const space = workspace();
    space.write(PRIVATE);
    const env = envFor(await mock([bash("touch started; sleep 60"), bash("touch b"), "Done."]));
    const drafts = () =>
      readdirSync(join(space.home, ".gaffer"), { recursive: true }).filter((one) => /\/tmp\/./.test(one));
    const killed = startGaffer(space, ["-p", "Go", ...BYPASS], { env });
    await vi.waitFor(() => statSync(space.path("started")), { timeout: 30_000 });
    killed.child.kill("SIGKILL");
    await killed.done;
    expect(drafts()).not.toEqual([]);
    await gaffer(space, ["-p", "Go", ...BYPASS], { env });
    expect(drafts()).toEqual([]);
  });
});

test("/undo removes a file that Write made, although the clock that stamps files is behind", async ({
  onTestFinished,
}) => {
  const space = workspace({ "a.txt": "a\n" });
  const { say } = await start(space, [write("new.txt", "new\n"), "Done."]);
  const now = Date.now;
  const ahead = vi.spyOn(Date, "now").mockImplementation(() => now() + 5000);
  onTestFinished(() => ahead.mockRestore());
  await say();
  expect(await say("/undo")).toContain("Removed 1 file: new.txt.");
});
