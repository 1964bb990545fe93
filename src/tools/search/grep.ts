// Two passes: list the matching files and apply the permission rules, then read lines from the permitted ones.

import { relative } from "node:path";
import type { ToolOutput } from "../../core/tools/tool.ts";
import { spellings } from "../../core/util/text.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { shown } from "../paths.ts";
import type { GrepInput } from "./grep-input.ts";
import { listFiles, ripgrep } from "./ripgrep.ts";
import { globMatcher, newestFirst, permitted } from "./select.ts";

const DEFAULT_LIMIT = 250;
const MAX_CHARS = 20_000;
const FILES_PER_RUN = 200;

export async function grep(dependencies: ToolDependencies, input: GrepInput, signal: AbortSignal): Promise<ToolOutput> {
  const { path: root = dependencies.cwd, output_mode: mode = "files_with_matches", offset = 0 } = input;
  const matching = matchingArgs(input);
  const args = [...matching, "--files-with-matches", ...(input.type ? [`--type=${input.type}`] : [])];
  const found = await listFiles(dependencies, { root, args, signal }, fileFilter(dependencies.cwd, root, input.glob));
  const listsFiles = mode === "files_with_matches";
  const ordered = listsFiles ? newestFirst(found) : found.sort();

  const page = createPage(offset, input.head_limit === 0 ? Infinity : input.head_limit);
  let totalFiles = found.length;
  for (let at = 0; at < ordered.length && !page.isFull(); at += FILES_PER_RUN) {
    const { files, withheld } = await permitted(dependencies, ordered.slice(at, at + FILES_PER_RUN));
    totalFiles -= withheld;
    if (listsFiles) for (const file of files) page.add(shown(dependencies.cwd, file));
    if (listsFiles || files.length === 0) continue;
    const format = (record: Buffer) =>
      mode === "count" ? formatCount(dependencies.cwd, record) : formatLine(dependencies, record, input["-n"] ?? true);
    const args = [...matching, ...printingArgs(input), "--threads=1", "--with-filename", "--", ...files];
    await ripgrep(dependencies, { args, separator: "\n", signal, onRecord: (record) => page.add(format(record)) });
  }

  const { lines } = page;
  const content = lines.join("\n");
  const nothing = totalFiles > 0 && offset > 0 ? `No results past offset ${offset}.` : "No matches.";
  const more = page.isFull()
    ? `\n[There is more. Narrow the search, or go on with offset ${offset + lines.length}.]`
    : "";
  const data = listsFiles
    ? { mode, filenames: lines, numFiles: lines.length, totalFiles }
    : { mode, filenames: [], numFiles: totalFiles, content, numLines: lines.length };
  return { content: (content || nothing) + more, data };
}

function matchingArgs(input: GrepInput): string[] {
  if (input.pattern.includes("\0")) throw new Error("A pattern cannot contain a NUL character.");
  // Decomposing a letter in a class or before a quantifier would change what the pattern means.
  const patterns = /\[|\P{ASCII}[?*+{]/u.test(input.pattern) ? [input.pattern] : spellings(input.pattern);
  return [
    ...patterns.map((pattern) => `--regexp=${pattern}`),
    "--crlf",
    "--engine=auto",
    ...(input["-i"] ? ["--ignore-case"] : []),
    ...(input.multiline ? ["--multiline", "--multiline-dotall"] : []),
  ];
}

function printingArgs(input: GrepInput): string[] {
  if (input.output_mode === "count") return ["--count"];
  const around = input["-C"] ?? input.context ?? 0;
  return [
    "--line-number",
    "--column",
    "--no-heading",
    `--before-context=${input["-B"] ?? around}`,
    `--after-context=${input["-A"] ?? around}`,
    ...(input["-o"] ? ["--only-matching"] : []),
  ];
}

/** ripgrep's own `--glob` would include ignored files, and miss names in another Unicode form. */
function fileFilter(cwd: string, root: string, globs = ""): (path: string) => boolean {
  const patterns = (globs.match(/(?:\{[^}]*\}|[^,])+/g) ?? []).flatMap((one) => one.trim().split(/\s+(?=[!*])/));
  const anyOf = (some: string[]) => {
    const matchers = some.map((pattern) => globMatcher(pattern));
    return (path: string) => matchers.some((one) => [relative(root, path), relative(cwd, path), path].some(one));
  };
  const wanted = patterns.filter((pattern) => pattern && !pattern.startsWith("!"));
  const isWanted = anyOf(wanted);
  const isExcluded = anyOf(patterns.filter((pattern) => /^!./.test(pattern)).map((pattern) => pattern.slice(1)));
  return (path) => (wanted.length === 0 || isWanted(path)) && !isExcluded(path);
}

function createPage(offset: number, limit = DEFAULT_LIMIT) {
  const lines: string[] = [];
  let skipped = 0;
  let room = MAX_CHARS;
  let full = false;
  return {
    lines,
    isFull: () => full,
    /** Returns false once a line has not fitted. */
    add(line: string): boolean {
      if (skipped++ < offset) return true;
      room -= line.length + 1;
      full ||= room < 0 || lines.length >= limit;
      if (!full) lines.push(line);
      return !full;
    },
  };
}

// ripgrep's output lines, as the model reads them.

const MAX_LINE_BYTES = 600;
const BYTES_BEFORE_HIT = 200;

/** From `path NUL count`. */
function formatCount(cwd: string, record: Buffer): string {
  const [path = "", amount] = record.toString().trimEnd().split("\0");
  return `${shown(cwd, path)}:${amount}`;
}

/** From `path NUL line:column:text` for a match, and `path NUL line-text` for context. Any other line is passed on. */
function formatLine({ cwd, host }: ToolDependencies, record: Buffer, numbered: boolean): string {
  const pathEnd = record.indexOf(0);
  const position = /^(\d+)(?::(\d+):|-)/.exec(record.toString("latin1", pathEnd + 1, pathEnd + 48));
  if (pathEnd < 0 || !position) return around(record, 0, host.redact);
  const [prefix, line, column] = position;
  const place = [shown(cwd, record.toString("utf8", 0, pathEnd)), ...(numbered ? [line] : [])];
  const text = around(record.subarray(pathEnd + 1 + prefix.length), Number(column ?? 1) - 1, host.redact);
  return [...place, text].join(column ? ":" : "-");
}

/** A long line is cut to the part around its first hit. It is redacted first, or the cut could leave half a secret. */
function around(original: Buffer, column: number, redact: (text: string) => string): string {
  if (original.length <= MAX_LINE_BYTES) return original.toString().replace(/\r$/, "");
  const line = Buffer.from(redact(original.toString()));
  const hit = Buffer.byteLength(redact(original.toString("utf8", 0, column)));
  const start = column < original.length ? Math.max(0, Math.min(hit, line.length) - BYTES_BEFORE_HIT) : 0;
  const end = start + MAX_LINE_BYTES;
  // A cut can fall inside a character.
  const part = line.toString("utf8", start, end).replace(/^\uFFFD+|[\uFFFD\r]+$/g, "");
  return `${start > 0 ? "…" : ""}${part}${end < line.length ? "…" : ""} [long line cut]`;
}
