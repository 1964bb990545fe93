// A Jupyter notebook is edited as the JSON text that it is, and must still open afterwards.
import { messageOf } from "../../core/errors.ts";
import { isObject } from "../../core/util/json.ts";

export const NOTEBOOK_ADVICE =
  "A notebook is JSON. Each line of a cell is a string of its own that ends in \\n, and quotes in it are escaped.";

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

function isCell(cell: unknown): boolean {
  if (!isObject(cell) || typeof cell.cell_type !== "string") return false;
  return [cell.source].flat().every((line) => typeof line === "string");
}
