// Finds a project's own test command. It reads a few files and runs nothing.

import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { readText } from "../../platform/files/files.ts";

export function detectCheck(cwd: string): string | undefined {
  for (const detect of [node, cargo, go, dart, pytest, make]) {
    const command = detect(cwd);
    if (command) return command;
  }
  return undefined;
}

function node(cwd: string): string | undefined {
  const manifest = manifestIn(cwd);
  const script = manifest?.scripts?.test;
  if (typeof script !== "string" || !script.trim() || script.includes("no test specified")) return undefined;
  // In a monorepo, the lock file and the choice of manager are further up.
  for (let folder = cwd; ; folder = dirname(folder)) {
    const declared = /^(npm|pnpm|yarn)@/.exec(String(manifestIn(folder)?.packageManager))?.[1];
    if (declared) return `${declared} test`;
    if (has(folder, "pnpm-lock.yaml")) return "pnpm test";
    if (has(folder, "yarn.lock")) return "yarn test";
    if (has(folder, "package-lock.json", ".git") || folder === dirname(folder)) return "npm test";
  }
}

const cargo = (cwd: string) => (has(cwd, "Cargo.toml") ? "cargo test" : undefined);
const go = (cwd: string) => (has(cwd, "go.mod") ? "go test ./..." : undefined);

function dart(cwd: string): string | undefined {
  const pubspec = text(cwd, "pubspec.yaml");
  if (!pubspec || !has(cwd, "test")) return undefined;
  const tool = /^\s+sdk:\s*["']?flutter\b/m.test(pubspec) ? "flutter" : "dart";
  return `${has(cwd, ".fvmrc", ".fvm/fvm_config.json") ? "fvm " : ""}${tool} test`;
}

function pytest(cwd: string): string | undefined {
  const configured =
    has(cwd, "pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py") ||
    ["pyproject.toml", "setup.cfg", "tox.ini"].some((name) => /^\[(tool[.:])?pytest\b/m.test(text(cwd, name)));
  const isTest = (name: string) => /^test_.*\.py$|_test\.py$|^conftest\.py$/.test(name);
  const folders = [
    ".",
    ...["tests", "test"].flatMap((top) => [top, ...names(cwd, top).map((name) => join(top, name))]),
  ];
  if (!configured && !folders.some((folder) => names(cwd, folder).some(isTest))) return undefined;
  const venv = [".venv", "venv"].find((name) => has(cwd, `${name}/bin/pytest`));
  return venv ? `${venv}/bin/python -m pytest` : "pytest";
}

function make(cwd: string): string | undefined {
  const makefile = text(cwd, "GNUmakefile") || text(cwd, "makefile") || text(cwd, "Makefile");
  const target = ["test", "check"].find((name) =>
    new RegExp(`^([\\w-]+ +)*${name}( +[\\w-]+)* *:(?!=)`, "m").test(makefile),
  );
  return target && `make ${target}`;
}

const has = (folder: string, ...files: string[]) => files.some((file) => existsSync(join(folder, file)));

// A file that cannot be read names no command; the verdict then says that no check is known.

const text = (folder: string, file: string) => orUndefined(() => readText(join(folder, file))) ?? "";
const names = (cwd: string, folder: string) =>
  (has(cwd, folder) && orUndefined(() => readdirSync(join(cwd, folder)))) || [];

function manifestIn(folder: string): { scripts?: { test?: unknown }; packageManager?: unknown } | undefined {
  return orUndefined(() => JSON.parse(text(folder, "package.json")));
}
