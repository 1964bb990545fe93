// Which files a check of the whole workspace leaves out. A server reports on any file that it is handed, even one
// that the project's own build never looks at.
import { basename, dirname, extname, join, relative } from "node:path";
import { parse as parseJson } from "jsonc-parser";
import picomatch from "picomatch";
import * as toml from "smol-toml";
import { orUndefined } from "../../core/errors.ts";
import { isFile, isInside, readStart, readText, withParents } from "../../platform/files/files.ts";
import { toolFolder } from "../../platform/files/tool-folders.ts";
import { fields, gitIn, joined } from "../../platform/git/git.ts";
import type { ToolDependencies } from "../dependencies.ts";
import type { Connection } from "./connection.ts";
import { askTsserver, isTsserver } from "./diagnostics.ts";

const HEADER_BYTES = 1000;
/** The marks that Go and most generators leave in a comment at the top. */
const GENERATED_MARK = /^\W*(?:\/\/|\/?\*|#).*(@generated\b|\bgenerated\b.*\bdo not (edit|modify)\b)/im;
const GENERATED_NAME = /\.min\.[cm]?js$|_pb2(_grpc)?\.pyi?$/;
const FIXTURES = /(^|\/)(_*fixtures?_*|testdata)\//;
/** What `go build ./...` skips. */
const SKIPPED_BY_GO = /(^|\/)([._]|(testdata|vendor)\/)/;
const TS_CONFIGS = ["tsconfig.json", "jsconfig.json"];

/** Those of `files` that a program wrote or installed. */
export async function generatedAmong(
  { processes, cwd }: ToolDependencies,
  files: readonly string[],
  signal: AbortSignal,
) {
  const input = joined(files.map((path) => relative(cwd, path)));
  const attributes = ["check-attr", "-z", "--stdin", "linguist-generated", "linguist-vendored"];
  // Outside git there are no attributes.
  const answer = fields(
    await gitIn(processes, cwd)
      .run(attributes, { input, signal })
      .catch(() => ""),
  );
  // Each three fields are a path, an attribute and its value.
  const marked = answer.filter((_, at) => at % 3 === 0 && /^(set|true)$/.test(answer[at + 2] ?? ""));
  const generated = new Set(marked.map((name) => join(cwd, name)));
  const isInToolFolder = inAnyFolder(cwd, (folder) => folder !== cwd && !!toolFolder(cwd, relative(cwd, folder)));
  const hasMark = (path: string) =>
    GENERATED_MARK.test(orUndefined(() => readStart(path, HEADER_BYTES).toString()) ?? "");
  for (const path of files) if (isInToolFolder(path) || GENERATED_NAME.test(path) || hasMark(path)) generated.add(path);
  return generated;
}

/** Returns the test of whether Python's or Go's configuration leaves a file out. It needs no server. */
export function excludedByConfig(cwd: string): (path: string) => boolean {
  const byPyright = excludedByPyright(cwd);
  return (path) => {
    const name = relative(cwd, path);
    return extname(name) === ".go" ? SKIPPED_BY_GO.test(name) : /\.pyi?$/.test(name) && byPyright(name);
  };
}

function excludedByPyright(cwd: string): (name: string) => boolean {
  // The server reports a configuration that cannot be read. Nothing is left out on its account.
  const config = orUndefined(() => {
    const json = readText(join(cwd, "pyrightconfig.json"));
    if (json !== undefined) return parseJson(json);
    const { pyright, basedpyright } = Object(toml.parse(readText(join(cwd, "pyproject.toml")) ?? "").tool);
    return pyright ?? basedpyright;
  });
  const { include, exclude, ignore } = Object(config);
  const [included, excluded, ignored] = [include, exclude, ignore].map((globs) => matcherOf(cwd, globs));
  return (name) => included?.(name) === false || excluded?.(name) === true || ignored?.(name) === true;
}

/** A glob that names a folder covers all in it. Undefined if there are no globs. */
function matcherOf(cwd: string, globs: unknown): ((name: string) => boolean) | undefined {
  if (!Array.isArray(globs) || globs.length === 0) return undefined;
  const names = globs
    .map((glob) => String(glob))
    .map((glob) => relative(cwd, glob.startsWith("/") ? glob : join(cwd, glob)));
  const matches = picomatch(
    names.flatMap((name) => (name ? [name.normalize(), `${name.normalize()}/**`] : ["**"])),
    { dot: true, nobracket: true },
  );
  return (name) => matches(name.normalize());
}

/**
 * Those of these open files that lie under a tsconfig.json or jsconfig.json and are no part of its project. tsserver
 * is asked, since only it knows what `extends`, `references` and imports bring in.
 */
export async function outsideTsProjects(
  cwd: string,
  connection: Connection,
  files: readonly string[],
  signal: AbortSignal,
) {
  const outside = new Set<string>();
  if (!isTsserver(connection)) return outside;
  const isGoverned = inAnyFolder(cwd, (folder) => TS_CONFIGS.some((name) => isFile(join(folder, name))));
  for (const file of files.filter(isGoverned)) {
    const info = await askTsserver<{ configFileName: string }>(connection, "projectInfo", file, signal);
    if (!info) continue;
    const hasProject = !/^inferredProject\d+\*$/.test(basename(info.configFileName));
    // A project among a test's fixtures is often wrong on purpose.
    if (!hasProject || FIXTURES.test(relative(cwd, info.configFileName))) outside.add(file);
  }
  return outside;
}

/** Returns the test of whether `holds` is true of any folder from a file's up to `cwd`. Each folder is tried once. */
function inAnyFolder(cwd: string, holds: (folder: string) => boolean): (path: string) => boolean {
  const known = new Map<string, boolean>();
  return (path) =>
    withParents(dirname(path))
      .filter((folder) => isInside(cwd, folder))
      .some((folder) => {
        if (!known.has(folder)) known.set(folder, holds(folder));
        return known.get(folder);
      });
}
