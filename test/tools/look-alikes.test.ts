import { applyPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { repairLookAlikes } from "../../src/tools/files/look-alikes.ts";
import { hunksOf, isCut } from "../../src/tools/files/patch.ts";
import { applySplices, replace, replaceWhole } from "../../src/tools/files/replace.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const nfd = (text) => text.normalize("NFD");

function edited(text, old_string, new_string, replace_all = false) {
  const typed = { old_string, new_string, replace_all };
  return applySplices(text, replace(text, repairLookAlikes(text, typed)?.request ?? typed, String).splices);
}

test("straight quotes match curly ones, the file keeps its own, and a hook sees the repaired input", async () => {
  const hooks = { PreToolUse: [{ matcher: "Edit", hooks: [{ type: "command", command: "cat > ../input.json" }] }] };
  const space = workspace({ "a.txt": "It’s the “best” one.\r\n", ".claude/settings.json": { hooks } });
  const input = { file_path: "a.txt", old_string: `It's the "best" one.`, new_string: `It's the "worst" one.` };
  const server = await mock([call("Edit", input), "Done"]);
  await gaffer(space, ["-p", "Go", "--trust", "--permission-mode", "acceptEdits"], { env: server.env });
  expect(space.read("a.txt")).toBe("It’s the “worst” one.\r\n");
  const repaired = { old_string: "It’s the “best” one.", new_string: "It’s the “worst” one." };
  expect(JSON.parse(space.read("../input.json")).tool_input).toMatchObject(repaired);
  expect(seen(server.requests[1])).toContain(`"’" (U+2019) for your "'" (U+0027)`);
});

test.each([
  ["a\u00a0b — c", "a b - c", "a b - d", "a\u00a0b — d"],
  ["say('hi')", "say(‘hi’)", "say(‘ho’)", "say('ho')"],
  ["“a”", '"a"', '"x" or "a"', '"x" or “a”'],
  ["“a”", '"a"', "«a»", "«a»"],
  ["one\u200b two", "one two", "one three", "one\u200b three"],
  [nfd("한글 café 1"), "한글 café 1", "한글 café 2", nfd("한글 café 2")],
  [`한 ${nfd("글")} 1`, "한 글 1", "한 글 2", `한 ${nfd("글")} 2`],
  ["’a 'a", "'a", "'b", "’a 'b"],
])("%s: %s becomes %s", (text, old, replacement, expected) => {
  expect(edited(text, old, replacement)).toBe(expected);
});

test("where a repair would be a guess, the difference is named", () => {
  expect(() => edited("’a\n’a", "'a", "b")).toThrow(/In line 1 .*U\+2019.*In line 2 /);
  expect(edited("’a\n’a", "'a", "'b", true)).toBe("’b\n’b");
  expect(() => edited("’a\n‘a", "'a", "b", true)).toThrow(/U\+2019.*U\+2018/);
  expect(() => edited("’a", "'a", "'a")).toThrow(/Nothing would change.*U\+2019/);
  expect(() => edited("x\nWait… now", "Wait... now", "b")).toThrow(/line 2 the file has "…" \(U\+2026\) for your "."/);
  expect(() => edited("pаssword", "password", "b")).toThrow("U+0430");
  expect(() => edited(nfd("한"), "하", "b")).toThrow("not in the file");
  expect(() => edited("’café", "'cafe", "b")).toThrow("not in the file");
});

test("an edit through look-alikes changes only what the model changed", () => {
  const pairs = [
    ["’", "'"],
    ["”", '"'],
    ["\u00a0", " "],
    ["–", "-"],
    [nfd("한"), "한"],
    ["é", nfd("é")],
    ["\r\n", "\n"],
    ["a", "a"],
  ];
  const text = fc
    .array(fc.constantFrom(...pairs))
    .map((some) => [0, 1].map((side) => some.map((pair) => pair[side]).join("")));
  const property = fc.property(text, text, text, ([outer], [left, typedLeft], [right, typedRight]) => {
    const file = (word) => `${outer}${left}<${word}>${right}${outer}`;
    const typed = (word) => `${typedLeft}<${word}>${typedRight}`;
    expect(edited(file("old"), typed("old"), typed("new"))).toBe(file("new"));
  });
  fc.assert(property, { seed: 14 });
});

test("the hunks of any change apply to the old text, and give the new", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "b\n", "\n", "\n\n\n\n", "x"), maxLength: 40, size: "max" });
  const property = fc.property(text, text, fc.constantFrom("", "y", "\ny\n"), (before, other, new_string) => {
    const request = { old_string: "x", new_string, replace_all: true };
    const edits = before.includes("x") ? [replace(before, request, String).splices] : [];
    expect(applySplices(before, replaceWhole(before, other))).toBe(other);
    for (const splices of [replaceWhole(before, other), ...edits]) {
      const after = applySplices(before, splices);
      expect(applyPatch(before, { hunks: hunksOf(before, after, splices) })).toBe(after);
    }
  });
  fc.assert(property, { seed: 15, numRuns: 500 });
});

test("a diff shows distant places of a long file, and says so if it is cut", () => {
  const before = `x\n${"a\n".repeat(50_000)}x\n`;
  const hunksFor = (old_string) => {
    const { splices } = replace(before, { old_string, new_string: "b", replace_all: true }, String);
    return hunksOf(before, applySplices(before, splices), splices);
  };
  expect(hunksFor("x").map(({ oldStart }) => oldStart)).toEqual([1, 49_999]);
  expect([isCut(hunksFor("x")), isCut(hunksFor("a"))]).toEqual([false, true]);
});
