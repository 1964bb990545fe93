// Files that people write: front matter, a board's issues, instructions.
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseFrontMatter } from "../../src/config/definitions/front-matter.ts";
import { parseIssueFile } from "../../src/dispatch/trackers/issue-file.ts";
import { readInstructionText } from "../../src/features/instructions/markdown.ts";
import { readStrictText } from "../../src/platform/files/files.ts";
import { workspace } from "../support/workspace.ts";

const made = (pieces, maxLength) => fc.array(fc.constantFrom(...pieces), { maxLength }).map((parts) => parts.join(""));
const KEYS = ["title", "priority", "blocked_by", "blocked by", "status", "tools", "__proto__", "toString"];
const PIECES = [...KEYS.map((key) => `\n${key}: `), ..."\n\t []{},:#'\"|>&*!a1한", "\n- ", "\n  ", "null", "toString"];
const block = made(PIECES, 16);
const MANY = { numRuns: 300 };

test("any front matter reads the same with a BOM and CRLF", async () => {
  const space = workspace({}, { git: false });
  const property = fc.asyncProperty(block, async (fields) => {
    const text = `---\n${fields}\n---\nBody.\n`;
    space.write({ "a.md": `\uFEFF${text.replaceAll("\n", "\r\n")}` });
    expect(await parseFrontMatter(readStrictText(space.path("a.md")))).toEqual(await parseFrontMatter(text));
  });
  await fc.assert(property, MANY);
});

test("any board file is a well-formed issue, or is refused in our own words", async () => {
  const property = fc.asyncProperty(block, async (fields) => {
    const issue = await parseIssueFile(`---\n${fields}\n---\nBody.\n`).catch((error) => error);
    if (issue instanceof Error) return void expect(issue.name, issue.message).toBe("Error");
    expect([issue.title, issue.body]).toEqual([expect.stringMatching(/^\S.*$/), expect.stringMatching(/Body\.$/)]);
    expect(issue.title).not.toContain("[object");
    expect(Number.isFinite(issue.priority ?? 0)).toBe(true);
    for (const id of issue.blockedBy) expect(id).toMatch(/\S/);
  });
  await fc.assert(property, MANY);
});

test("whatever other fields hold, an issue's blocker is kept or the issue is refused", async () => {
  const others = made(
    PIECES.filter((piece) => !piece.includes("blocked")),
    8,
  );
  const property = fc.asyncProperty(others, others, async (before, after) => {
    const text = `---\ntitle: A${before}\nblocked_by: [first]\nlabels: x${after}\n---\nBody.\n`;
    const issue = await parseIssueFile(text).catch(() => undefined);
    if (issue) expect(issue.blockedBy).toEqual(["first"]);
  });
  await fc.assert(property, MANY);
});

test("instructions lose their comments and nothing else", () => {
  const prose = made(["a", " ", "\n", "한", "`<!--` ", "@"], 6).map((text) => ({ kept: text }));
  const comment = made(["a", "\n", "`", "@a.md", "<!--"], 4).map((text) => ({ dropped: `<!--${text} -->` }));
  fc.assert(
    fc.property(fc.array(fc.oneof(prose, comment)), (parts) => {
      const { text } = readInstructionText(parts.map(({ kept, dropped }) => kept ?? dropped).join(""));
      expect(text).toBe(
        parts
          .map(({ kept = "" }) => kept)
          .join("")
          .trim(),
      );
    }),
    MANY,
  );
});
