// Whatever a text holds, an editor's Markdown shows it as text.
import fc from "fast-check";
import { marked } from "marked";
import { expect, test } from "vitest";
import { titleOf } from "../../src/acp/calls.ts";
import { codeBlock, codeSpan, prose } from "../../src/acp/markdown.ts";

const pieces = ["`", "```", "~~~", "*", "_", "\\", "\n", "\r", " ", "# ", "- ", "1. ", "> ", "===", "|", "a", "한"];
const links = ["<img src=x>", "![a](b)", "[a]: b", "https://a.example", "www.a.example", "a@b.example", "&amp;"];
const texts = fc.array(fc.constantFrom(...pieces, ...links), { maxLength: 12 }).map((parts) => parts.join(""));

function kindsIn(markdown) {
  const kinds = new Set();
  marked.walkTokens(marked.lexer(markdown), ({ type }) => void kinds.add(type));
  return [...kinds].filter((kind) => !["paragraph", "text", "escape", "space", "br", "code"].includes(kind));
}

test("prose makes no markup", () => {
  fc.assert(
    fc.property(texts, (text) => void expect(kindsIn(prose(text))).toEqual([])),
    { numRuns: 1000 },
  );
});

test("nothing leaves a code block, a code span or a title", () => {
  fc.assert(
    fc.property(texts, (text) => {
      expect(marked.lexer(codeBlock(text)).map(({ type }) => type)).toEqual(["code"]);
      expect(kindsIn(`Read ${codeSpan(`${text}.`)}`)).toEqual(["codespan"]);
      expect(kindsIn(titleOf(text, ""))).toEqual([]);
    }),
    { numRuns: 300 },
  );
});
