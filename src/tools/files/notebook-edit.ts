// Changes one cell in the JSON text of a notebook. All other bytes stay, so no number or escape is spelled anew.
import { randomUUID } from "node:crypto";
import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import { type Cell, idsOf } from "./notebook.ts";
import type { Splice } from "./replace.ts";

export interface CellChange {
  cell_id?: string;
  new_source: string;
  cell_type?: "code" | "markdown";
  edit_mode: "replace" | "insert" | "delete";
}

/** The changed cell's id and type, as they are afterwards. */
export interface CellEdit {
  splice: Splice;
  index: number;
  id: string;
  type: string;
}

/** How the file is laid out. In JSON on one line, `lineAt` gives nothing. */
interface Layout {
  lineAt(depth: number): string;
  colon: string;
}

/** Inside the notebook's object and its list of cells. */
const CELL_DEPTH = 2;

/** The index of the cell that Read shows with this id. */
export function indexOfCell(cells: readonly Cell[], id: string | undefined): number {
  if (!id) throw new Error("Give the cell_id of the cell, as Read shows it.");
  const index = idsOf(cells).indexOf(id);
  if (index >= 0) return index;
  throw new Error(`There is no cell ${JSON.stringify(id)}. Read the notebook to see its cell_ids.`);
}

/** `cells` are those of `text`. */
export function editCell(text: string, cells: readonly Cell[], change: CellChange): CellEdit {
  const root = parseTree(text) as Node;
  const list = findNodeAtLocation(root, ["cells"]) as Node;
  const nodes = list.children ?? [];
  const layout = layoutOf(text);
  if (change.edit_mode === "insert") {
    const index = change.cell_id ? indexOfCell(cells, change.cell_id) + 1 : 0;
    // Ids came with format 4.5. It demands them, and earlier formats forbid them.
    const id = findNodeAtLocation(root, ["nbformat_minor"])?.value >= 5 ? randomUUID().slice(0, 8) : undefined;
    const type = change.cell_type;
    if (!type) throw new Error('To insert a cell, give its cell_type: "code" or "markdown".');
    const fields = { cell_type: type, id, metadata: {}, source: linesOf(change.new_source), ...fieldsOfType(type) };
    const splice = insertion(list, index, cellText(new Map(), fields, layout), layout);
    return { splice, index, id: id ?? `cell-${index}`, type };
  }

  const index = indexOfCell(cells, change.cell_id);
  const [cell, node] = [cells[index] as Cell, nodes[index] as Node];
  const id = idsOf(cells)[index] as string;
  if (change.edit_mode === "delete") return { splice: removal(list, index), index, id, type: cell.cell_type };
  const type = change.cell_type ?? cell.cell_type;
  const source = typeof cell.source === "string" ? change.new_source : linesOf(change.new_source);
  const members = new Map(node.children?.map((one) => [one.children?.[0]?.value, text.slice(one.offset, endOf(one))]));
  const replaced = cellText(members, { cell_type: type, source, ...fieldsOfType(type) }, layout);
  return { splice: { from: node.offset, to: endOf(node), text: replaced }, index, id, type };
}

const endOf = ({ offset, length }: Node) => offset + length;

const linesOf = (source: string) => source.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** A code cell's outputs belonged to its old source. Undefined marks a field that the type must not have. */
function fieldsOfType(type: string): Record<string, unknown> {
  if (type === "code") return { execution_count: null, outputs: [], attachments: undefined };
  return { execution_count: undefined, outputs: undefined };
}

function layoutOf(text: string): Layout {
  const [, lineEnd = "", indent = ""] = /^\s*\{[ \t]*(\r?\n)([ \t]*)/.exec(text) ?? [];
  return { lineAt: (depth) => lineEnd + indent.repeat(depth), colon: /"cells"(\s*:[ \t]*)/.exec(text)?.[1] ?? ": " };
}

/** `members` hold the cell's present text by key, and `fields` what is to change. */
function cellText(members: Map<string, string>, fields: Record<string, unknown>, { lineAt, colon }: Layout): string {
  const block = (items: string[], depth: number) =>
    `${items.map((item) => lineAt(depth + 1) + item).join(",")}${lineAt(depth)}`;
  const gainsKey = Object.entries(fields).some(([key, value]) => value !== undefined && !members.has(key));
  for (const [key, value] of Object.entries(fields)) {
    const lines = Array.isArray(value) ? value.map((line) => JSON.stringify(line)) : [];
    const json = lines.length > 0 ? `[${block(lines, CELL_DEPTH + 1)}]` : JSON.stringify(value);
    if (value === undefined) members.delete(key);
    else members.set(key, `"${key}"${colon}${json}`);
  }
  // Jupyter sorts the keys.
  const texts = gainsKey ? [...members.values()].sort() : [...members.values()];
  return `{${block(texts, CELL_DEPTH)}}`;
}

function insertion(list: Node, index: number, cell: string, { lineAt }: Layout): Splice {
  const [previous, next] = [list.children?.[index - 1], list.children?.[index]];
  if (previous) return { from: endOf(previous), to: endOf(previous), text: `,${lineAt(CELL_DEPTH)}${cell}` };
  if (next) return { from: next.offset, to: next.offset, text: `${cell},${lineAt(CELL_DEPTH)}` };
  return { from: list.offset, to: endOf(list), text: `[${lineAt(CELL_DEPTH)}${cell}${lineAt(CELL_DEPTH - 1)}]` };
}

function removal(list: Node, index: number): Splice {
  const [previous, node, next] = [index - 1, index, index + 1].map((at) => list.children?.[at]);
  if (node && next) return { from: node.offset, to: next.offset, text: "" };
  if (node && previous) return { from: endOf(previous), to: endOf(node), text: "" };
  return { from: list.offset, to: endOf(list), text: "[]" };
}
