// Diagnostics for the whole workspace: the files that the project's configuration covers, with new findings first.
import { parse } from "node:path";
import type * as lsp from "vscode-languageserver-protocol";
import { count, listOf } from "../../core/util/text.ts";
import { readText } from "../../platform/files/files.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { shown } from "../paths.ts";
import { changesSinceCommit } from "./changes.ts";
import type { Connection } from "./connection.ts";
import { type DiagnosticsByFile, diagnose, isTsserver } from "./diagnostics.ts";
import { MAX_SOURCE_BYTES, type Project, stampOf } from "./project.ts";
import { excludedByConfig, generatedAmong, outsideTsProjects } from "./scope.ts";

export const MAX_CHECKED_FILES = 1000;
/** Files that turn out to be outside the project do not count as checked, but opening them takes time too. */
const MAX_OPENED_FILES = 3 * MAX_CHECKED_FILES;
const MAX_NAMED_FILES = 5;

/** Gets one language's server ready to be asked about these files. */
type Open = (wanted: string[]) => Promise<{ connection: Connection; project: Project }>;

export async function startWorkspaceCheck(dependencies: ToolDependencies, signal: AbortSignal) {
  const { cwd } = dependencies;
  const changes = await changesSinceCommit(dependencies, signal);
  const isChanged = (path: string) => changes?.paths.has(path) === true;
  const changedFirst = (a: string, b: string) => Number(isChanged(b)) - Number(isChanged(a));
  const isExcluded = excludedByConfig(cwd);
  const byFile: DiagnosticsByFile = new Map();
  const fresh = new Set<lsp.Diagnostic>();
  const generated: string[] = [];
  const outside: string[] = [];

  async function checkLanguage(all: readonly string[], open: Open): Promise<void> {
    const isGenerated = await generatedAmong(dependencies, all, signal);
    const waiting: string[] = [];
    for (const path of all.toSorted(changedFirst)) {
      if (isGenerated.has(path)) generated.push(path);
      else if (isExcluded(path)) outside.push(path);
      else if (stampOf(path)) waiting.push(path);
      else byFile.set(path, undefined);
    }
    const checked: string[] = [];
    let server: Awaited<ReturnType<Open>> | undefined;
    for (let opened = 0; waiting.length > 0 && checked.length < MAX_CHECKED_FILES && opened < MAX_OPENED_FILES; ) {
      const batch = waiting.splice(0, MAX_CHECKED_FILES - checked.length);
      opened += batch.length;
      server = await open(batch);
      const foreign = await outsideTsProjects(cwd, server.connection, batch, signal);
      for (const path of batch) (foreign.has(path) ? outside : checked).push(path);
    }
    if (!server) return;
    const found = await diagnose(server.connection, checked, signal);
    for (const path of [...checked, ...waiting]) byFile.set(path, found.get(path));
    await markNew(found, server.connection, server.project);
  }

  /**
   * Shows the server the last commit's sources, and asks again. Only tsserver answers from what it was shown alone:
   * others may run a compiler on the disk, and a new error would then pass for an old one.
   */
  async function markNew(found: DiagnosticsByFile, connection: Connection, project: Project): Promise<void> {
    const faulty = [...found].flatMap(([path, diagnostics = []]) => (diagnostics.length > 0 ? [path] : []));
    const edited = [...(changes?.paths ?? [])].filter(project.handles);
    if (!changes || !isTsserver(connection) || faulty.length === 0) return;
    if (edited.length === 0 || edited.length > MAX_CHECKED_FILES) return;
    const deleted = edited.filter((path) => !stampOf(path));
    const earlierTexts = await changes.earlierTexts(edited);
    const earlier = await project.withTexts(connection, earlierTexts, () => diagnose(connection, faulty, signal));
    for (const path of faulty) {
      const before = earlier.get(path);
      if (!before) continue;
      const text = readText(path, MAX_SOURCE_BYTES) ?? "";
      const old = before.map(identityIn(earlierTexts.get(path) ?? text));
      const identity = identityIn(text);
      for (const diagnostic of found.get(path) ?? []) {
        const at = old.indexOf(identity(diagnostic));
        if (at < 0 || importsOneOf(deleted, diagnostic)) fresh.add(diagnostic);
        else old.splice(at, 1);
      }
    }
  }

  function notChecked(paths: readonly string[], what: string): string[] {
    const names = paths.map((path) => shown(cwd, path));
    return paths.length > 0 ? [`[Not checked: ${what}: ${listOf(names, MAX_NAMED_FILES)}]`] : [];
  }

  return {
    checkLanguage,
    result: () => ({
      byFile: new Map([...byFile].sort(([a], [b]) => changedFirst(a, b))),
      fresh,
      notes: [
        ...notChecked(outside, `${count(outside.length, "file")} outside the project's configuration`),
        ...notChecked(generated, count(generated.length, "generated or installed file")),
      ],
    }),
  };
}

/** tsserver cannot be shown a deleted file again, so an import that has lost its file is known by the file's name. */
function importsOneOf(deleted: readonly string[], { message }: lsp.Diagnostic): boolean {
  const [, specifier] = /^Cannot find module '(.+?)'/.exec(String(message)) ?? [];
  if (specifier === undefined) return false;
  const wanted = parse(specifier).base.replace(/\.[cm]?[jt]sx?$/, "");
  return deleted
    .map(parse)
    .some(({ dir, name }) => name === wanted || (name === "index" && parse(dir).base === wanted));
}

/** A diagnostic is known by its words and by its line's text, which stay the same when the line moves. */
function identityIn(text: string): (diagnostic: lsp.Diagnostic) => string {
  const lines = text.split(/\r\n?|\n/);
  return ({ range, code, message }) => JSON.stringify([code, message, lines[range.start.line]?.trim()]);
}
