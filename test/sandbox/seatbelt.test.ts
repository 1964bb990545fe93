import { expect, test } from "vitest";
import { seatbeltArguments } from "../../src/platform/sandbox/backend/seatbelt.ts";
import { byPrecedence } from "../../src/platform/sandbox/policy/access-rules.ts";
import { temporaryFolders } from "../../src/platform/sandbox/policy/writable-folders.ts";

test("the macOS profile takes paths as parameters, with deeper rules last", () => {
  const inner = '/w/") (allow default';
  const args = seatbeltArguments(
    byPrecedence([
      { path: inner, access: "read" },
      { path: "/w", access: "write" },
    ]),
    true,
  );
  expect(args.slice(0, 4)).toEqual(["-D", "P0=/w", "-D", `P1=${inner}`]);
  expect(args.at(-2)).toMatch(/allow file-write\* \(subpath \(param "P0".*deny file-write\* \(subpath \(param "P1"/s);
  expect(args.at(-2)).not.toContain("/w/");
});

test("the macOS profile forbids renaming the writable folders above a guarded path", () => {
  const rules = [
    { path: "/w", access: "write" },
    { path: "/w/.git/hooks", access: "read" },
    { path: "/w/src", access: "write" },
    { path: "/home/.ssh", access: "none" },
  ];
  const args = seatbeltArguments(byPrecedence(rules), true);
  const profile = args.at(-2);
  const parameters = Object.fromEntries(args.filter((arg) => /^P\d+=/.test(arg)).map((arg) => arg.split("=")));
  const denials = [...profile.matchAll(/\(deny file-write-unlink \(literal \(param "(P\d+)"\)\)\)/g)];
  expect(denials.map((match) => parameters[match[1]]).sort()).toEqual(["/w", "/w/.git"]);
  expect(denials[0].index).toBeGreaterThan(profile.lastIndexOf("(allow file-write*"));
});

test.each([true, false])("with network %s, the service that checks certificates is open or closed alike", (network) => {
  expect(seatbeltArguments([], network).at(-2).includes("com.apple.SecurityServer")).toBe(!network);
});

test("the cache folder beside the temporary folder of macOS is writable, and no other folder's neighbour is", () => {
  expect(temporaryFolders({ TMPDIR: "/var/folders/ab/cd_ef/T/" })).toContain("/var/folders/ab/cd_ef/C");
  expect(temporaryFolders({ TMPDIR: "/home/me/T" })).toEqual(["/tmp", "/var/tmp", "/home/me/T"]);
});
