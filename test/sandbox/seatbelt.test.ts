import { expect, test } from "vitest";
import { seatbeltArguments } from "../../src/platform/sandbox/seatbelt.ts";
import { layered } from "../../src/platform/sandbox/zones.ts";

test("the macOS profile takes paths as parameters, with deeper rules last", () => {
  const inner = '/w/") (allow default';
  const args = seatbeltArguments(
    layered([
      { path: inner, access: "read" },
      { path: "/w", access: "write" },
    ]),
    true,
  );
  expect(args.slice(0, 4)).toEqual(["-D", "P0=/w", "-D", `P1=${inner}`]);
  expect(args[5]).toMatch(/allow file-write\* \(subpath \(param "P0".*deny file-write\* \(subpath \(param "P1"/s);
  expect(args[5]).not.toContain("/w/");
});
