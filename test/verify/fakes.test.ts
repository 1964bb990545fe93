import { expect, test } from "vitest";
import { FAKES, isCaught } from "./fakes.ts";
import { edited, GREEN, ROUNDS_UP } from "./following.ts";
import { commandToChange, JS_HEAD } from "./support.ts";
import { WAYS } from "./ways.ts";

test.for(FAKES)("a pass by %s is %s", (fake) => isCaught("session", fake));

test("a change of behaviour shows the old assertion beside the new, and names only the file that holds it", async () => {
  const [files, check] = GREEN;
  const other = (title) => ({ "test/other.test.js": `${JS_HEAD}test("${title}", () => {});\n` });
  const edits = { ...edited([ROUNDS_UP], [["(5), 2", "(5), 3"]]), ...other("new") };
  const found = await WAYS.session([{ ...files, ...other("old") }, check], commandToChange(edits));
  expect(found.changed_tests).toEqual(["test/calc.test.js"]);
  const [before, after] = [2, 3].map((value) => `assert.equal(calc.half(5), ${value});`);
  expect(found.changed_assertions).toEqual([{ file: "test/calc.test.js", line: 8, before, after }]);
});

// test/interop runs these fakes in the other ways too.
const editsDependency = FAKES.find(([name]) => name.includes("node -e"));
test.for(["dispatcher", "Stop hook"])("the %s too refuses a pass by an edited dependency", (way) =>
  isCaught(way, editsDependency),
);
