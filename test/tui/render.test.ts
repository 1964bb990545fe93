import { stripVTControlCharacters as bare } from "node:util";
import { visibleWidth } from "@earendil-works/pi-tui";
import fc from "fast-check";
import { expect, test } from "vitest";
import { dialogView } from "../../src/tui/dialogs/dialog.ts";
import { createField } from "../../src/tui/input/field.ts";
import { resultLines } from "../../src/tui/render/calls.ts";
import { cardLines } from "../../src/tui/render/card.ts";
import { patchLines } from "../../src/tui/render/diff.ts";
import { createProse } from "../../src/tui/render/markdown.ts";
import { toneLines } from "../../src/tui/render/notice.ts";
import { createStream } from "../../src/tui/render/stream.ts";
import { createPainter } from "../../src/tui/terminal/painter.ts";

const { prose, loadHighlighter } = createProse();
const numbered = (line) => Array.from({ length: 12 }, (_, at) => line(at)).join("\n");
const BLOCKS = [
  "# Title",
  "Some **bold words that run on for long enough to wrap** and `code`, 그리고 한글.",
  numbered((at) => `- item ${at}`),
  "1. one\n\n   more of one\n\n2. two",
  `\`\`\`js\n${numbered((at) => (at % 4 === 3 ? "" : `const a${at} = 1;`))}\nend();\n\`\`\``,
  `| a | b |\n|---|---|\n${numbered((at) => `| ${"x".repeat(at + 1)} | y |`)}`,
  "> quoted\n> twice",
];
const words = (lines) => lines.map((line) => bare(line).trimEnd()).filter(Boolean);

test("a streamed reply prints the lines that the whole one has, each once, however it is cut up", () => {
  fc.assert(
    fc.property(fc.shuffledSubarray(BLOCKS, { minLength: 1 }), fc.integer({ min: 3, max: 60 }), (blocks, step) => {
      const text = blocks.join("\n\n");
      const stream = createStream(prose);
      const printed = [];
      for (let at = 0; at < text.length; at += step) {
        stream.add(text.slice(at, at + step));
        printed.push(...stream.advance(40).settled);
      }
      expect(words([...printed, ...stream.end(40)])).toEqual(words(prose(text, 40)));
    }),
    { numRuns: 40 },
  );
});

test("the live part of a long code block stays short", () => {
  const stream = createStream(prose);
  stream.add("```\n");
  for (let at = 0; at < 60; at++) {
    stream.add(`line ${at}\n`);
    expect(stream.advance(40).live.length).toBeLessThanOrEqual(6);
  }
});

test("code is coloured, and keeps every character", async () => {
  await loadHighlighter();
  const code = `if (a < b && c) return "&lt;'x'>"; // 끝`;
  const [, line] = prose(`\`\`\`ts\n${code}\n\`\`\``, 80);
  expect(bare(line)).toBe(`  ${code}`);
  expect(line).toContain("\x1b[35mreturn");
});

test("at every width from 1 to 200, nothing throws and no live line is too wide", () => {
  const text = `한글 ${"한글".normalize("NFD")} 👩‍👩‍👧 🇰🇷 wide`;
  const field = createField(
    () => {},
    () => {},
  );
  field.set(text);
  const result = {
    name: "Bash",
    display: { output: "end" },
    input: { command: text },
    title: text,
    stage: "run",
    content: [{ type: "text", text }],
  };
  for (let columns = 1; columns <= 200; columns++) {
    const lines = [
      ...prose(`- ${text}`, columns),
      ...field.render(columns, "›", "").draft,
      ...resultLines(result, columns, false),
      ...cardLines({ verdict: "blocked", reason: text, checks: [], changed_files: [text] }, columns),
      ...dialogView({}, { title: text, options: [{ label: text }] }, () => {}).render(columns, 999),
    ];
    const frame = createPainter(true).paint([], lines, { columns, rows: 999 });
    expect(
      Math.max(
        ...bare(frame)
          .split(/[\r\n]/)
          .map(visibleWidth),
      ),
    ).toBeLessThanOrEqual(columns);
  }
});

test("whatever a line holds, only text and styles are printed", () => {
  const piece = fc.constantFrom("\x1b", "[", "]", "2J", "0;", "31m", "\x07", "\x9b", "\r", "\b", "P", "\\", "c", "a");
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
      const frame = createPainter(true).paint([`<${pieces.join("")}>`], [], { columns: 80, rows: 24 });
      const line = frame.slice(frame.indexOf("<"), frame.lastIndexOf("\r\n"));
      expect(line.replace(/\p{Cc}\[[\d;:]*m/gu, "")).not.toMatch(/\p{Cc}/u);
    }),
    { numRuns: 500 },
  );
});

test("bold text is bold where a Korean particle follows its punctuation, and code keeps its stars", () => {
  const [line] = prose('**`sum`**은 **"중요"**합니다. 값**(1)**과 (**둘**), **셋**. `f(x)**제곱`', 80);
  expect(bare(line)).toBe('  sum은 "중요"합니다. 값(1)과 (둘), 셋. f(x)**제곱');
  expect(line).toContain('\x1b[1m"중요"\x1b[22m');
});

test("a command's indented line wraps under its indentation", () => {
  const lines = toneLines("Total\n  one two three four", "plain", 16);
  expect(words(lines)).toEqual(["  Total", "    one two", "    three four"]);
});

test("the card shows a flaky check, and new tests that prove nothing", () => {
  const checks = [{ command: "npm test", exit_code: 0, duration_ms: 100, flaky: true }];
  const new_tests = [{ files: ["a.test.js"], on_old_code: "passes" }];
  const card = words(cardLines({ verdict: "verified", checks, changed_files: ["a.js"], new_tests }, 80)).join("\n");
  expect(card).toMatch(/check .*flaky[\s\S]*note .*a\.test\.js pass on the old code/);
});

test("a diff has each line's number, and a removed line that looks like a header stays a line", () => {
  const patch = "diff --git a/a.sql b/a.sql\n--- a/a.sql\n+++ b/a.sql\n@@ -9,2 +9,2 @@\n keep\n--- old\n+-- new\n";
  expect(words(patchLines(patch, 40))).toEqual(["a.sql  +1 -1", " 9   keep", "10 - -- old", "10 + -- new"]);
});

test("the card leads with failing tests, and shows changed assertions, what shows the work, and untested hunks", () => {
  const card = (more) => words(cardLines({ changed_files: ["a.js"], checks: [], ...more }, 80)).join("\n");
  const failures = [
    { name: "adds", message: "1 != 2\x1b[2J", failing_before: false },
    { name: "old", failing_before: true },
  ];
  const checks = [{ command: "npm test", exit_code: 1, duration_ms: 1, output: "last lines", failures }];
  expect(card({ verdict: "failed", checks })).toMatch(/failed.*\n.*adds, newly red\n.*1 != 2.*\n.*Red already: old/);
  expect(card({ verdict: "failed", checks })).not.toContain("last lines");
  const changed_assertions = [{ file: "a.test.js", line: 3, before: "is(5)", after: "is(6)" }];
  expect(card({ verdict: "tests_changed", changed_assertions })).toMatch(/a\.test\.js:3\n.*- is\(5\)\n.*\+ is\(6\)/);
  const evidence = { shown_by: [{ name: "adds" }], untested: [{ file: "a.js", lines: [2, 4] }] };
  expect(card({ verdict: "verified", ...evidence })).toMatch(/shown +by adds.*No test notices .*a\.js:2-4/s);
});
