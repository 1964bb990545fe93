import fc from "fast-check";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { parseFrontMatter } from "../../src/config/definitions/front-matter.ts";
import { markdown } from "./support.ts";

test.each([
  ["description: Use when: tests fail", { description: "Use when: tests fail" }],
  ['description: Hi\nuser: "go"\nmodel: opus', { description: 'Hi user: "go"', model: "opus" }],
  ["description: Hi\nContext: a bug\ncontext: fork", { description: "Hi Context: a bug", context: "fork" }],
  ["description: Say\\nthis: fix #12", { description: "Say\\nthis: fix #12" }],
  ['description: "Quoted"\nowner: me', { description: "Quoted", owner: "me" }],
  ["description: >-\n  One\n  two\n\n  three", { description: "One two\nthree" }],
  ["description: |\n  One\n    two", { description: "One\n  two\n" }],
  ["argument-hint: [a] [b]\nmodel: haiku", { "argument-hint": "[a] [b]", model: "haiku" }],
  ["argument-hint: [a]", { "argument-hint": "[a]" }],
  ["argument-hint: [file: path]", { "argument-hint": "[file: path]" }],
  ["name: 2024 # the year", { name: "2024" }],
  ["tools: []", { tools: [] }],
  ["tools: [Read, 'a, b'] # few", { tools: ["Read", "a, b"] }],
  ["tools:\n- Read\n# not Edit\n- Bash(git commit:*)", { tools: ["Read", "Bash(git commit:*)"] }],
  ["tools:\n  Read, Grep", { tools: "Read, Grep" }],
  ["paths: [src/**/*.{ts,tsx}, *.md]", { paths: ["src/**/*.{ts,tsx}", "*.md"] }],
  ["tools:\u00a0Bash(git\u00a0log)", { tools: "Bash(git log)" }],
  ["paths: **/*.ts", { paths: "**/*.ts" }],
  ["paths: !**/*.test.ts", { paths: "!**/*.test.ts" }],
  ["paths:\n  - **/*.ts\n  - src/*.js", { paths: ["**/*.ts", "src/*.js"] }],
  ['tools: "Read", "Grep"', { tools: ["Read", "Grep"] }],
  ["title: Fix #12 in #general # a remark", { title: "Fix #12 in #general" }],
  ["description: Hi\nowner: me", { description: "Hi", owner: "me" }],
  ["description: Use when: a\nstatus:draft", { description: "Use when: a", status: "draft" }],
  ["Disable model invocation: true", { "Disable model invocation": true }],
  ["tools: &t [Read, Grep]\ndisallowedTools: *t", { tools: ["Read", "Grep"], disallowedTools: ["Read", "Grep"] }],
  ["name: a: b\npaths: *.md\nx: &t [Read]\ntools: *t", { name: "a: b", paths: "*.md", x: ["Read"], tools: ["Read"] }],
  ['model: !!str 5\nmaxTurns: 0x10\nname: "\\xe9"', { model: "5", maxTurns: 16, name: "é" }],
  ['metadata:\n\tversion: "1"', { metadata: { version: "1" } }],
  ["name:tight\nbackground: True", { name: "tight", background: true }],
])("front matter %j reads as its author meant", async (text, data) => {
  expect(await parseFrontMatter(markdown(text))).toEqual({ data, body: "Body.\n", found: true, problems: [] });
});

test("nested hooks survive beside a hint that is not YAML", async () => {
  const hooks = { Stop: [{ hooks: [{ type: "command", command: "echo a: b" }] }] };
  const { data } = await parseFrontMatter(markdown(`argument-hint: [a] [b]\n${stringify({ hooks })}`));
  expect(data).toEqual({ "argument-hint": "[a] [b]", hooks });
});

test.each(["\n\n", "<!-- markdownlint-disable -->\n", "\n<!--\n---\nname: b\n---\n-->\n\n<!-- two -->\n"])(
  "front matter counts after %j",
  async (above) => {
    const text = markdown("name: a\nstatus: draft");
    expect(await parseFrontMatter(above + text)).toEqual(await parseFrontMatter(text));
  },
);

test("front matter counts below a heading, which stays, but an underlined section does not", async () => {
  const below = await parseFrontMatter(`# Title\n${markdown("status: draft")}`);
  expect(below).toMatchObject({ data: { status: "draft" }, body: "# Title\nBody.\n" });
  expect((await parseFrontMatter(`# Title\n${markdown("Note: this is prose")}`)).found).toBe(false);
});

test("a value that cannot be read is reported with its line, and the other keys stay", async () => {
  const { data, problems } = await parseFrontMatter(markdown("name: a\nhooks:\n  Stop: [\nmodel: opus"));
  expect(data).toMatchObject({ name: "a", model: "opus" });
  expect(problems).toEqual([expect.stringContaining('"hooks" on line 3 cannot be read')]);
});

test("front matter that is never closed is reported, and prose between rules is body", async () => {
  expect((await parseFrontMatter("---\nname: a\n")).problems[0]).toContain("never closed");
  expect(await parseFrontMatter("---\nJust prose.\n---\n")).toMatchObject({ found: false, problems: [] });
});

test("what the yaml library writes is read as the yaml library reads it", async () => {
  const unit = fc.constantFrom(..."ab 한:#'\"[],-*\\");
  const words = fc.string({ unit, minLength: 1, maxLength: 120 }).map((text) => `x${text}x`);
  const fields = fc.record({ description: words, model: words, tools: fc.array(words), background: fc.boolean() });
  await fc.assert(
    fc.asyncProperty(fields, async (data) => {
      const text = stringify(data);
      expect((await parseFrontMatter(`---\n${text}---\n`)).data).toEqual(parse(text));
    }),
    { numRuns: 300 },
  );
});

test("no front matter, however broken, throws or loses the body", async () => {
  const piece = fc.constantFrom(
    "name:",
    "hooks:",
    "description: ",
    "\n",
    "  ",
    "- ",
    "[",
    "{",
    '"',
    "|",
    "&a",
    "*a",
    "x",
  );
  await fc.assert(
    fc.asyncProperty(fc.array(piece, { maxLength: 30 }), async (pieces) => {
      expect((await parseFrontMatter(markdown(pieces.join("")))).body).toMatch(/Body\.\n$/);
    }),
    { numRuns: 300 },
  );
});
