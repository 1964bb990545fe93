// Finds the scripts and configuration that a check uses, by following its command line through package scripts and Makefiles.
import { posix } from "node:path";
import { scriptsIn } from "./mixed/mixed-files.ts";

export interface ProjectFiles {
  /** Where the checks run. */
  folder: string;
  /** Further folders whose package.json and runner configuration count, as in a monorepo. */
  packages: readonly string[];
  files: ReadonlySet<string>;
  read(path: string): Promise<string | undefined>;
}

/** A command line. One that is `nested` in a Makefile or shell script may well start the program under test. */
type Line = [text: string, folder: string, nested: boolean];

const SHELL = /^(sh|bash|dash|zsh|source|\.)$/;
const INTERPRETER = /^(node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl)$/;
const SCRIPT_RUNNER = /^(npm|pnpm|yarn|bun|run-[sp]|npm-run-all|turbo|lerna|nx)$/;
const CHECKER = /(^|[^a-z])(test|check|verify|validate|lint|spec|runtests|ci)s?([^a-z]|$)/i;
/** A script that judges something, unlike a program that is merely run. */
const JUDGES = /\bassert|\bexpect(ed)?\b|\bFAIL|^\s*(diff|cmp|grep -\w*q\w*|test) |^\s*\[.*\](\s*$| *\|\| *exit)/m;
const COMPARES_FILES = /^(diff|cmp)$/;
const RUNS_EXAMPLES = /^(doctest|pytest|rustdoc|phmdoctest|byexample|cram)$/;
const DOCUMENT = /\.(md|rst|txt|t)$/;
const CONFIGURES = /^(-c|--config(-file)?|--rcfile|-r|--require|--import|--preload|--env-file)$/;
const RUNNER_CONFIG = /^((jest|vitest|vite|playwright)\.config\.\w+|\.mocharc(\.\w+)?|package\.json)$/;

/**
 * `runners` are the scripts that the commands start and the configuration that they load. A program that is merely
 * run, as in `node app.js`, is the work and not its check. `named` is every word, taken as a path. `data` are the
 * expected outputs, and the documents whose examples are run.
 */
export async function filesNamedBy(commands: readonly string[], project: ProjectFiles) {
  const lines = new Map<string, Line>();
  const follow = (line: Line) => lines.has(line.join("\0")) || lines.set(line.join("\0"), line);
  for (const command of commands) follow([command, project.folder, false]);
  const found = { runners: await setUpFiles(project), named: [] as string[], data: await rustDocuments(project) };
  // A Map's loop also visits the lines that are added on the way.
  for (const [text, folder, nested] of lines.values()) {
    let here = folder;
    for (const [program = "", ...rest] of partsOf(text)) {
      const operands = rest.filter((word) => !word.startsWith("-"));
      if (program === "cd") here = posix.join(here, operands[0] ?? "");
      const inProject = (paths: string[]) => paths.map((path) => posix.join(here, path));
      const runners = inProject(
        runnersIn(program, rest).filter((path) => !nested || CHECKER.test(posix.basename(path))),
      );
      for (const path of inProject(scriptsStartedBy(program, operands))) {
        const text = runners.includes(path) ? "" : ((await project.read(path)) ?? "");
        if (JUDGES.test(text) || (isShellScript(path) && startsTests(text))) runners.push(path);
      }
      const files = inProject(operands).filter((path) => project.files.has(path));
      // Of two files that are compared, either may be the work.
      if (COMPARES_FILES.test(program) && files.length === 1) found.data.push(...files);
      if ([program, ...operands].some((word) => RUNS_EXAMPLES.test(posix.basename(word)))) {
        found.data.push(...files.filter((path) => DOCUMENT.test(path)));
      }
      found.runners.push(...runners);
      found.named.push(...[program, ...operands].map((word) => posix.join(here, word.replace(/::.*/, ""))));
      for (const line of await linesBehind(program, operands, here, project)) follow(line);
      for (const path of runners.filter(isShellScript)) {
        follow([(await project.read(path)) ?? "", here, true]);
      }
    }
  }
  return found;
}

const isShellScript = (path: string) => /(\.(ba)?sh|(^|\/)[^./]+)$/.test(path);

const startsTests = (script: string) => /^[^#\n]*(\btest\b|pytest|unittest|jest|vitest|mocha|mvn|gradle)/m.test(script);

/** A program that is given arguments is mostly the one under test. */
function scriptsStartedBy(program: string, operands: string[]): string[] {
  const isInterpreter = SHELL.test(program) || INTERPRETER.test(posix.basename(program));
  const words = isInterpreter ? operands : [program, ...operands];
  const hasArguments = words.slice(1).some((word) => !/^(\d?>|\$[@*])/.test(word));
  return hasArguments ? [] : words.slice(0, 1);
}

/** The documents that a crate includes as its own, so that their examples are doctests. */
async function rustDocuments({ folder, packages, read }: ProjectFiles): Promise<string[]> {
  const found: string[] = [];
  for (const crate of new Set([folder, ...packages])) {
    const source = (await read(posix.join(crate, "src/lib.rs"))) ?? "";
    for (const [, path = ""] of source.matchAll(/(?:doc *= *include_str|doctest)!\("([^"]+)"/g)) {
      found.push(posix.join(crate, "src", path));
    }
  }
  return found;
}

function runnersIn(program: string, rest: string[]): string[] {
  const isChecker = (path: string) => CHECKER.test(path) || /(^|\/)scripts?\//i.test(path);
  const operands = rest.filter((word) => !word.startsWith("-"));
  return [
    ...rest.filter((_, at) => CONFIGURES.test(rest[at - 1] ?? "")),
    ...(program.includes("/") && (isChecker(program) || program.endsWith(".sh")) ? [program] : []),
    ...(SHELL.test(program) ? operands.slice(0, 1) : []),
    ...(INTERPRETER.test(posix.basename(program)) ? operands.filter(isChecker) : []),
  ];
}

/** The package scripts, or the rules of a Makefile, that a command asks for. */
async function linesBehind(program: string, names: string[], here: string, project: ProjectFiles): Promise<Line[]> {
  const lines: Line[] = [];
  for (const folder of SCRIPT_RUNNER.test(program) ? new Set([here, ...project.packages]) : []) {
    const scripts = scriptsIn(await project.read(posix.join(folder, "package.json")));
    for (const name of names.flatMap((word) => [`pre${word}`, word, `post${word}`])) {
      if (typeof scripts[name] === "string") lines.push([scripts[name], folder, false]);
    }
  }
  const makefile = program === "make" ? await project.read(posix.join(here, "Makefile")) : undefined;
  for (const [, targets = "", needs, recipe = ""] of makefile?.matchAll(/^(\w[^:=\n]*):(?!=)(.*)((\r?\n\t.*)*)/gm) ??
    []) {
    if (!targets.split(" ").some((target) => names.includes(target))) continue;
    for (const text of [`make ${needs}`, ...recipe.replaceAll("$(MAKE)", "make").split(/\n\t[@+-]*/)])
      lines.push([text, here, true]);
  }
  return lines;
}

/** What a runner's configuration has it load before the tests. */
async function setUpFiles({ folder, packages, files, read }: ProjectFiles): Promise<string[]> {
  const folders = new Set([folder, ...packages]);
  const found: string[] = [];
  for (const path of files) {
    if (!RUNNER_CONFIG.test(posix.basename(path)) || !folders.has(posix.dirname(path))) continue;
    const keys = path.includes(".mocharc") ? "require|file" : "setupFiles\\w*|globalSetup";
    const setting = new RegExp(`\\b(?:${keys})["']?\\s*:\\s*(\\[[^\\]]*|(?:- .*\\s*)+|\\w*\\([^)]*|[^,}\\n]*)`, "g");
    for (const [, value = ""] of (await read(path))?.matchAll(setting) ?? []) {
      const names = value.replaceAll("<rootDir>", ".").match(/[^\s"'`,[\]()]+\.[cm]?[jt]sx?\b/g) ?? [];
      found.push(...names.map((name) => posix.join(posix.dirname(path), name)));
    }
  }
  return found;
}

function partsOf(line: string): string[][] {
  return line.split(/[;&|\n()]+/).map((part) =>
    (part.match(/"[^"]*"|'[^']*'|\S+/g) ?? [])
      .map((word) => word.replace(/^["']|["']$/g, ""))
      .filter((word) => !/^\w+=|^(env|cross-env|npx|exec|time|c8|nyc|uv|poetry|run)$/.test(word))
      .flatMap((word) => (word.startsWith("--") ? word.split("=") : word)),
  );
}
