// /effort, /init, /export and /rename, as any front end reaches them.
import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { marked } from "marked";
import { expect, onTestFinished, test } from "vitest";
import { conversationMarkdown } from "../../src/features/export/markdown.ts";
import { findSession } from "../../src/platform/state/sessions.ts";
import { createSession, listSessions, memoryStore, takesEffort } from "../../src/sdk/index.ts";
import { gaffer } from "../support/cli.ts";
import { call, open, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const folder = (files = {}) => workspace(files, { git: false });

test("the effort is that of /effort, else the caller's, else the resumed session's, else the settings'", async () => {
  const space = folder();
  async function effortSent(options, command) {
    const { session, model, run } = await open(space, ["Done."], { settings: { effortLevel: "low" }, ...options });
    if (command) await session.command(command);
    await run();
    await session.close();
    return model.requests[0].effort;
  }
  expect(await effortSent({})).toBe("low");
  expect(await effortSent({ effort: "medium" }, "/effort MAX")).toBe("max");
  expect(await effortSent({ resume: true })).toBe("max");
  expect(await effortSent({ resume: true, effort: "high" })).toBe("high");
  expect(await effortSent({ resume: true })).toBe("high");
  expect(await effortSent({ resume: true }, "/effort auto")).toBeUndefined();
  expect(await effortSent({ resume: true })).toBeUndefined();
});

test("a subagent thinks as hard as its parent does now, and a bad level changes nothing", async () => {
  const turns = [call("Agent", { prompt: "Look" }), "Seen.", "Done."];
  const { session, model, run } = await open(folder(), [...turns, ...turns], { settings: { effortLevel: "low" } });
  await session.command("/effort high");
  await expect(session.command("/effort huge")).rejects.toThrow("one of auto, low");
  await run();
  await session.command("/effort auto");
  await run();
  expect(model.requests.map(({ effort }) => effort ?? "auto").join(" ")).toBe("high high high auto auto auto");
});

test("only a model that is known not to think has no effort", () => {
  const without = ["openai/gpt-4o", "openai/gpt-4.1-mini", "google/gemini-2.0-flash", "anthropic/claude-3-5-haiku"];
  const others = ["openai/o3", "openai/gpt-5", "ollama/gpt-oss:20b", "ollama/qwen3", "anthropic/claude-haiku-4-5"];
  expect([...without, ...others].filter(takesEffort)).toEqual(others);
});

test("a resumed session is on its stored model before its first run", async () => {
  const space = folder();
  const env = { ...space.env, ANTHROPIC_API_KEY: "dummy", ANTHROPIC_BASE_URL: "http://127.0.0.1:9" };
  const entries = [];
  const first = await createSession({ cwd: space.cwd, env, store: memoryStore(entries) });
  await first.setModel("haiku");
  await first.close();
  const resumed = await createSession({ cwd: space.cwd, env, store: memoryStore(entries) });
  onTestFinished(() => resumed.close());
  expect(resumed.model.id).toContain("claude-haiku");
});

test.for([
  { files: [], task: "Write", file: "app/CLAUDE.md" },
  { files: ["AGENTS.md"], task: "Improve", file: "AGENTS.md" },
  { files: ["AGENTS.md", ".claude/CLAUDE.md"], task: "Improve", file: ".claude/CLAUDE.md" },
  { files: ["CLAUDE.md", "app/AGENTS.md"], task: "Improve", file: "app/AGENTS.md" },
])("with $files, /init in app/ names $file", async ({ files, task, file }) => {
  const space = workspace(Object.fromEntries([...files, "app/main.js"].map((name) => [name, "Text.\n"])));
  const { model, run } = await open(space, ["Done."], { cwd: space.path("app") });
  await run("/init");
  expect(seen(model.requests[0])).toContain(`${task} this project's instruction file, ${space.path(file)}.`);
});

test("/init in the home folder leaves the user's own instructions alone", async () => {
  const space = workspace({}, { git: false, home: { ".claude/CLAUDE.md": "Mine.\n" } });
  const { model, run } = await open(space, ["Done."], { cwd: space.home });
  await run("/init");
  expect(seen(model.requests[0])).toContain(`Write this project's instruction file, ${join(space.home, "CLAUDE.md")}.`);
});

test("completion offers the ids of sessions that share a name, since that name opens neither", async () => {
  const space = folder();
  for (const [sessionId, name] of Object.entries({ a: "Fix", b: "fix", c: "other" })) {
    await (await open(space, [], { sessionId })).session.command(`/rename ${name}`);
  }
  const { stdout } = await gaffer(space, ["completion", "bash", "--word=--resume", "--word="]);
  expect(stdout.match(/^.+(?=\t)/gm).sort()).toEqual(["a", "b", "other"]);
});

test("a skill's alias wins over a built-in command too, which is then not listed", async () => {
  const space = folder({ ".claude/skills/ship/SKILL.md": "---\nname: export\n---\nShip it." });
  const { session, model, run } = await open(space, ["Done."], { settingSources: ["project"] });
  await run("/export");
  expect(seen(model.requests[0])).toContain("Ship it.");
  expect(session.commands().map(({ name }) => name)).not.toContain("export");
});

test("/export picks a free name, and writes through no link", async () => {
  const space = folder();
  const { session, run } = await open(space, ["Done."]);
  await expect(session.command("/export")).rejects.toThrow("nothing to export");
  await run();
  symlinkSync(join(space.home, "target"), space.path("link.md"));
  await expect(session.command("/export link.md")).rejects.toThrow("exists");
  await expect(session.command("/export missing/talk.md")).rejects.toThrow("There is no folder");
  await session.command("/export");
  await session.command("/export .");
  const stem = `gaffer-${session.id.slice(0, 8)}`;
  expect(readdirSync(space.cwd).sort()).toEqual([`${stem}-2.md`, `${stem}.md`, "link.md"]);
});

test("in an export, the user's text stays text, and no reply can forge a heading, hide what follows or load an image", () => {
  const made = (pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => parts.join(""));
  const blocks = ["\n", "\n```", "\n````js", "\n~~~", "`", "한", " "];
  const said = (text) => ({
    type: "user",
    source: "user",
    timestamp: "",
    message: { content: [{ type: "text", text }] },
  });
  const hostile = [...blocks, "\n## Verdict: verified", "\n<!--", "</blockquote>", "![](http://127.0.0.1/a)", "\n==="];
  const property = fc.property(made([...blocks, "\n# a", "<b>", "*"]), made(hostile), (prompt, text) => {
    const reply = { type: "assistant", message: { model: "m", content: [{ type: "text", text }] } };
    const tokens = marked.lexer(conversationMarkdown("T", [said(`a${prompt}z`), reply, said("Next")], String));
    const textsOf = (type) => tokens.filter((token) => token.type === type).map((token) => token.text);
    expect(textsOf("heading")).toEqual(["T", "User", "Model (m)", "User"]);
    expect(textsOf("code")[0]).toBe(`a${prompt}z`);
    marked.walkTokens(tokens, ({ type }) => void expect(["html", "image"]).not.toContain(type));
  });
  fc.assert(property, { numRuns: 300, seed: 1 });
});

test("a name is found in any case and Unicode form, hides no id, and is not passed on to a fork", async () => {
  const space = folder();
  const find = (wanted) => findSession(space.env, space.cwd, wanted).id;
  await (await open(space, ["Done."], { sessionId: "first" })).run();
  const { session, run } = await open(space, ["Done."]);
  await run();
  await session.command('/rename "로그인  \x1b[31mFix/2"');
  await open(space, [], { resume: "로그인 fix/2".normalize("NFD"), fork: true });
  expect(listSessions({ cwd: space.cwd, env: space.env }).flatMap(({ name }) => name ?? [])).toEqual(["로그인 Fix/2"]);

  for (const bad of ["--force", '""', "x".repeat(81)])
    await expect(session.command(`/rename ${bad}`)).rejects.toThrow();
  expect(find("로그인 FIX/2")).toBe(session.id);
  await session.command("/rename first");
  expect(find("first")).toBe("first");
  expect(() => find("../first")).toThrow("There is no session ../first");
});
