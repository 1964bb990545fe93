import { expect, test } from "vitest";
import { resultContent } from "../../src/features/mcp/content.ts";

test.each([
  [["Found 1 row"], { rows: [{ id: 1 }] }, true],
  [[], { result: [] }, true],
  [['{"a":1}'], { a: 1, b: 2 }, true],
  [['{\n  "b": 2,\n  "a": 1\n}'], { a: 1, b: 2 }, false],
  [["Done"], { result: "Done" }, false],
  [["42"], { result: 42 }, false],
  [['{"id":1}', '{"id":2}'], { result: [{ id: 1 }, { id: 2 }] }, false],
])("beside the text %j, the structured part %j is added: %s", (texts, structured, added) => {
  const blocks = texts.map((text) => ({ type: "text", text }));
  const shown = resultContent(blocks, structured).map(({ text }) => text);
  expect(shown).toEqual(added ? [...texts, JSON.stringify(structured)] : texts);
});
