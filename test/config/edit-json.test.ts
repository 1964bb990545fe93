import { lstatSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { editJson } from "../../src/config/edit-json.ts";
import { readJson } from "../../src/config/json.ts";
import { workspace } from "../support/workspace.ts";

test("an edit changes one value, and keeps every comment, the BOM and the line ends", async () => {
  const space = workspace({}, { git: false });
  const layout = fc.record({
    names: fc.subarray(["a", "b", "c"]),
    target: fc.constantFrom("a", "b", "c"),
    eol: fc.constantFrom("\n", "\r\n"),
    bom: fc.constantFrom("", "\ufeff"),
    trailingComma: fc.boolean(),
  });
  const property = fc.asyncProperty(layout, async ({ names, target, eol, bom, trailingComma }) => {
    const entries = names.flatMap((name, at) => {
      const comma = trailingComma || at < names.length - 1 ? "," : "";
      return [`\t\t// 위 ${name}`, `\t\t"${name}": 1 /* in, ${name} */${comma} // after ${name}`];
    });
    const text = bom + ["{", '\t"other": [1],', '\t"servers": { // head', ...entries, "\t}", "} // end", ""].join(eol);
    space.write({ "a.json": text });
    const value = names.includes(target) ? undefined : { command: "x" };
    await editJson(space.path("a.json"), ["servers", target], value);

    const servers = { ...Object.fromEntries(names.map((name) => [name, 1])), [target]: value };
    expect(await readJson(space.path("a.json"), [])).toEqual({ other: [1], servers });
    const edited = space.read("a.json");
    for (const comment of text.match(/\/\/.*|\/\*.*?\*\//g)) expect(edited).toContain(comment);
    expect(edited.startsWith(`${bom}{`)).toBe(true);
    expect(new Set(edited.match(/\r?\n/g))).toEqual(new Set([eol]));
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test.each([
  ['{"servers": {', "Not valid JSON"],
  ["[]", "one JSON object"],
  ['{"servers": [1]}', "is no object"],
  ['{"servers": {}, "servers": {"b": 1}}', "given twice"],
])("%s is refused, and stays as it is", async (text, cause) => {
  const space = workspace({ "a.json": text }, { git: false });
  await expect(editJson(space.path("a.json"), ["servers", "a"], 1)).rejects.toThrow(cause);
  expect(space.read("a.json")).toBe(text);
});

test("a link stays a link, and a file of only a comment keeps it", async () => {
  const space = workspace({ "real.json": "// mine" }, { git: false });
  symlinkSync("real.json", space.path("link.json"));
  await editJson(space.path("link.json"), ["servers", "a"], 1);
  expect(lstatSync(space.path("link.json")).isSymbolicLink()).toBe(true);
  expect(space.read("real.json")).toContain("// mine");
  expect(await readJson(space.path("real.json"), [])).toEqual({ servers: { a: 1 } });
});
