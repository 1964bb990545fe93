// Files of which only a part defines a test or a check.
import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as toml from "smol-toml";
import { isJvmBuild, withOriginalBuild } from "./jvm-builds.ts";
import { withDocstringsOf } from "./python-doctests.ts";
import { withDoctestsOf, withTestsOf } from "./rust-tests.ts";

type Table = Record<string, unknown>;

interface Manifest {
  parse(text: string): Table;
  print(table: Table, like: string): string;
  /** The keys that define checks, as dotted paths. */
  keys: string[];
  /** A list of what is checked, which may grow but not shrink. */
  members?: string[];
}

const TOML = { parse: (text: string) => toml.parse(text, { integersAsBigInt: true }), print: printToml };
const MANIFESTS: Record<string, Manifest> = {
  "package.json": {
    parse: (text) => JSON.parse(text || "{}"),
    // A check may be a formatter, so the indentation is kept.
    print: (table, like) => `${JSON.stringify(table, null, /^[ \t]+/m.exec(like)?.[0] ?? 2)}\n`,
    keys: "scripts config workspaces wireit jest mocha ava tap c8 nyc babel eslintConfig eslintIgnore".split(" "),
  },
  "pyproject.toml": {
    ...TOML,
    keys: "pytest coverage tox mypy pyright ruff poe pdm.scripts hatch.envs".split(" ").map((key) => `tool.${key}`),
  },
  "Cargo.toml": {
    ...TOML,
    members: ["workspace", "members"],
    keys: [
      "test",
      "lints",
      "package.autotests",
      "profile.test",
      "workspace.default-members",
      "workspace.exclude",
    ].concat(["test", "doctest", "harness"].map((key) => `lib.${key}`)),
  },
};

export const isManifest = (path: string): boolean => Object.hasOwn(MANIFESTS, basename(path)) || isJvmBuild(path);
export const isMixed = (path: string): boolean => isManifest(path) || path.endsWith(".rs");

/** `current` with the checking parts of `original`, except the keys that match `exempt`. Unchanged if no part differs. */
export function withOriginalParts(path: string, original: string, current: string, exempt?: RegExp): string {
  if (isJvmBuild(path)) return exempt ? current : withOriginalBuild(path, original, current);
  if (path.endsWith(".py")) return withDocstringsOf(original, current);
  const manifest = isManifest(path) && MANIFESTS[basename(path)];
  if (!manifest) return withDoctestsOf(original, withTestsOf(original, current));
  const [before, after] = [original, current].map((text) => tableIn(manifest, text));
  if (!before || !after) return original;
  const keyPaths = manifest.keys.filter((key) => !exempt?.test(key)).map((key) => key.split("."));
  const differing = keyPaths.filter((keyPath) => !isDeepStrictEqual(valueAt(before, keyPath), valueAt(after, keyPath)));
  for (const keyPath of differing) put(after, keyPath, valueAt(before, keyPath));
  const restoredMembers = manifest.members !== undefined && restoreMembers(before, after, manifest.members);
  return differing.length > 0 || restoredMembers ? manifest.print(after, current) : current;
}

/** Returns whether any were missing. */
function restoreMembers(before: Table, after: Table, keyPath: string[]): boolean {
  const [old = [], current = []] = [before, after].map((table) => [valueAt(table, keyPath) ?? []].flat());
  const missing = old.filter((member) => !current.includes(member));
  if (missing.length > 0) put(after, keyPath, [...current, ...missing]);
  return missing.length > 0;
}

export function scriptsIn(packageJson = ""): Table {
  const scripts = MANIFESTS["package.json"] && tableIn(MANIFESTS["package.json"], packageJson)?.scripts;
  return isTable(scripts) ? scripts : {};
}

function printToml(table: Table): string {
  return toml.stringify(table, { numbersAsFloat: true });
}

function tableIn(manifest: Manifest, text: string): Table | undefined {
  try {
    const table = manifest.parse(text.replace(/^\uFEFF/, ""));
    return isTable(table) ? table : undefined;
  } catch {
    return undefined;
  }
}

const isTable = (value: unknown): value is Table => typeof value === "object" && value !== null;

function valueAt(table: Table, keyPath: string[]): unknown {
  return keyPath.reduce<unknown>((value, key) => (isTable(value) ? value[key] : undefined), table);
}

function put(table: Table, [key = "", ...rest]: string[], value: unknown): void {
  if (rest.length > 0) {
    const inner = isTable(table[key]) ? table[key] : {};
    put(inner, rest, value);
    table[key] = inner;
  } else if (value === undefined) delete table[key];
  else table[key] = value;
}
