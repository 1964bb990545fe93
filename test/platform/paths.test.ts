import { relative } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { isInside } from "../../src/platform/files/files.ts";

test("a path is inside a folder exactly when the way to it does not go up, however both are spelled", () => {
  const part = fc.constantFrom("a", "ab", "..a", "한", ".", "..", "");
  const path = fc
    .tuple(fc.constantFrom("/", "/", ""), fc.array(part, { maxLength: 4 }))
    .map(([start, parts]) => start + parts.join("/"));
  fc.assert(
    fc.property(path, path, (folder, file) => {
      expect(isInside(folder, file)).toBe(relative(folder, file).split("/")[0] !== "..");
    }),
    { seed: 1, numRuns: 3000 },
  );
});
