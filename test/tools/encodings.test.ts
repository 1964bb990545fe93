import { readFileSync } from "node:fs";
import fc from "fast-check";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { codecNamed, decode, splicedBytes } from "../../src/tools/files/encoding.ts";
import { applySplices, replace, replaceWhole } from "../../src/tools/files/replace.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { bench } from "./bench.ts";

const hex = (digits) => Buffer.from(digits, "hex");

/** Characters of each encoding, and byte sequences that an encoder would spell otherwise. */
const ALPHABETS = {
  "euc-kr": ["체크성공한글", []],
  cp949: ["똠방각하뷁", []],
  gbk: ["中文检查€", ["a2e3"]],
  gb18030: ["中😀😁€", []],
  shift_jis: ["表示ソ能ｱ≒", ["8790", "ed40", "fa5b"]],
  big5: ["功許蓋𠀡", ["a2cc"]],
  latin1: ["éÿ\x81\xa0", []],
  "windows-1252": ["é€“", []],
  "utf-8": ["한😀😁\uFFFD", []],
  "utf-16be": ["한😀😁", []],
};

test.each(Object.keys(ALPHABETS))("in %s, a change leaves every other byte as it was", async (name) => {
  const [letters, oddSpellings] = ALPHABETS[name];
  const encode = (text) => iconv.encode(text, name);
  const codec = await codecNamed(name);
  const characters = [...letters, "a", " ", "\\"];
  const unit = fc.constantFrom(...[...characters, "\n"].map(encode), ...oddSpellings.map(hex));
  const around = fc.array(unit, { maxLength: 12 }).map((units) => Buffer.concat(units));
  const word = fc.string({ unit: fc.constantFrom(...characters), maxLength: 4 });
  const property = fc.property(around, around, word, word, (start, end, oldWord, newWord) => {
    fc.pre(oldWord !== newWord);
    const fileWith = (middle) => Buffer.concat([start, encode(`\n<${middle}>\n`), end]);
    const file = decode(fileWith(oldWord), codec);
    const request = { old_string: `<${oldWord}>`, new_string: `<${newWord}>`, replace_all: false };
    const edited = file.text.replace(request.old_string, request.new_string);
    expect(file.isValid).toBe(true);
    for (const splices of [replace(file.text, request, String).splices, replaceWhole(file.text, edited)]) {
      expect(splicedBytes(file, splices, applySplices(file.text, splices))).toEqual(fileWith(newWord));
    }
  });
  fc.assert(property, { seed: 14, numRuns: 150 });
});

async function setUp(files) {
  const space = workspace(files, { git: false });
  const { use } = await bench(space);
  const text = async (name, input) => (await use(name, { file_path: "f", ...input })).text;
  return { space, text, bytes: () => readFileSync(space.path("f")) };
}

test("a file that is not valid in its encoding reads with a remark, and is not changed", async () => {
  const { space, text, bytes } = await setUp({});
  const cases = [
    [iconv.encode("a 성공", "euc-kr"), undefined],
    [iconv.encode("a 成功了", "gbk"), undefined],
    [iconv.encode("a café", "latin1"), undefined],
    [Buffer.concat([Buffer.from("\uFEFFa 한글"), hex("ff")]), "latin1"],
    [hex("fffe610062"), undefined],
    [hex("6120b0"), "euc-kr"],
  ];
  for (const [content, encoding] of cases) {
    space.write({ f: content });
    expect(await text("Read", { encoding })).toMatch(/^1→a.*\n\[This file is not valid .*(its encoding|Bash)/);
    expect(await text("Edit", { old_string: "a", new_string: "b", encoding })).toContain("was not changed");
    expect(await text("Write", { content: "b", encoding })).toContain("was not changed");
    expect(bytes()).toEqual(content);
  }
});

test("a backslash that is half of a Shift-JIS character is not replaced", async () => {
  const { text, bytes } = await setUp({ f: iconv.encode("表示 a\\b", "shift_jis") });
  await text("Edit", { old_string: "\\", new_string: "/", replace_all: true, encoding: "Shift-JIS" });
  expect(bytes()).toEqual(iconv.encode("表示 a/b", "shift_jis"));
});

test("a character that the encoding cannot hold is refused, and so is a name that is no encoding", async () => {
  const content = iconv.encode("one café", "latin1");
  const { text, bytes } = await setUp({ f: content });
  await text("Read", { encoding: "Latin-1" });
  expect(await text("Edit", { old_string: "one", new_string: "한" })).toContain('cannot hold "한"');
  expect(await text("Write", { content: "é😀" })).toContain('cannot hold "😀"');
  for (const encoding of ["klingon", "base64", "constructor", "-"]) {
    expect(await text("Write", { content: "", encoding })).toContain("is not supported");
  }
  expect(bytes()).toEqual(content);
});

test("a remembered encoding is not applied to a file that has been converted to UTF-8", async () => {
  const { space, text } = await setUp({ f: iconv.encode("café", "latin1") });
  await text("Read", { encoding: "latin1" });
  space.write({ f: "café" });
  expect(await text("Read")).toContain("is now valid UTF-8");
  await text("Read", { encoding: "utf-8" });
  await text("Edit", { old_string: "caf", new_string: "ét" });
  expect(space.read("f")).toBe("été");
});

test("a new file, UTF-16 without a BOM, and a file too large to load take an encoding too", async () => {
  const big = Buffer.concat([iconv.encode("한글\n", "euc-kr"), Buffer.alloc(17 * 2 ** 20, "a\n")]);
  const { text, bytes } = await setUp({ big });
  await text("Write", { content: "한 a", encoding: "utf-16le" });
  await text("Edit", { old_string: "a", new_string: "b" });
  expect(bytes()).toEqual(Buffer.from("한 b", "utf16le"));
  expect(await text("Read", { file_path: "big", limit: 1 })).toContain("not valid utf-8");
  await text("Read", { file_path: "big", limit: 1, encoding: "euc-kr" });
  expect(await text("Read", { file_path: "big", limit: 1 })).toMatch(/^1→한글\n/);
});

test("the CLI remembers a short EUC-KR file's encoding across a resume", async () => {
  // These two syllables are valid UTF-8 as well, so nothing but the name of the encoding can tell.
  const space = workspace({ "a.c": iconv.encode("// 체크\r\n", "euc-kr") }, { git: false });
  const server = await mock([
    call("Read", { file_path: "a.c", encoding: "EUC-KR" }),
    "Read",
    call("Edit", { file_path: "a.c", old_string: "체크", new_string: "체크 성공" }),
    call("Write", { file_path: "a.c", content: "// 체크 성공\n// 끝\n" }),
    "Done",
  ]);
  await gaffer(space, ["-p", "Look"], { env: server.env });
  await gaffer(space, ["-p", "Change", "--continue", "--permission-mode", "acceptEdits"], { env: server.env });
  expect(seen(server.requests[1])).toContain("1→// 체크");
  expect(readFileSync(space.path("a.c"))).toEqual(iconv.encode("// 체크 성공\r\n// 끝\r\n", "euc-kr"));
});
