import fc from "fast-check";
import { expect, test } from "vitest";
import { findReport, withReport } from "../../../src/dispatch/trackers/markdown/description.ts";

const END = "<!-- gaffer:end 0123456789abcdef draft:7 -->";
const BEGIN = "<!-- gaffer:report -->";
const awkward = fc.constantFrom("", BEGIN, END, `${BEGIN}\n${END}`, "```", "<!--", "한글 $& $1");

/** Each takes the description's lines, a place among them, and a new line. */
const EDITS = {
  write: (lines, at, line) => lines.toSpliced(at, 0, line),
  saveFromBrowser: (lines) => lines.map((line) => line.replace(/\r?$/, "\r")),
  rotate: (lines, at) => [...lines.slice(at), ...lines.slice(0, at)],
  deleteLine: (lines, at) => lines.toSpliced(at, 1),
  deleteAll: () => [],
};
const step = fc.record({
  edits: fc.array(fc.tuple(fc.constantFrom(...Object.keys(EDITS)), fc.nat(), awkward), { maxLength: 4 }),
  quoted: awkward,
});

test("whatever people do to a description, an update keeps their lines in order and shows the new report", () => {
  const theirs = (body) => body.match(/person-\d+\r?/g) ?? [];
  fc.assert(
    fc.property(fc.array(step, { maxLength: 6 }), (steps) => {
      let body = "";
      let written = 0;
      for (const [round, { edits, quoted }] of steps.entries()) {
        for (const [name, place, extra] of edits) {
          const lines = body.split("\n");
          body = EDITS[name](lines, place % (lines.length + 1), `person-${written++}\n${extra}`).join("\n");
        }
        const report = `Report ${round}\n\`\`\`\`text\n${quoted}\n\`\`\`\``;
        const updated = withReport(body, report, "ready:0");
        expect(theirs(updated)).toEqual(theirs(body));
        expect(findReport(updated)).toMatchObject({ note: "ready:0" });
        expect(findReport(updated).text.replaceAll("\u200b", "").trim()).toBe(report);
        expect(withReport(updated, report, "ready:0")).toBe(updated);
        body = updated;
      }
    }),
    { numRuns: 200 },
  );
});

test("a report that no one touched is replaced, and one that a person wrote in is kept below the new one", () => {
  const first = withReport("", "First", "");
  expect(withReport(first.replaceAll("\n", "\r\n"), "Second", "")).toBe(withReport("", "Second", ""));
  expect(withReport(first.replace("First", "First, I think"), "Second", "")).toMatch(
    /Second\n.*\s+---\s+_From an earlier version.*\s+First, I think/,
  );
});

test("a copy of the block in a code block is a quotation", () => {
  const first = withReport("", "First", "");
  const quotation = `\`\`\`\n${first}\n\`\`\`\n`;
  expect(withReport(quotation + first, "Second", "")).toBe(quotation + withReport("", "Second", ""));
});
