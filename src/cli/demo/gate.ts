import { scriptedModel } from "../../testing/scripted-model.ts";
import { print } from "../output.ts";
import { narrate } from "./narrate.ts";
import { inSample } from "./sample.ts";

const FILES = {
  "package.json": `{ "name": "sample", "type": "module", "scripts": { "test": "node --test" } }\n`,
  "median.js": `export function median(numbers) {
  const sorted = [...numbers].sort();
  return sorted[Math.floor(sorted.length / 2)];
}
`,
  "median.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { median } from "./median.js";

test("the median of 10, 9 and 100 is 10", () => {
  assert.equal(median([10, 9, 100]), 10);
});
`,
};

const SCRIPT = [
  { calls: [{ name: "Read", input: { file_path: "median.js" } }] },
  "The code looks right to me. Done: all tests pass.",
  {
    text: "That claim was false. sort() compares numbers as text.",
    calls: [
      { name: "Edit", input: { file_path: "median.js", old_string: "sort()", new_string: "sort((a, b) => a - b)" } },
    ],
  },
  "median.js now sorts by value.",
];

/** A false claim, caught by the gate; then the fix. */
export function gateTour(model: string | undefined): Promise<number> {
  if (!model) print("The model here is a script that lies once. The tools, git and the tests are real.\n");
  return inSample(FILES, (sample) =>
    narrate("Fix the failing test", model ?? "scripted model", { ...sample, model: model ?? scriptedModel(SCRIPT) }),
  );
}
