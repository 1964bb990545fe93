import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const read = (name) => readFileSync(new URL(`../../dist/bin/${name}`, import.meta.url), "utf8");

// One other character makes V8 store the whole source at two bytes a character. The bundler escapes those in strings,
// but not those in regular expressions.
test("the script with which the CLI starts is all ASCII", () => {
  const [name] = /cli-start-\w+\.js/.exec(read("cli.cjs"));
  expect(read(name).match(/\P{ASCII}.{0,40}/gu)).toBeNull();
});
