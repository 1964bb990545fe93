// What a newcomer's eyes and fingers expect of the card, a call's line, the draft and a question.
import { stripVTControlCharacters as bare } from "node:util";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { dialogView } from "../../src/tui/dialogs/dialog.ts";
import { completion } from "../../src/tui/input/completion.ts";
import { createField } from "../../src/tui/input/field.ts";
import { resultLines } from "../../src/tui/render/calls.ts";
import { cardLines } from "../../src/tui/render/card.ts";

const ENTER = "\r";
const SHIFT_TAB = "\x1b[Z";
const textOf = (lines) => bare(lines.join("\n"));

function failedWith(failed) {
  const failures = Array.from({ length: Math.min(failed, 50) }, (_, at) => ({
    name: `test_alias[select "x"."y"::text as z from foo where id = ${at}]`,
    file: "tests/test_regressions.py",
    message: "assert func() == result\nassert 'z\"' == 'z'\n- z\n+ z\"",
    failing_before: false,
  }));
  const tests = { passed: 489, failed, skipped: 2 };
  const checks = [{ command: "pytest", exit_code: 1, duration_ms: 2000, output: "", tests, failures }];
  return { verdict: "failed", changed_files: ["utils.py"], checks };
}

test("however many tests fail, the card fits a window of 80 by 24, and names or counts each of them", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 90 }), (failed) => {
      const lines = cardLines(failedWith(failed), 80);
      const card = textOf(lines);
      expect(lines.length).toBeLessThan(24);
      const counted = Number(/(\d+) more tests?/.exec(card)?.[1] ?? 0);
      expect(card.match(/test_alias/g).length + counted).toBe(failed);
      expect(card).toContain('+ z"');
    }),
    { seed: 1, numRuns: 40 },
  );
});

test("the unfolded card names the tests that the short one counts", () => {
  expect(textOf(cardLines(failedWith(12), 80, false, true)).match(/test_alias/g)).toHaveLength(12);
});

const callOf = (name, display, text, data) => ({
  name,
  display,
  data,
  input: {},
  title: "it",
  stage: "run",
  content: [{ type: "text", text }],
});

test.each([
  ["58→x\n[Lines 58-58 of 124. Go on with offset 59.]", "1 line"],
  ["1→a\n2→\n3→[b]", "3 lines"],
  ["[The file is empty.]", "0 lines"],
])("a read counts the file's lines, and not the notes for the model: %j", (text, size) => {
  const read = callOf("Read", { size: "lines" }, text, { type: "text" });
  expect(textOf(resultLines(read, 80, false))).toBe(`✓ Read it  ${size}`);
});

test("a command that goes on in the background is not shown as a success", () => {
  const bash = callOf("Bash", { output: "end" }, "tick\n[TaskOutput waits for it.]", { backgroundTaskId: "b1" });
  expect(textOf(resultLines(bash, 80, false))).toBe("→ Bash it  in the background as b1");
  expect(textOf(resultLines(bash, 80, true))).toContain("tick");
});

async function afterKeys(text, keys) {
  const sent = [];
  const field = createField(
    () => {},
    (draft) => sent.push(draft),
  );
  const files = async () => ["src/a.ts", "src/a.tsx", "문서.md"];
  field.editor.setAutocompleteProvider(completion(() => [{ name: "cost", description: "" }], files));
  for (const key of text) field.key(key);
  await vi.waitUntil(() => field.editor.isShowingAutocomplete(), { timeout: 10_000 });
  for (const key of keys) field.key(key);
  return { sent, draft: field.text() };
}

const afterEnter = (text) => afterKeys(text, ENTER);

test.each([
  ["\t#L10-20 now", "Fix @src/a.ts#L10-20 now"],
  ["\t:57", "Fix @src/a.ts:57"],
  ["\r#L10", "Fix @src/a.ts#L10"],
  ["\tnow :5", "Fix @src/a.ts now :5"],
  ["\t#12 too", "Fix @src/a.ts #12 too"],
  [".ts #L10", "Fix @src/a.ts #L10"],
])("only a range that follows a completion joins the file's name: %j", async (keys, text) => {
  expect(await afterKeys("Fix @src/a", keys + ENTER)).toEqual({ sent: [text], draft: "" });
});

test.each(["Fix @src/a.ts", "List @src/", "Read @문서.md", "/cost"])("one Enter sends %j, once", async (text) => {
  expect(await afterEnter(text)).toEqual({ sent: [text], draft: "" });
});

test("Enter completes a mention that is not whole, and sends nothing", async () => {
  expect(await afterEnter("Fix @src/a")).toEqual({ sent: [], draft: "Fix @src/a.ts " });
});

test("a question with one answer does not offer a range of digits", () => {
  const view = dialogView({ refresh() {} }, { title: "Put back what?", options: [{ label: "This" }] }, () => {});
  expect(textOf(view.render(80, 24))).toContain("Enter or 1 · Esc");
});

test("an answer's shortcut does nothing while a refusal is being written", () => {
  const replies = [];
  const options = [
    { label: "No", placeholder: "Why?" },
    { label: "Yes", shortcut: "shift+tab" },
  ];
  const view = dialogView({ refresh() {} }, { title: "Edit?", options }, (reply) => replies.push(reply));
  view.key("1");
  expect([view.shortcut(SHIFT_TAB), replies]).toEqual([false, []]);
  view.key("\x1b");
  expect([view.shortcut(SHIFT_TAB), replies]).toEqual([true, [{ chosen: [1], text: "" }]]);
});
