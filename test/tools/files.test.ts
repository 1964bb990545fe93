import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { applyPatch } from "diff";
import fc from "fast-check";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { applySplices, replace } from "../../src/tools/files/replace.ts";
import { workspace } from "../support/workspace.ts";
import { bench } from "./bench.ts";

async function setUp(files, options?) {
  const space = workspace(files, { git: false });
  const tools = await bench(space, options);
  const read = (file_path, more?) => tools.use("Read", { file_path, ...more });
  const edit = (file_path, old_string, new_string, replace_all?) =>
    tools.use("Edit", { file_path, old_string, new_string, replace_all });
  return { space, ...tools, read, edit };
}
const KOREAN = "// 이 파일은 사용자의 정보를 데이터베이스에서 읽어 오는 기능을 가지고 있습니다\n";

test.each([
  ["mixed line ends", (t) => Buffer.from(`${t.replaceAll("\n", "\r\n")}lf\n`), "one\ntwo\n"],
  ["a BOM", (t) => Buffer.from(`\uFEFF${t}`), "one\ntwo\n"],
  ["UTF-16LE", (t) => iconv.encode(`\uFEFF${t}`, "utf16le"), "one\ntwo\n한"],
  ["UTF-16BE", (t) => iconv.encode(`\uFEFF${t}`, "utf16be"), "one\ntwo\n한"],
  ["Windows-1252", (t) => iconv.encode(t, "cp1252"), "one\ntwo\ncafé", "cp1252"],
  ["EUC-KR", (t) => iconv.encode(t, "euc-kr"), `one\ntwo\n${KOREAN}`, "euc-kr"],
])("a file with %s reads cleanly, and an edit keeps its other bytes", async (_, save, text, encoding = undefined) => {
  const { space, read, edit } = await setUp({ f: save(text) });
  expect((await read("f", { encoding })).data.file.content).toContain(text);
  await edit("f", "one\ntwo", "1\n2\n3");
  expect(fs.readFileSync(space.path("f"))).toEqual(save(text.replace("one\ntwo", "1\n2\n3")));
});

test("a replacement touches nothing outside its match", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "\n", "\r\n", "$&") });
  fc.assert(
    fc.property(text, text, (before, after) => {
      const old = `${before}<\r\n>${after}`;
      const { splices } = replace(old, { old_string: "<\n>", new_string: "$&\n$$", replace_all: false }, String);
      expect(applySplices(old, splices)).toBe(`${before}$&\r\n$$${after}`);
    }),
  );
});

test("an edit of a file with CRLF is that of the same file with LF", () => {
  const text = (minLength) => fc.string({ unit: fc.constantFrom("a", "b", "\n"), minLength, maxLength: 6 });
  const crlf = (lines) => lines.replaceAll("\n", "\r\n");
  const property = fc.property(text(0), text(1), text(0), (around, old_string, new_string) => {
    fc.pre(old_string !== new_string);
    const old = `${around}${old_string}${around}\n`;
    const { splices } = replace(crlf(old), { old_string, new_string, replace_all: true }, String);
    expect(applySplices(crlf(old), splices)).toBe(crlf(old.replaceAll(old_string, new_string)));
  });
  fc.assert(property, { seed: 16, numRuns: 500 });
});

test("Write keeps the line end of each line that stays, and gives new lines the usual one", async () => {
  const { space, read, use } = await setUp({ f: "a\r\nb\nc\r\nd\r\n" });
  await read("f");
  await use("Write", { file_path: "f", content: "new\na\nb\nd\n" });
  expect(space.read("f")).toBe("new\r\na\r\nb\nd\r\n");
});

test("dollar patterns stay literal, and the approver's diff equals the disk", async () => {
  const asked = [];
  const approver = (question) => ({ allow: asked.push(question) > 0 });
  const { space, edit } = await setUp({ f: "x\nx\n" }, { permissionMode: "default", approver });
  expect((await edit("f", "x", "y")).text).toContain("occurs 2 times (lines 1, 2)");
  await edit("f", "x", "$& $$ $'", true);
  expect(space.read("f")).toBe("$& $$ $'\n$& $$ $'\n");
  expect(applyPatch("x\nx\n", asked[0].preview)).toBe(space.read("f"));
});

test("a miss by indentation shows the real lines", async () => {
  const { edit } = await setUp({ f: "if\n\tgo\n" });
  expect((await edit("f", "if\n  go", "no")).text).toMatch(/Only indentation.*1→if\n2→\tgo/s);
});

test("links and modes survive", async () => {
  const { space, edit, read, use } = await setUp({ script: "#!one", secret: "one" });
  fs.chmodSync(space.path("secret"), 0o600);
  fs.symlinkSync("script", space.path("soft"));
  fs.linkSync(space.path("secret"), space.path("hard"));
  await edit("soft", "one", "two");
  await read("hard");
  await use("Write", { file_path: "hard", content: "2" });
  expect([space.read("script"), space.read("secret"), fs.readlinkSync(space.path("soft"))]).toEqual([
    "#!two",
    "2",
    "script",
  ]);
  expect(["script", "secret"].map((name) => fs.statSync(space.path(name)).mode & 0o777)).toEqual([0o755, 0o600]);
});

test("a link is judged by its target", async () => {
  const { space, edit } = await setUp({ secret: "one" }, { disallowedTools: ["Edit(secret)"] });
  fs.symlinkSync("secret", space.path("soft"));
  expect((await edit("soft", "one", "two")).stage).toBe("rules");
});

test("an unread file is not overwritten, and a stale one is refused even after a resume", async () => {
  const { space, use, read, run, session } = await setUp({ f: "one" });
  expect((await use("Write", { file_path: "f", content: "" })).text).toContain("Read it first");
  await read("f");
  await run();
  await session.close();
  space.write({ f: "one!" });
  const resumed = await bench(space, { resume: true });
  const refused = await resumed.use("Edit", { file_path: "f", old_string: "one", new_string: "1" });
  expect(refused.text).toContain("has changed since you read it");
});

test("a composed name reaches a decomposed file and makes no twin", async () => {
  const stored = "한글.txt".normalize("NFD");
  const { space, use, read } = await setUp({ [stored]: "one" });
  expect((await use("Glob", { pattern: "한*.txt" })).text).toBe(stored);
  await read("한글.txt");
  await use("Write", { file_path: "한글.txt", content: "two" });
  expect([fs.readdirSync(space.cwd), space.read(stored)]).toEqual([[stored], "two"]);
});

test("pipes, devices and link cycles are plain errors", async () => {
  const { space, read, edit } = await setUp({});
  execFileSync("mkfifo", [space.path("pipe")]);
  fs.symlinkSync("loop", space.path("loop"));
  expect((await read("pipe")).text).toContain("not a regular file");
  expect((await read("/dev/zero")).text).toContain("not a regular file");
  expect((await edit("loop", "a", "b")).text).toContain("cycle");
});

test("huge lines and files come in bounded, well-formed pages", async () => {
  const { read } = await setUp({ line: `a${"😀".repeat(1_300_000)}`, big: "0123456789\n".repeat(1_600_000) });
  expect((await read("line")).text).toMatch(/^1→a(😀){999}… \[line has 2600001 characters\]/u);
  expect((await read("big", { offset: 9, limit: 1 })).text).toBe("9→0123456789\n[Lines 9-9. Go on with offset 10.]");
});

test("an image is shown unless it is too large for a provider", async () => {
  const png = (width) =>
    Buffer.from(`89504e470d0a1a0a0000000d49484452${width.toString(16).padStart(8, "0")}000000010806000000`, "hex");
  const { read } = await setUp({ small: png(10), wide: png(8001) });
  expect((await read("small")).content[0].source.media_type).toBe("image/png");
  expect((await read("wide")).text).toContain("is 8001x1");
});
