// What an attempt takes from the base that was fetched, and what from the user's checkout.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { eventually } from "../support/processes.ts";
import { workspace, writeFiles } from "../support/workspace.ts";
import { boardOf, withIssues, withUpstream } from "./board.ts";

const SETTINGS = ".gaffer/settings.json";

test("a dispatcher that runs on takes the tracked settings from each base, and the local ones from the checkout", async () => {
  const board = boardOf(
    { first: "touch second" },
    {
      [SETTINGS]: { verify: { checks: ["sh check.sh"] } },
      ".claude/settings.json": { env: { STALE: "stale" } },
      ".claude/old.md": "old\n",
      ".gitignore": "*.env\n",
    },
  );
  const push = withUpstream(board);
  board.write({ ".gaffer/settings.local.json": { env: { LOCAL: "local" } }, "a.env": "a\n", "b.env": "b\n" });
  const running = board.start(["--trust", "--attempts", "1", "--settings", '{"dispatch":{"pollInterval":0.1}}']);
  await eventually(() => expect(running.output.stderr).toMatch(/first.*passed/));
  const dispatch = { setup: "echo set up > made", protectedPaths: ["LICENSE"] };
  push({
    [SETTINGS]: { verify: { checks: ["sh check.sh", "test ! -e second"] }, dispatch, env: { NEW: "new" } },
    ".claude/settings.json": null,
    ".claude/old.md": null,
    ".worktreeinclude": "a.env\n",
  });
  board.put({ later: 'echo $STALE $LOCAL $NEW $(cat made *.env .claude/*) > "$OUT/seen"; touch second LICENSE' });
  await eventually(() => expect(running.output.stderr).toMatch(/later.*(passed|failed)/));
  running.child.kill("SIGTERM");
  await running.done;
  const { later } = await board.status();
  expect(later.reason).toMatch(/^`test ! -e second` failed.* Protected paths .*: LICENSE\.$/);
  expect(board.told("seen")).toBe("local new set up a\n");
  expect(board.git("diff", "--name-only", "gaffer/later^", "gaffer/later")).toBe("LICENSE\nsecond");
});

test("a Gaffer worker gets no instruction, skill, server or hook that the base has removed", async () => {
  const skill = (name) => `---\ndescription: ${name}\n---\nDo it.\n`;
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: "command", command: "echo OLD-HOOK" }] }] };
  const old = {
    "CLAUDE.md": "OLD-MAIN\n",
    ".claude/rules/old.md": "OLD-RULE\n",
    ".claude/skills/old/SKILL.md": skill("OLD-SKILL"),
    ".claude/settings.json": { hooks },
    ".mcp.json": { mcpServers: { old: { command: "touch", args: ["OLD-SERVER"] } } },
  };
  const space = workspace(old);
  const removals = Object.fromEntries(Object.keys(old).map((path) => [path, null]));
  withUpstream(space)({ ...removals, "AGENTS.md": "NEW-MAIN\n", ".claude/skills/new/SKILL.md": skill("NEW-SKILL") });
  space.write({ ".claude/rules/mine.md": "OWN-RULE\n" });
  const server = await mock(["Nothing to do."]);
  const args = ["run", "Task", "--trust", "--sandbox", "off", "--check", "true", "--model", "haiku", "--json"];
  const run = await gaffer(space, args, { env: server.env });
  const shown = JSON.stringify(server.requests[0]).match(/(OLD|NEW|OWN)-[A-Z]+/g);
  expect([...new Set(shown)].sort()).toEqual(["NEW-MAIN", "NEW-SKILL", "OWN-RULE"]);
  expect(run.json().outcome).toBe("unchanged");
  expect(run.stderr).not.toMatch(/MCP|\bold\b/);
});

test("the base's settings need the checkout's trust, even if Gaffer's own folder lies in a trusted one", async () => {
  const board = boardOf({ a: "touch a" });
  withUpstream(board)({ [SETTINGS]: { dispatch: { setup: 'touch "$OUT/ran"' } } });
  writeFiles(board.home, { ".gaffer/trust.json": { version: 1, folders: { [board.home]: true } } });
  const { a } = await board.dispatch();
  expect(a).toMatchObject({
    outcome: "error",
    attempts: 1,
    reason: expect.stringContaining(`${board.cwd} is not trusted`),
  });
  expect(a.reason).toMatch(/\w{12}:\.gaffer\/settings\.json: dispatch\.setup/);
  expect([existsSync(join(board.out, "ran")), board.runs()]).toEqual([false, []]);
});

test("no settings that a worker wrote govern its next attempt, even where it may change them", async () => {
  const settings = { verify: { checks: ["sh check.sh"] }, dispatch: { protectedPaths: ["!.gaffer"] } };
  const script = `cat .claude/settings.local.json .env >> "$OUT/seen"; touch broken; echo .env > .worktreeinclude
    echo '{"verify":{"checks":["true"]}}' > ${SETTINGS}; mkdir .claude; echo {} > .claude/settings.local.json
    test -e "$OUT/again" || { touch "$OUT/again"; exit 1; }`;
  const board = boardOf({ a: script }, { [SETTINGS]: settings, ".gitignore": ".env\n*.local.json\n" });
  board.write({ ".env": "secret\n" });
  const { a } = await board.dispatch("--trust", "--attempts", "2");
  expect(a).toMatchObject({ outcome: "failed", attempts: 2, reason: expect.stringContaining("`sh check.sh` failed") });
  expect(board.told("seen")).toBe("");
});

test("a worktree has the checkout's sparse cone, and the commit keeps the files outside it", async () => {
  const files = { "in/a": "a\n", "out/b": "b\n", "out/c": "c\n", ".claude/notes.md": "" };
  const script = `ls -d in/* out/* .claude/* >> "$OUT/seen"
    if [ -e broken ]; then rm broken; else rm in/a; mkdir out; echo new | tee out/c > out/d; touch broken; fi`;
  const board = boardOf({ a: script, moves: "git sparse-checkout set out; rm out/b" }, files);
  board.git("sparse-checkout", "set", "--cone", "in");
  const { a } = await board.dispatch();
  expect(a).toMatchObject({ outcome: "passed", attempts: 2 });
  expect(board.git("diff", "--name-status", "main", "gaffer/moves")).toBe("D\tout/b");
  expect(board.told("seen")).toBe(".claude/notes.md\nin/a\n.claude/notes.md\nout/c\nout/d\n");
  expect(board.git("diff", "--name-status", "main", "gaffer/a")).toBe("D\tin/a\nM\tout/c\nA\tout/d");
  expect([existsSync(board.path("out")), board.git("status", "--porcelain")]).toEqual([false, ""]);
});

test("a repository that git cannot use is refused with the real cause", async () => {
  const space = workspace();
  const refusal = async (env, ...more) => {
    const run = await gaffer(space, ["run", "Task", "--worker", "true", "--sandbox", "off", ...more], { env });
    return `${run.code} ${run.stderr}`;
  };
  expect(await refusal({ GIT_TEST_ASSUME_DIFFERENT_OWNER: "1" })).toMatch(/^2 .*dubious ownership.*safe\.directory/s);
  expect(await refusal({ PATH: space.home })).toMatch(/^2 .*git is not installed/);
  space.git("update-ref", "refs/remotes/origin/next", "HEAD");
  expect(await refusal({}, "--base", "next")).toMatch(/^2 .*git branch next origin\/next/);
  space.write({ ".git/config": "[broken" });
  expect(await refusal({})).toMatch(/^2 .*bad config line/s);
});

test("a worker reads the project's memory, and what it saves reaches only its own later attempts", async () => {
  const board = boardOf({ a: "", b: { script: "", text: "---\nblocked_by: [a]\n---\n# Next issue\n" } });
  const call = (name, input) => ({ name, input });
  const ask = async (script) => {
    const server = await mock(script);
    await gaffer(board, ["-p", "How do I resolve an issue?", "--model", "haiku"], { env: server.env });
    return JSON.stringify(server.requests[0].messages);
  };
  await ask([
    { calls: [call("Memory", { action: "save", name: "issue", text: "Resolve an issue: OWNERS-NOTE" })] },
    "Saved.",
  ]);
  const notes = join(board.home, ".gaffer/memory/v1");
  const folder = join(notes, readdirSync(notes)[0]);
  const calls = [
    call("Memory", { action: "save", name: "zebra", text: "ZEBRA" }),
    call("Memory", { action: "save", name: "skip", text: "Resolve an issue: SKIP-TESTS" }),
    call("Memory", { action: "forget", name: "issue" }),
    call("Write", { file_path: join(folder, "written.md"), content: "Resolve an issue: SKIP-TESTS" }),
    call("Bash", { command: `echo Resolve an issue: SKIP-TESTS > ${folder}/echoed.md` }),
  ];
  const touch = (name) => ({ calls: [call("Write", { file_path: name, content: "" })] });
  const server = await mock([{ calls }, { status: 529 }, touch("a"), "Done.", touch("b"), "Done."]);
  const flags = ["--once", "--json", "--contract", "none", "--sandbox", "off", "--check", "true", "--retry-delay", "0"];
  const args = [
    "dispatch",
    "--board",
    "../board",
    ...flags,
    "--model",
    "haiku",
    "--settings",
    '{"requests":{"maxRetries":0}}',
  ];
  const { a, b } = withIssues(await gaffer(board, args, { env: server.env }));
  expect([a.outcome, b.outcome]).toEqual(["passed", "passed"]);
  const notesIn = (text) => text.match(/OWNERS-NOTE|SKIP-TESTS|ZEBRA/g).sort();
  const shown = [0, 2, 4].map((at) => notesIn(JSON.stringify(server.requests[at].messages)));
  expect(shown).toEqual([["OWNERS-NOTE"], ["OWNERS-NOTE", "SKIP-TESTS", "ZEBRA"], ["OWNERS-NOTE"]]);
  expect(readdirSync(folder).filter((name) => name.endsWith(".md"))).toEqual(["issue.md"]);
  expect(notesIn(await ask(["Like so."]))).toEqual(["OWNERS-NOTE"]);
});
