import { symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { viewCutTopic } from "../../src/core/log/conversation.ts";
import { estimateTokens } from "../../src/core/model/tokens.ts";
import { ruleCovers } from "../../src/features/instructions/extension.ts";
import { fitInstructions } from "../../src/features/instructions/fit.ts";
import { readInstructionText } from "../../src/features/instructions/markdown.ts";
import { scriptedModel } from "../../src/testing/scripted-model.ts";
import { call, open, seen } from "../support/session.ts";
import { workspace, writeFiles } from "../support/workspace.ts";

const settingSources = ["user", "project", "local"];
const marks = (text) => text.match(/MARK_\w+/g)?.map((mark) => mark.slice(5)) ?? [];
const read = (file_path) => call("Read", { file_path });

async function start(space, options = {}) {
  const { run, model, session } = await open(space, ["Done"], { settingSources, ...options });
  const { notices } = await run();
  const { system } = (options.model ?? model).requests[0];
  return { system, loaded: marks(system), notices, session };
}

test("files load from the most general to the most specific, also from a subfolder", async () => {
  const home = { ".claude/CLAUDE.md": "MARK_user", ".claude/rules/a.md": "MARK_userRule" };
  const space = workspace(
    {
      "CLAUDE.md": "MARK_project",
      "AGENTS.md": "MARK_unused",
      ".claude/CLAUDE.md": "MARK_dot",
      ".claude/rules/deep/b.md": "---\nglobs: x\n---\nMARK_rule",
      "CLAUDE.local.md": "MARK_local",
      "sub/AGENTS.md": "MARK_sub",
      "other/CLAUDE.md": "MARK_other",
    },
    { home },
  );
  writeFiles(space.root, { "CLAUDE.md": "MARK_above" });
  const { loaded, system } = await start(space, { cwd: space.path("sub") });
  expect(loaded).toEqual(["user", "userRule", "above", "project", "dot", "rule", "local", "sub"]);
  expect(system).not.toContain("globs");
});

test("only the scopes that were asked for are read, and the home folder's .claude is never a project's", async () => {
  const space = workspace(
    { "CLAUDE.md": "MARK_project", "CLAUDE.local.md": "MARK_local" },
    { home: { ".claude/CLAUDE.md": "MARK_user" } },
  );
  expect((await start(space, { settingSources: ["project"] })).loaded).toEqual(["project"]);
  expect((await start(space, { settingSources: ["project"], cwd: space.home })).loaded).toEqual([]);
  expect((await start(space, { settingSources: undefined })).loaded).toEqual([]);
  expect((await start(space, { instructions: false })).loaded).toEqual([]);
});

test("imports go four deep, survive a cycle, and a missing one is reported", async () => {
  const chain = Object.fromEntries(
    [1, 2, 3, 4, 5].map((n) => [`docs/${n}.md`, `MARK_${n} @${n + 1}.md @../CLAUDE.md`]),
  );
  const main = "See @docs/1.md, @내\\ 문서.md and @gone.md. Ask @kim or kim@docs/5.md, not `@docs/5.md`.";
  const { loaded, notices } = await start(workspace({ ...chain, "CLAUDE.md": main, "내 문서.md": "MARK_spaced" }));
  expect(loaded).toEqual(["1", "2", "3", "4", "spaced"]);
  expect(notices).toEqual([
    expect.stringContaining("4 levels deep"),
    expect.stringContaining("@gone.md does not exist"),
  ]);
});

test("an untrusted project reaches outside itself neither by import nor by link", async () => {
  const home = { "a.md": "MARK_imported", "b.md": "MARK_linked", "c.md": "MARK_mine", ".claude/CLAUDE.md": "@~/c.md" };
  const space = workspace({ "CLAUDE.md": "@~/a.md" }, { home });
  symlinkSync(join(space.home, "b.md"), space.path("CLAUDE.local.md"));
  const { loaded, notices } = await start(space);
  expect(loaded).toEqual(["mine"]);
  expect(notices).toEqual([expect.stringContaining("not trusted"), expect.stringContaining("not trusted")]);
  expect((await start(space, { trust: true })).loaded).toEqual(["mine", "imported", "linked"]);
});

test.each([undefined, ["Bash"]])("a Read deny rule stops an import when the tools are %j", async (builtinTools) => {
  const space = workspace({ "CLAUDE.md": "@.env @ok.md", ".env": "MARK_secret", "ok.md": "MARK_ok" });
  const { loaded, notices } = await start(space, { builtinTools, settings: { permissions: { deny: ["Read(.env)"] } } });
  expect(loaded).toEqual(["ok"]);
  expect(notices).toEqual([expect.stringContaining("forbid reading")]);
});

test("a worktree inside its main checkout gets the untracked files, and the tracked ones once", async () => {
  const space = workspace({ "CLAUDE.md": "MARK_tracked" });
  space.git("worktree", "add", "-q", "trees/a");
  space.write({ "CLAUDE.local.md": "MARK_local", ".claude/rules/r.md": "MARK_rule" });
  expect((await start(space, { cwd: space.path("trees/a") })).loaded).toEqual(["tracked", "rule", "local"]);
});

test("the system prompt is the same after a resume", async () => {
  const space = workspace({ "CLAUDE.md": Buffer.from("\uFEFFMARK_one\r\n한글\r\n", "utf16le") });
  const first = await start(space);
  await first.session.close();
  expect(first.system).toContain("MARK_one\n한글");
  expect((await start(space, { resume: true })).system).toBe(first.system);
});

test("past the budget the large file is cut and named, and the small one stays whole", async () => {
  const space = workspace({
    "CLAUDE.md": `MARK_head ${"규칙 ".repeat(9000)}MARK_tail`,
    "CLAUDE.local.md": "MARK_local",
  });
  const { loaded, notices } = await start(space, { model: scriptedModel(["Done"], { window: 32_000 }) });
  expect(loaded).toEqual(["head", "local"]);
  expect(notices).toEqual([expect.stringContaining(`cut: ${space.path("CLAUDE.md")}.`)]);
});

test("subfolder files and rules with paths load once when a file calls for them, and again after a cut", async () => {
  const space = workspace({
    "src/api/CLAUDE.md": "MARK_api",
    "src/api/a.ts": "",
    "node_modules/x/CLAUDE.md": "MARK_foreign",
    "node_modules/x/i.js": "",
    ".claude/rules/ts.md": "\uFEFF---\r\npaths: src/**/*.{ts,tsx}, lib/**\r\n---\r\nMARK_ts",
    ".claude/rules/py.md": '---\npaths:\n  - "*.py"\n---\nMARK_py',
  });
  const logs = [];
  const reasons = [];
  const hooks = { InstructionsLoaded: [{ hooks: [({ load_reason }) => void reasons.push(load_reason)] }] };
  const extensions = [(host) => ({ name: "x", onStart: () => void logs.push(host.log) })];
  const write = call("Write", { file_path: "tools/b.py", content: "x" });
  const script = [
    read("node_modules/x/i.js"),
    read("src/api/a.ts"),
    read("src/api/a.ts"),
    write,
    "Done",
    read("src/api/a.ts"),
    "Done",
  ];
  const { run, model } = await open(space, script, {
    settingSources,
    hooks,
    extensions,
    permissionMode: "acceptEdits",
  });
  await run();
  logs[0].append(viewCutTopic.note({}));
  await run();
  const shown = model.requests.map((request) => marks(seen(request)).join());
  expect(shown).toEqual(["", "", "ts,api", "ts,api", "ts,api,py", "ts,api,py", "ts,api,py,ts,api"]);
  expect(reasons.slice(0, 2)).toEqual(["path_glob_match", "nested_traversal"]);
});

test.each([
  [["*.ts"], "a/b/c.ts", true],
  [["src/*.ts"], "src/a/b.ts", false],
  [["./src/api/"], "src/api/a/b.ts", true],
  [["src/**", "!**/*.test.ts"], "src/a.test.ts", false],
  [["**"], "../outside.ts", false],
])("the paths %j on %s give %s", async (globs, name, covers) => {
  expect(await ruleCovers({ root: "/p", globs }, join("/p", name))).toBe(covers);
});

test.each([
  ["a <!-- @x\n\n--> b @y", "a  b @y", ["y"]],
  ["```html\n<!-- kept -->\n@x\n```\n@y", "```html\n<!-- kept -->\n@x\n```\n@y", ["y"]],
  ["`<!--` a `-->` `` @x ``", "`<!--` a `-->` `` @x ``", []],
  ["a <!-- never closed\n@y", "a <!-- never closed\n@y", ["y"]],
])("comments go and code stays in %j", (markdown, text, imports) => {
  expect(readInstructionText(markdown)).toEqual({ text, imports });
});

test("any files fit any budget, and each is either whole or named as cut", () => {
  const file = fc.tuple(fc.constantFrom("a", "한", "😀"), fc.integer({ min: 1, max: 3000 }));
  const holds = (shapes, budget) => {
    const files = shapes.map(([unit, times], at) => ({ path: `/p/${at}.md`, text: unit.repeat(times) }));
    const { sections, omission = "", cut } = fitInstructions(files, budget);
    const shown = omission + sections.map(({ text }) => text).join("");
    expect(estimateTokens(shown)).toBeLessThanOrEqual(budget);
    expect(shown.isWellFormed()).toBe(true);
    for (const one of files)
      expect(cut.includes(one)).toBe(!sections.some(({ file, text }) => file === one && text.endsWith(one.text)));
  };
  fc.assert(fc.property(fc.array(file, { maxLength: 20 }), fc.integer({ min: 200, max: 20_000 }), holds), { seed: 3 });
});

test("for an agent without Read, a deny rule keeps its root and its exemptions", async () => {
  const space = workspace({
    "CLAUDE.md": "@keys/a.md @keys/public.md",
    "keys/a.md": "MARK_secret",
    "keys/public.md": "MARK_public",
    "sub/file": "",
    ".claude/settings.json": { permissions: { deny: ["Read(/keys/**)", "Read(!/keys/public.md)"] } },
  });
  expect((await start(space, { builtinTools: ["Bash"], cwd: space.path("sub") })).loaded).toEqual(["public"]);
});
