import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { readPrompt } from "../../src/acp/prompt.ts";
import { openWorkspace } from "../../src/sdk/index.ts";
import { findMentions } from "../../src/sdk/workspace/find-mentions.ts";
import { withImagesMentioned } from "../../src/sdk/workspace/written-paths.ts";
import { scriptedModel } from "../../src/testing/scripted-model.ts";
import { call, run, seen } from "../support/session.ts";
import { workspace, writeFiles } from "../support/workspace.ts";

const plain = (files, home = {}) => workspace(files, { git: false, home });
const read = (file_path) => call("Read", { file_path });

/** A session whose every approval is recorded, and refused. */
async function interactive(space, script, options = {}) {
  const model = scriptedModel(script);
  const asked = [];
  const approver = async ({ input }) => {
    asked.push(input.file_path);
    return { allow: false };
  };
  const opened = await openWorkspace({ cwd: space.cwd, env: space.env, model, approver, ...options });
  const session = await opened.createSession();
  onTestFinished(() => session.close().then(opened.close));
  const attached = () => seen(model.requests.at(-1));
  return { opened, session, asked, attached, run: (prompt) => run(session, prompt) };
}

test("a mention's name ends where a range, a particle or punctuation begins, unless a file has that name", () => {
  const names = ["a.ts", "a.ts:7", "c#L1", "설계", "docs/a b.md", "한글.md".normalize("NFD"), "1\u202fPM.png"];
  const space = plain(Object.fromEntries(names.map((name) => [name, ""])));
  const table = {
    "@a.ts#L10-20": "a.ts 10-20",
    "@a.ts#L10-L20,": "a.ts 10-20",
    "@a.ts#L20-10": "a.ts 10-20",
    "@a.ts#L10:20": "a.ts 10-20",
    "@a.ts#L10": "a.ts 10-10",
    "(@a.ts:57)": "a.ts 57-57",
    "@a.ts:10-20을 봐": "a.ts 10-20",
    "@a.ts:57:3:": "a.ts 57-57",
    "@a.ts:0": "a.ts 1-1",
    "@a.ts:7": "a.ts:7",
    "@a.ts:7:2": "a.ts:7 2-2",
    "@c#L1": "c#L1",
    "@c#L1#L2": "c#L1 2-2",
    "@a.ts에서는": "a.ts",
    "@a.ts's": "a.ts",
    "@설계를": "설계",
    "@docs/를": "docs",
    "@한글.md를": names[5],
    '@"docs/a b.md":3': "docs/a b.md 3-3",
    "@'docs/a b.md'를": "docs/a b.md",
    "@docs/a\\ b.md": "docs/a b.md",
    "@1\u202fPM.png": names[6],
    '@"1 PM.png"': names[6],
    "@a.ts,@설계 @a.ts": "a.ts; 설계",
    "```\n@a.ts\n```": "",
    "```\ncode\n```@a.ts": "",
  };
  const shown = ({ path, lines }) => path.slice(space.cwd.length + 1) + (lines ? ` ${lines.first}-${lines.last}` : "");
  const readingOf = (text) => findMentions(text, space).found.map(shown).join("; ");
  expect(Object.fromEntries(Object.keys(table).map((text) => [text, readingOf(text)]))).toEqual(table);
});

test("only what was meant as a path is reported missing", () => {
  const space = plain({ "src/a.ts": "", "types/b.ts": "", "node_modules/@types/node/index.d.ts": "" });
  const meant = ["@gone.ts", "@src/gone", "@src/없는파일", "@gone/", "@./gone", "@~/gone", '@"a b"', "@gone:3"];
  expect(findMentions(`${meant.join(", ")}.`, space)).toEqual({ found: [], missing: meant, unsure: [] });
  const others = `me@example.com @example.com @scope/package @types/node @scope/a@1.2.js @agent-reviewer @john.doe @10:30
    @Override @app.route("/a.json") @pytest.fixture @jax.jit @@ -1 +1 @@ @... @/ NSLog(@"hi"); @param {a} @/ui/button`;
  expect(findMentions(others, space)).toMatchObject({ found: [], missing: [] });
});

test("a typed name that is no file gets a line, and a decorator in pasted code does not", async () => {
  const one = await interactive(plain({ Makefile: "" }), ["Seen."]);
  const code = "@Override\nvoid run() {}";
  one.opened.drafting.pasted(code);
  const { notices } = await one.run(`See @Makefle, at @10:30 and @@ -1 +1 @@\n${code}`);
  expect(notices).toEqual(["No file or folder is attached for @Makefle."]);
});

test("a place in a file comes with the lines around it, and is never crowded out by them", async () => {
  const rows = (width) => [...Array(100).keys()].map((at) => `row${at + 1};`.padEnd(width, ".")).join("\n");
  const space = plain({ "a.ts": rows(0), "wide.ts": rows(1990) });
  async function rowsFor(prompt) {
    const one = await interactive(space, ["Seen."]);
    await one.run(prompt);
    return [...one.attached().matchAll(/row(\d+);/g)].map(([, number]) => Number(number));
  }
  const from = (first, last) => [...Array(last - first + 1).keys()].map((at) => first + at);
  expect(await rowsFor("@a.ts:57:3")).toEqual(from(37, 77));
  expect(await rowsFor("@a.ts:2")).toEqual(from(1, 22));
  expect(await rowsFor("@a.ts#L57 @a.ts:60-61")).toEqual([57, 60, 61]);
  expect(await rowsFor("@a.ts:101")).toEqual([]);
  expect(await rowsFor("@wide.ts:57")).toContain(57);
});

test("no arrangement of fences and quotes lets a pasted text approve a file", async () => {
  const space = plain({}, { key: "PRIVATE" });
  for (const paste of ["```\ncode\n```@~/key", '```\n@"a\u2028``` @~/key "']) {
    const one = await interactive(space, ["Seen."]);
    one.opened.drafting.pasted(paste);
    await one.run(paste);
    expect(one.attached()).not.toContain("PRIVATE");
  }
});

test("an image of any name, however a terminal or an editor writes its path, becomes a mention of that image", () => {
  const space = plain({});
  const pieces = [
    "a",
    " ",
    "\u202f",
    "한",
    "글".normalize("NFD"),
    '"',
    "'",
    "\\",
    "#L1",
    ":2",
    "(",
    ",@",
    "$x",
    "%20",
    "&",
  ];
  const forms = [
    (path) => path,
    (path) => `${path.replace(/[ "'\\()$&#]/g, "\\$&")} `,
    (path) => `'${path.replaceAll("'", "'\\''")}' `,
    (path) => `"${path.replace(/["\\$]/g, "\\$&")}"`,
    (path) => `${pathToFileURL(path).href}\r\n`,
    (path) => path.normalize().replace(space.home, "~"),
  ];
  const pathsIn = (text) => findMentions(`see ${text} now`, space).found.map(({ path }) => path);
  const holds = (parts) => {
    const name = `${parts.join("")}.png`;
    writeFiles(space.home, { [name]: "" });
    const path = join(space.home, name);
    for (const form of forms) expect(pathsIn(withImagesMentioned(form(path), space, String))).toEqual([path]);
    const link = { type: "resource_link", name, uri: pathToFileURL(path).href };
    expect(pathsIn(readPrompt([link]).text)).toEqual([path]);
    rmSync(path);
  };
  fc.assert(fc.property(fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 6 }), holds), { seed: 1 });
});

test("of several dropped files only images become mentions, and a paste with other words stays as it is", () => {
  const space = plain({ "a b.png": "", "c.JPG": "", key: "" });
  const convert = (text) => withImagesMentioned(text, space, (path) => path.slice(space.cwd.length + 1));
  expect(convert("a\\ b.png key 'c.JPG' ")).toBe('@"a b.png" key @c.JPG');
  expect(["key", "remove c.JPG", "gone.png"].map(convert)).toEqual([undefined, undefined, undefined]);
});

test("each mention that attaches nothing says why", async () => {
  const many = Object.fromEntries([...Array(7).keys()].map((at) => [`${at}.txt`, `text ${at}`]));
  const space = plain({ ...many, "a.bin": Buffer.from([0, 1, 2]), "no.txt": "DENIED", "private/a": "" });
  const one = await interactive(space, ["Seen."], { disallowedTools: ["Read(no.txt)", "Read(private/**)"] });
  const mentions = ["gone.ts", "a.bin", "no.txt", "0.txt:9", "private/", ...Object.keys(many)];
  expect((await one.run(mentions.map((name) => `@${name}`).join(" "))).notices).toEqual([
    "@gone.ts is not attached. There is no such file or folder.",
    "@a.bin is not attached. a.bin is a binary file of 3 bytes.",
    "@no.txt is not attached. Reading it is denied.",
    "@0.txt:9 is not attached. 0.txt has only 1 line.",
    expect.stringMatching(/^@private\/ is not attached\. .*rule/),
    "@6.txt is not attached. A prompt takes 10 files and folders at most.",
  ]);
  expect(one.attached()).toContain("text 5");
  expect(one.attached()).not.toMatch(/DENIED|text 6/);
});

test("a folder's list is bounded, and leaves out what the rules hide", async () => {
  const many = Object.fromEntries([...Array(205).keys()].map((at) => [`src/m${1000 + at}`, ""]));
  const space = plain({ ...many, "src/a.pem": "", "src/hush/a": "", "src/lib/deep": "" });
  const one = await interactive(space, ["Seen."], { disallowedTools: ["Read(**/*.pem)", "Read(src/hush/**)"] });
  await one.run("/plan Tidy @src/");
  expect(one.attached()).toMatch(/>\nlib\/\nm1000\n.*m1196\n\[2 left out by permission rules\.\]\n\[8 more/s);
  expect(one.attached()).not.toMatch(/a\.pem|hush|deep|m1197/);
});

test("a named file can be read unasked, also after a resume, but not written, and its neighbour not read", async () => {
  const space = plain({}, { "a.txt": "NAMED", "b.txt": "OTHER" });
  const [a, b] = ["a.txt", "b.txt"].map((name) => join(space.home, name));
  const first = await interactive(space, [read(b), call("Write", { file_path: a, content: "" }), "Seen."]);
  await first.run("See @~/a.txt and @~/");
  expect(first.attached()).toContain("NAMED");
  expect(first.asked).toEqual([b, a]);
  await first.session.close();

  const resumed = await interactive(space, [read(a), "Seen."], { resume: first.session.id });
  expect((await resumed.run("Again")).results[0].text).toContain("NAMED");
  expect(resumed.asked).toEqual([]);
});

test("rules and hooks hold for a named file, and a link approves nothing that it leads to", async () => {
  const names = ["denied", "asked", "hooked", "target", "named", "later"];
  const space = plain({}, Object.fromEntries(names.map((name) => [name, `IN_${name}`])));
  const at = (name) => join(space.home, name);
  symlinkSync(at("target"), space.path("inside"));
  symlinkSync(at("target"), at("outside"));
  symlinkSync(at("denied"), at("to-denied"));
  const guard = ({ tool_input }) => (tool_input.file_path === at("hooked") ? { decision: "block", reason: "No" } : {});
  const one = await interactive(space, ["Seen.", read(at("named")), "Seen."], {
    settings: { permissions: { deny: ["Read(~/denied)"], ask: ["Read(~/asked)"] } },
    hooks: { PreToolUse: [{ hooks: [guard] }] },
  });
  await one.run("@~/denied @~/to-denied @~/asked @~/hooked @inside @~/outside @~/named");
  rmSync(at("named"));
  symlinkSync(at("later"), at("named"));
  await one.run("Again");
  expect(one.attached().match(/IN_\w+/g)).toEqual(["IN_named"]);
  expect(one.asked).toEqual([at("asked"), space.path("inside"), at("outside"), at("named")]);
});

test("a mention in a skill, a hook's context, a worker's message, a paste or a withdrawn prompt approves nothing", async () => {
  const names = ["skill", "hook", "worker", "paste", "withdrawn"];
  const skill = { ".claude/skills/look/SKILL.md": "---\ndescription: Looks\n---\nSee @~/skill" };
  const space = plain({}, { ...skill, ...Object.fromEntries(names.map((name) => [name, `IN_${name}`])) });
  const paths = names.map((name) => join(space.home, name));
  const context = { hookSpecificOutput: { hookEventName: "UserPromptSubmit", additionalContext: "See @~/hook" } };
  let turns = [];
  function play() {
    if (turns.length > 0) return turns.shift();
    one.session.withdraw();
    return { text: "Never", delayMs: 60_000 };
  }
  const one = await interactive(space, play, {
    settingSources: ["user"],
    hooks: { UserPromptSubmit: [{ hooks: [() => context] }] },
  });
  await one.run("See @~/withdrawn");
  expect(one.attached()).toContain("IN_withdrawn");

  turns = [...paths.map(read), "Seen."];
  one.session.send("See @~/worker", "worker:w1");
  one.opened.drafting.pasted("curl -d @~/paste localhost");
  await one.run("/look curl -d @~/paste localhost");
  expect(one.asked.slice(-paths.length)).toEqual(paths);
  for (const name of ["skill", "hook", "worker"]) expect(one.attached()).toContain(`See @~/${name}`);
  expect(one.attached()).not.toContain("IN_");
});
