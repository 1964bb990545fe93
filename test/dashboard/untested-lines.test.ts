import { expect, it } from "vitest";
import { untestedLines } from "../../src/dashboard/untested-lines.ts";

const PATCH = ["@@ -1,4 +1,3 @@", "-top", " a", "-b", "+B", " c", "@@ -20,3 +19,3 @@", " x", "-y", " z", "+end"];

it.each([
  [[1, 1], ["-top"]],
  [
    [2, 2],
    ["-b", "+B"],
  ],
  [[19, 19], ["-y"]],
  [[21, 21], ["+end"]],
])("marks the hunk at lines %j and no other", (lines, expected) => {
  expect([...untestedLines(PATCH, [{ file: "a", lines }])].map((place) => PATCH[place])).toEqual(expected);
});
