import { expect, test } from "vitest";
import { call, open } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { png } from "./media.ts";

const SECRET = "s3cr3t-Value-0123456789";
const outputs = [
  { name: "stdout", output_type: "stream", text: ["hello\n"] },
  {
    data: { "image/png": png(2, 2).toString("base64"), "text/plain": ["<Figure>"] },
    metadata: {},
    output_type: "display_data",
  },
  { ename: "E", evalue: "v", output_type: "error", traceback: ["\u001b[31mValueError\u001b[0m: bad"] },
];
const cells = [
  { cell_type: "markdown", id: "intro", metadata: {}, source: ["# 제목"] },
  {
    cell_type: "code",
    execution_count: 3,
    id: "plot",
    metadata: { tags: ["x"] },
    outputs,
    source: [`key = "${SECRET}"`],
  },
];
const NOTEBOOK = `\uFEFF${JSON.stringify({ cells, metadata: {}, nbformat: 4, nbformat_minor: 5 }, null, 1)}\n`;
const read = (input) => call("Read", { file_path: "n.ipynb", ...input });
const change = (input) =>
  call("NotebookEdit", { notebook_path: "n.ipynb", cell_id: "plot", new_source: "2", ...input });

async function play(script, options = {}, home = {}) {
  const space = workspace({ "n.ipynb": NOTEBOOK }, { home });
  const env = { ...space.env, DB_PASSWORD: SECRET };
  const { run } = await open(space, [...script, "Done"], {
    permissionMode: "acceptEdits",
    checks: false,
    env,
    ...options,
  });
  return { space, run, ...(await run()) };
}

test("Read shows cells with their outputs and images, and the JSON when asked for lines", async () => {
  const [all, one, json] = (await play([read(), read({ pages: "1" }), read({ offset: 1 })])).results;
  expect(all.text).toContain('[cell_id "intro", markdown]\n# 제목');
  expect(all.text).toContain('key = "[redacted:DB_PASSWORD]"\n[Output]\nhello\n<Figure>\nValueError: bad');
  expect(all.content.map(({ type }) => type)).toEqual(["text", "image", "text"]);
  expect(one.text).toContain('# 제목\n\n[Cells 1-1 of 2. Go on with pages "2-".]');
  expect(json.text).toContain('2→ "cells": [');
});

test("cells are replaced, inserted and deleted, a secret survives, and /undo takes it all back", async () => {
  const { space, run, results } = await play([
    read(),
    change({ new_source: "first" }),
    change({ new_source: "x\ny" }),
    change({ edit_mode: "insert", cell_type: "code" }),
    change({ edit_mode: "delete", cell_id: "intro" }),
  ]);
  expect(results.filter(({ isError }) => isError)).toEqual([]);
  const cleared = { cell_type: "code", execution_count: null, outputs: [] };
  expect(JSON.parse(space.read("n.ipynb").slice(1)).cells).toEqual([
    { ...cells[1], ...cleared, source: ["x\n", "y"] },
    { ...cleared, id: expect.stringMatching(/^\w{8}$/), metadata: {}, source: ["2"] },
  ]);
  await run("/undo");
  expect(space.read("n.ipynb")).toBe(NOTEBOOK);
  const kept = await play([read(), change({ new_source: 'token = "[redacted:DB_PASSWORD]"' })]);
  expect(JSON.parse(kept.space.read("n.ipynb").slice(1)).cells[1].source).toEqual([`token = "${SECRET}"`]);
});

test.each([
  ["it was not read", [change()], {}, "first"],
  ["that cell was not read", [read({ pages: "1" }), change()], {}, "not in your view"],
  ["the cell is unknown", [read(), change({ cell_id: "cell-2" })], {}, "There is no cell"],
  ["a cell with an id is named by index", [read(), change({ cell_id: "cell-1" })], {}, "There is no cell"],
  ["a new cell has no type", [read(), change({ edit_mode: "insert" })], {}, "give its cell_type"],
  [
    "only its cells were read before a Write",
    [read(), call("Write", { file_path: "n.ipynb", content: "{}" })],
    {},
    "offset 1",
  ],
  ["no one approves", [read(), change()], { permissionMode: "default" }, "Edit("],
  ["plan mode is on", [read(), change()], { permissionMode: "plan" }, "Plan mode"],
  ["a rule denies Edit", [read(), change()], { disallowedTools: ["Edit"] }, "deny rule Edit"],
  ["a rule denies its path", [read(), change()], { disallowedTools: ["Edit(*.ipynb)"] }, "deny rule Edit"],
])("a notebook stays as it is if %s", async (_, script, options, why) => {
  const { space, results } = await play(script, options);
  expect([results.at(-1).text, space.read("n.ipynb")]).toEqual([expect.stringContaining(why), NOTEBOOK]);
});

test("a rule that allows Edit allows NotebookEdit, and the gate checks its work", async () => {
  const options = { permissionMode: "default", allowedTools: ["Edit"], checks: ["! grep -q hello n.ipynb"] };
  const { terminal } = await play([read(), change()], options);
  expect(terminal.verification.verdict).toBe("verified");
});

test.each([
  ["disallowedTools: Write, Edit", false],
  ["tools: Read, Grep", false],
  ["tools: Read, NotebookEdit", true],
])("whether an agent with %s can change a notebook", async (line, changes) => {
  const home = { ".claude/agents/viewer.md": `---\nname: viewer\ndescription: Looks.\n${line}\n---\nLook.` };
  const agent = call("Agent", { subagent_type: "viewer", prompt: "Look" });
  const { space, results } = await play([agent, read(), change(), "Looked"], { settingSources: ["user"] }, home);
  expect([results[0].text, space.read("n.ipynb") !== NOTEBOOK]).toEqual([expect.stringContaining("Looked"), changes]);
});

test("an index that has shifted is refused until the next Read", async () => {
  const plain = ["a", "b", "c", "d"].map((source) => ({ cell_type: "markdown", metadata: {}, source }));
  const space = workspace({ "n.ipynb": JSON.stringify({ cells: plain, nbformat: 4, nbformat_minor: 4 }) });
  const remove = (cell_id) => change({ cell_id, edit_mode: "delete" });
  const replace = (new_source) => change({ cell_id: "cell-0", new_source });
  const script = [read(), remove("cell-1"), remove("cell-2"), replace("x"), replace("y"), read(), remove("cell-1")];
  const { run } = await open(space, [...script, "Done"], { permissionMode: "acceptEdits", checks: false });
  const { results } = await run();
  expect(results[0].text).toContain('[cell_id "cell-1", markdown]\nb');
  expect(results[2].text).toContain("Read the notebook again");
  expect(JSON.parse(space.read("n.ipynb")).cells.map(({ source }) => source)).toEqual(["y", "d"]);
});
