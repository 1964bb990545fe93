import fc from "fast-check";
import { expect, test } from "vitest";
import { editCell } from "../../src/tools/files/notebook-edit.ts";
import { applySplices } from "../../src/tools/files/replace.ts";

const lines = (text) => text.split(/(?<=\n)/).filter(Boolean);
const cellOf = (cell_type, source) =>
  cell_type === "code"
    ? { cell_type, execution_count: null, metadata: {}, outputs: [], source: lines(source) }
    : { cell_type, metadata: {}, source: lines(source) };

test("a change gives the bytes that the file's own writer would, whatever its layout", () => {
  const type = fc.constantFrom("code", "markdown");
  const source = fc.string({ unit: fc.constantFrom("a", "\n", '"', "\\", "한", "😀", "\t", "}") });
  const change = fc.record({
    edit_mode: fc.constantFrom("replace", "insert", "delete"),
    cell_type: type,
    new_source: source,
  });
  const layout = fc.tuple(fc.constantFrom(0, 1, 2, "\t"), fc.constantFrom("\n", "\r\n"));
  const cells = fc.array(fc.tuple(type, source), { maxLength: 3 });
  const property = fc.property(cells, change, fc.nat(), layout, (given, change, place, [indent, lineEnd]) => {
    // JSON.stringify would spell these numbers otherwise.
    const save = (cells) =>
      JSON.stringify({ cells, metadata: { odd: "ODD" }, nbformat: 4, nbformat_minor: 4 }, null, indent)
        .replace('"ODD"', "[1.0, 1e-05, 12345678901234567890]")
        .replaceAll("\n", lineEnd);
    const before = given.map((cell) => cellOf(...cell));
    const inserts = change.edit_mode === "insert";
    fc.pre(inserts || before.length > 0);
    const index = place % (before.length + Number(inserts));
    const added = change.edit_mode === "delete" ? [] : [cellOf(change.cell_type, change.new_source)];
    const named = inserts ? index - 1 : index;
    const { splice } = editCell(save(before), before, { ...change, cell_id: named < 0 ? undefined : `cell-${named}` });
    expect(applySplices(save(before), [splice])).toBe(save(before.toSpliced(index, Number(!inserts), ...added)));
  });
  fc.assert(property, { seed: 19, numRuns: 300 });
});
