// What a Jupyter notebook is made of. Whichever tool changes one, it must still open afterwards.
import { messageOf } from "../../core/errors.ts";
import { isObject, jsonIn } from "../../core/util/json.ts";

export const NOTEBOOK_ADVICE =
  "A notebook is JSON. Each line of a cell is a string of its own that ends in \\n, and quotes in it are escaped. " +
  "NotebookEdit changes a cell without that.";

export interface Cell extends Record<string, unknown> {
  cell_type: string;
  source: string | string[];
}

/** Undefined if the notebook is broken, or older than format 4. */
export function cellsOf(text: string): Cell[] | undefined {
  const notebook = jsonIn(text);
  const cells = isObject(notebook) && notebook.cells;
  return Array.isArray(cells) && cells.every(isCell) ? cells : undefined;
}

/** What names each cell: its own id, or else its index, as `cell-0`. Before format 4.5, cells have no ids. */
export function idsOf(cells: readonly Cell[]): string[] {
  const own = cells.map(({ id }) => id);
  return own.map((id, index) => {
    if (typeof id === "string" && id && own.indexOf(id) === own.lastIndexOf(id)) return id;
    let name = `cell-${index}`;
    while (own.includes(name)) name += "_";
    return name;
  });
}

/** A notebook holds a text either whole or as a list of lines. */
export const joined = (text: unknown): string => [text].flat().join("");

export const isNotebook = (path: string): boolean => path.toLowerCase().endsWith(".ipynb");

/** Why Jupyter could not open a notebook with this text. Undefined if it could. */
export function notebookProblem(text: string): string | undefined {
  let notebook: unknown;
  try {
    notebook = JSON.parse(text);
  } catch (error) {
    return messageOf(error);
  }
  if (!isObject(notebook)) return "it is not a JSON object";
  // Format 3 keeps its cells in worksheets.
  if (Array.isArray(notebook.worksheets)) return undefined;
  if (!Array.isArray(notebook.cells)) return 'it has no list of "cells"';
  const broken = notebook.cells.findIndex((cell) => !isCell(cell));
  return broken < 0 ? undefined : `cell ${broken + 1} needs a "cell_type", and a "source" of text`;
}

function isCell(cell: unknown): cell is Cell {
  if (!isObject(cell) || typeof cell.cell_type !== "string") return false;
  return [cell.source].flat().every((line) => typeof line === "string");
}
