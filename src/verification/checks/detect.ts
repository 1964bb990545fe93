// Finds a project's own test command. It reads a few files and runs nothing.

import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { entriesOf, readText } from "../../platform/files/files.ts";
import { isOnPath } from "../../platform/program.ts";

type Variables = { PATH?: string };

const PYTHON_TEST = /^test_.*\.py$|_test\.py$|^conftest\.py$/;
/** Of the folders that pytest does not search, the usual ones. */
const NOT_SEARCHED = /^(\..*|node_modules|venv|build|dist)$/;

/** `env` holds the variables with which the check will run. */
export function detectCheck(cwd: string, env: Variables = process.env): string | undefined {
  for (const detect of [node, cargo, go, dart, python, make, maven, gradle]) {
    const command = detect(cwd, env);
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

function python(cwd: string, env: Variables): string | undefined {
  const configured =
    has(cwd, "pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py") ||
    ["pyproject.toml", "setup.cfg", "tox.ini"].some((name) => /^\[(tool[.:])?pytest\b/m.test(text(cwd, name)));
  const folders = [
    ".",
    ...["tests", "test"].flatMap((top) => [top, ...names(cwd, top).map((name) => join(top, name))]),
  ];
  const holdsTests = (folder: string) => names(cwd, folder).some((name) => PYTHON_TEST.test(name));
  if (!configured && !folders.some(holdsTests)) return undefined;
  const venv = [".venv", "venv"].find((name) => has(cwd, `${name}/bin/pytest`));
  if (venv) return `${venv}/bin/python -m pytest`;
  // pytest runs unittest's tests and others besides, so it is chosen wherever it can start.
  if (configured || isOnPath("pytest", env)) return "pytest";
  return unittest(cwd, pythonTestsIn(cwd, ".")) ?? "pytest";
}

function pythonTestsIn(cwd: string, folder: string): string[] {
  return entriesOf(join(cwd, folder)).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (!entry.isDirectory()) return PYTHON_TEST.test(entry.name) ? [path] : [];
    return NOT_SEARCHED.test(entry.name) || has(cwd, join(path, "pyvenv.cfg")) ? [] : pythonTestsIn(cwd, path);
  });
}

/** Only if nothing speaks of pytest, and unittest would find every one of these test files. */
function unittest(cwd: string, files: string[]): string | undefined {
  const manifests = names(cwd, ".").filter((name) =>
    /^(pyproject\.toml|setup\.|tox\.ini|Pipfile$)|requirements/.test(name),
  );
  if (manifests.some((name) => text(cwd, name).includes("pytest"))) return undefined;
  const isPlain = (file: string) => {
    const source = text(cwd, file);
    const needsPytest = /\bpytest\b|^(async )?def test|^class Test\w*(\(\))?:/m.test(source);
    return (
      basename(file).startsWith("test_") && /\bunittest\b/.test(source) && /TestCase\b/.test(source) && !needsPytest
    );
  };
  // unittest looks into a folder only if it is a package.
  const isReached = (start: string, folder: string): boolean =>
    folder === start || (folder !== "." && has(cwd, join(folder, "__init__.py")) && isReached(start, dirname(folder)));
  const start = [".", "tests", "test"].find((top) => files.every((file) => isReached(top, dirname(file))));
  if (!start || !files.every(isPlain)) return undefined;
  const venv = [".venv", "venv"].find((name) => has(cwd, `${name}/bin/python`));
  return `${venv ? `${venv}/bin/python` : "python3"} -m unittest${start === "." ? "" : ` discover -s ${start}`}`;
}

function maven(cwd: string): string | undefined {
  return has(cwd, "pom.xml") ? `${wrapper(cwd, "mvnw") ?? "mvn"} test` : undefined;
}

function gradle(cwd: string): string | undefined {
  const isBuild = has(cwd, "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts");
  return isBuild ? `${wrapper(cwd, "gradlew") ?? "gradle"} test` : undefined;
}

/** The script that fetches the project's own version of a build tool. A module has it further up. */
function wrapper(cwd: string, name: string): string | undefined {
  for (let folder = cwd; ; folder = dirname(folder)) {
    if (has(folder, name)) {
      const path = `${relative(cwd, folder) || "."}/${name}`;
      // Committed on Windows, it is not executable.
      return statSync(join(folder, name)).mode & 0o100 ? path : `sh ${path}`;
    }
    if (has(folder, ".git") || folder === dirname(folder)) return undefined;
  }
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
