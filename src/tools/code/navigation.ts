// Definitions, references, hovers and symbols, as lines for the model.
import type * as lsp from "vscode-languageserver-protocol";
import { literalPattern, oneLine } from "../../core/util/text.ts";
import { readText } from "../../platform/files/files.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { shown } from "../paths.ts";
import { type Connection, pathOf, uriOf } from "./connection.ts";
import { MAX_SOURCE_BYTES, stampOf } from "./project.ts";

export interface Target {
  file: string;
  symbol?: string;
  line?: number;
  column?: number;
}

export interface LspContext {
  dependencies: ToolDependencies;
  connection: Connection;
  signal: AbortSignal;
}

type Location = lsp.Location | lsp.LocationLink;

/** In the order of the protocol's SymbolKind, which starts at 1. */
const KINDS =
  "file module namespace package class method property field constructor enum interface function variable constant " +
  "string number boolean array object key null member struct event operator parameter";

/** Throws if the target names no place in the file. */
export function positionOf({ file, symbol, line, column }: Target): lsp.Position {
  const lines = linesOf(file);
  if (line !== undefined && line > lines.length) throw new Error(`${file} has no line ${line}.`);
  if (line !== undefined && column !== undefined) return { line: line - 1, character: column - 1 };
  if (symbol === undefined) throw new Error("Say where: give symbol, or line and column.");
  const word = new RegExp(`(?<![\\p{L}\\p{N}_$])${literalPattern(symbol)}(?![\\p{L}\\p{N}_$])`, "u");
  const candidates = (line === undefined ? [...lines.keys()] : [line - 1]).filter((at) => word.test(lines[at] ?? ""));
  // A name is often mentioned in the comment above its declaration, where a server knows nothing of it.
  const at = candidates.find((one) => !/^\s*(\/\/|\/?\*|#\s)/.test(lines[one] ?? "")) ?? candidates[0];
  if (at === undefined) throw new Error(`${symbol} is not in ${file}${line ? ` at line ${line}` : ""}.`);
  return { line: at, character: (lines[at] ?? "").search(word) + symbol.lastIndexOf(".") + 1 };
}

export async function locations(
  context: LspContext,
  action: "definition" | "references",
  file: string,
  position: lsp.Position,
) {
  const { dependencies, connection, signal } = context;
  const params = { textDocument: { uri: uriOf(file) }, position, context: { includeDeclaration: true } };
  const answer = await connection.request<Location | Location[] | null>(`textDocument/${action}`, params, signal);
  const sources = new Map<string, string[] | undefined>();
  const found: string[] = [];
  for (const location of [answer ?? []].flat()) {
    const [uri, { start }] =
      "uri" in location ? [location.uri, location.range] : [location.targetUri, location.targetSelectionRange];
    const path = pathOf(uri);
    if (!sources.has(path)) sources.set(path, (await dependencies.mayShow(path)) ? linesOf(path) : undefined);
    const source = sources.get(path);
    const text = source
      ? oneLine(dependencies.host.redact(source[start.line] ?? ""), 200)
      : "[left out by permission rules]";
    found.push(`${shown(dependencies.cwd, path)}:${start.line + 1}:${start.character + 1}: ${text}`);
  }
  return found;
}

export async function hover(
  { connection, signal }: LspContext,
  file: string,
  position: lsp.Position,
): Promise<string[]> {
  const params = { textDocument: { uri: uriOf(file) }, position };
  const answer = await connection.request<lsp.Hover | null>("textDocument/hover", params, signal);
  return [answer?.contents ?? []].flat().flatMap((part) => (typeof part === "string" ? part : part.value).trim() || []);
}

export async function fileSymbols({ connection, signal }: LspContext, file: string): Promise<string[]> {
  type Item = lsp.DocumentSymbol | lsp.SymbolInformation;
  const startOf = (item: Item) => ("location" in item ? item.location.range : item.selectionRange).start.line + 1;
  const outline = (items: Item[], indent: string): string[] =>
    items
      .toSorted((a, b) => startOf(a) - startOf(b))
      .flatMap((item) => [
        `${indent}${startOf(item)}: ${kindOf(item)} ${item.name}`,
        ...outline(("children" in item && item.children) || [], `${indent}  `),
      ]);
  const params = { textDocument: { uri: uriOf(file) } };
  return outline((await connection.request<Item[] | null>("textDocument/documentSymbol", params, signal)) ?? [], "");
}

export async function workspaceSymbols(
  { dependencies, connection, signal }: LspContext,
  query: string,
): Promise<string[]> {
  const found: string[] = [];
  const items = await connection.request<lsp.SymbolInformation[] | null>("workspace/symbol", { query }, signal);
  for (const item of items ?? []) {
    const path = pathOf(item.location.uri);
    if (!(await dependencies.mayShow(path))) continue;
    found.push(`${shown(dependencies.cwd, path)}:${item.location.range.start.line + 1}: ${kindOf(item)} ${item.name}`);
  }
  return found;
}

function kindOf({ kind }: { kind: number }): string {
  return KINDS.split(" ")[kind - 1] ?? "symbol";
}

function linesOf(path: string): string[] {
  return stampOf(path) ? (readText(path, MAX_SOURCE_BYTES) ?? "").split("\n") : [];
}
