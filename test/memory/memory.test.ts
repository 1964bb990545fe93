import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { viewCutTopic } from "../../src/core/log/conversation.ts";
import { memoryStore } from "../../src/core/log/log.ts";
import { estimateTokens } from "../../src/core/model/tokens.ts";
import { recall, relevant } from "../../src/features/memory/recall.ts";
import { call, open, seen } from "../support/session.ts";
import { workspace, writeFiles } from "../support/workspace.ts";

const note = (action, name, text) => call("Memory", { action, name, text });
const DEPLOY = "Deploys go through the canary cluster.";
const act = async (space, ...turns) => (await (await open(space, [...turns, "Done"])).run()).results;

async function shownFor(space, prompt, options) {
  const { run, model } = await open(space, ["Done"], options);
  await run(prompt);
  return seen(model.requests[0]);
}

test("a note comes back in a later session when it is relevant, in this project and its worktrees only", async () => {
  const space = workspace();
  await act(space, note("save", "Deploy", DEPLOY), note("save", "tabs", "Indent with tabs."));
  const shown = await shownFor(space, "How is this deployed?");
  expect(shown).toContain(DEPLOY);
  expect(shown).not.toContain("Indent with tabs");
  const linked = join(space.root, "linked");
  space.git("worktree", "add", "-q", linked);
  expect(await shownFor(space, "deploy", { cwd: linked })).toContain(DEPLOY);
  expect(await shownFor(workspace(), "deploy", { env: space.env })).not.toContain(DEPLOY);
  expect(space.git("status", "--porcelain")).toBe("");
});

test("notes are updated, searched and forgotten, and never overwritten by accident", async () => {
  const space = workspace();
  const results = await act(
    space,
    note("save", "../../deploy", DEPLOY),
    note("save", "Deploy", "Something else"),
    note("update", "deploy", "Deploys are manual."),
    note("search", "", "deploying"),
    note("forget", "deploy"),
    note("update", "deploy", "Too late"),
  );
  expect(results[0].text).toBe("Saved deploy.");
  expect(results[1]).toMatchObject({ isError: true, text: expect.stringContaining(DEPLOY) });
  expect(results[3].text).toBe("## deploy\nDeploys are manual.");
  expect(results[5].text).toContain("No note of yours");
  expect(await shownFor(space, "deploy")).not.toContain("Deploys are");
});

test("sessions that save at once lose nothing", async () => {
  const space = workspace();
  const runs = await Promise.all([..."abcd"].map((id) => act(space, note("save", "shared", id), note("save", id, id))));
  expect(runs.filter(([shared]) => !shared.isError)).toHaveLength(1);
  const { session } = await open(space, []);
  expect((await session.command("/memory")).match(/^\w+(?=: )/gm)).toEqual(["a", "b", "c", "d", "shared"]);
});

test("a note is shown once in a view, also across a resume, and again after a cut", async () => {
  const space = workspace();
  await act(space, note("save", "deploy", DEPLOY));
  const first = await open(space, ["One", "Two"]);
  await first.run("deploy");
  await first.run("deploy");
  await first.session.close();
  const hosts = [];
  const extensions = [(host) => ({ name: "cutter", onStart: () => void hosts.push(host) })];
  const { run, model } = await open(space, ["Three", "Four"], { resume: first.session.id, extensions });
  await run("deploy");
  hosts[0].log.append(viewCutTopic.note({}));
  await run("deploy");
  expect(model.requests.map((request) => seen(request).split(DEPLOY).length - 1)).toEqual([1, 2]);
});

test.each([
  ["a child", { child: { id: "a1", type: "general-purpose", parentSessionId: "p", depth: 1 } }],
  ["a session with the host's own store", { store: memoryStore() }],
  ["a session with memory turned off", { settings: { autoMemoryEnabled: false } }],
])("%s gets no notes and saves none", async (_, options) => {
  const space = workspace();
  await act(space, note("save", "deploy", DEPLOY));
  const { run, model } = await open(space, [note("save", "x", "y"), "Done"], options);
  expect((await run("deploy")).results[0].text).toContain("no tool named Memory");
  expect(seen(model.requests[0])).not.toContain(DEPLOY);
});

test("Claude Code's memory is read only with the user scope, and never written", async () => {
  const space = workspace();
  const folder = join(space.home, ".claude/projects", space.cwd.replace(/[^a-zA-Z0-9]/g, "-"), "memory");
  writeFiles(folder, {
    "MEMORY.md": "\ufeffThe user likes brevity.\r\n",
    "deploy.md": Buffer.from(`\ufeff${DEPLOY}`, "utf16le"),
    "tabs.md": "Indent with tabs.",
    "broken.md/inside": "",
  });
  expect(await shownFor(space, "deploy")).not.toMatch(/brevity|canary/);
  const { run, model } = await open(space, [note("forget", "deploy"), "Done"], { settingSources: ["user"] });
  const { results, notices } = await run("deploy");
  expect(seen(model.requests[0])).toContain(`## MEMORY\nThe user likes brevity.\n\n## deploy\n${DEPLOY}\n<`);
  expect(notices).toEqual([expect.stringContaining("broken.md")]);
  expect(results[0].text).toContain("read-only");
  expect(readdirSync(folder)).toHaveLength(4);
  expect(existsSync(join(space.home, ".gaffer/memory"))).toBe(false);
});

const NOTES = Object.entries({
  a: "배포는 금요일에 하지 않습니다.",
  b: "API 키는 금고에 있습니다.",
  c: "속도가 느리면 캐시를 확인합니다.",
  d: "패키지는 pnpm으로 설치합니다.",
  e: "データベースの移行は手動です。",
  f: "日志保存在服务器上。",
  g: "Миграции запускаются вручную.",
  h: "Running the linter needs the network.",
  i: "ทดสอบก่อนส่งงาน",
}).map(([name, text]) => ({ name, text, path: name }));

test.each([
  ["배포를 시작해 주세요", "a"],
  ["배포해줘".normalize("NFD"), "a"],
  ["키를 어디서 찾나요", "b"],
  ["속도 개선", "c"],
  ["pnpm을 써도 됩니까", "d"],
  ["移行について教えて", "e"],
  ["查看日志", "f"],
  ["Добавь миграцию", "g"],
  ["Run it", "h"],
  ["ช่วยทดสอบ", "i"],
  ["README를 번역합니다", ""],
  ["What is the time?", ""],
])("the prompt %s finds the notes [%s]", (prompt, names) => {
  expect(relevant(NOTES, prompt).map(({ name }) => name)).toEqual([...names]);
});

test("recall keeps to its budget, and says where a cut note goes on", () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 900 }), { minLength: 1, maxLength: 8 });
  fc.assert(
    fc.property(sizes, fc.integer({ min: 8_000, max: 1_000_000 }), (lengths, window) => {
      const notes = lengths.map((length, at) => ({ name: `n${at}`, path: "/p", text: "배포 ".repeat(length) }));
      const recalled = recall(notes, "배포", window, () => false);
      expect(recalled.length).toBeGreaterThan(0);
      expect(estimateTokens(recalled.map(({ text }) => text).join(""))).toBeLessThan(
        Math.min(3_000, window * 0.03) + 20,
      );
      for (const { note, text } of recalled) expect(text.endsWith(note.text) || text.endsWith("in /p]")).toBe(true);
    }),
    { numRuns: 20 },
  );
});
