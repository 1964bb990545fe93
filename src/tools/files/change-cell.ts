// NotebookEdit. It finds the cell, and then changes the file as Edit does.
import type { ToolDependencies } from "../dependencies.ts";
import { shown } from "../paths.ts";
import {
  apply,
  checkNotebook,
  diffOf,
  holdsNotebook,
  howMuchIsKnown,
  type Outcome,
  open,
  originalOf,
  planOf,
  unseenIn,
} from "./change.ts";
import { digestOf } from "./disk.ts";
import { type Cell, cellsOf, idsOf, joined, notebookProblem } from "./notebook.ts";
import { type CellChange, editCell, indexOfCell } from "./notebook-edit.ts";
import type { Seen } from "./seen.ts";

type NotebookInput = CellChange & { notebook_path: string };

const CELL_DONE = { replace: "Replaced", insert: "Inserted", delete: "Deleted" };

export async function previewCell(dependencies: ToolDependencies, seen: Seen, input: NotebookInput): Promise<string> {
  return diffOf(dependencies, await planCell(dependencies, seen, input));
}

export async function changeCell(dependencies: ToolDependencies, seen: Seen, input: NotebookInput): Promise<Outcome> {
  const plan = await planCell(dependencies, seen, input);
  const { file, index, id, type, source, hasIndexNames } = plan;
  const { edit_mode, new_source } = input;
  const written = apply(dependencies, seen, plan, howMuchIsKnown(dependencies, seen, file));
  seen.recordCells(file.target, [digestOf(source)]);
  const order = seen.cellOrderOf(file.target);
  const shifts = edit_mode !== "replace";
  const afterReplace = order.map((digest, at) => (at === index ? digestOf(source) : digest));
  if (hasIndexNames) seen.setCellOrder(file.target, shifts ? order.slice(0, index) : afterReplace);
  const moved = shifts && hasIndexNames ? " From there on, cells that are named by index need a new Read." : "";
  const content = `${CELL_DONE[edit_mode]} cell ${id} of ${shown(dependencies.cwd, file.path)}.${moved}`;
  const data = {
    notebook_path: file.path,
    cell_id: id,
    cell_type: type,
    edit_mode,
    new_source,
    original_file: originalOf(file),
    updated_file: originalOf(file) && plan.after,
    structuredPatch: plan.hunks(),
  };
  return { output: { content, data }, written };
}

async function planCell(dependencies: ToolDependencies, seen: Seen, input: NotebookInput) {
  const { notebook_path: path } = input;
  const file = await open(seen, { file_path: path });
  if (!holdsNotebook(file)) throw new Error(`${path} is not a notebook (.ipynb). Change it with Edit.`);
  if (!file.exists) throw new Error(`${path} does not exist. Create it with Write.`);
  const cells = cellsOf(file.text);
  if (!cells)
    throw new Error(`${path} has no cells to change: ${notebookProblem(file.text) ?? "its format is 3"}. Use Edit.`);
  if (seen.digestOf(file.target) === undefined) throw new Error(`Read ${path} first.`);
  if (input.edit_mode !== "insert") {
    const index = indexOfCell(cells, input.cell_id);
    const old = joined(cells[index]?.source);
    if (old && !seen.knowsCell(file.target, digestOf(old)) && unseenIn(dependencies, seen, file).length > 0) {
      const advice = `Read it with pages "${index + 1}". If Read cuts it, use Edit.`;
      throw new Error(`This would discard a cell that is not in your view. ${advice}`);
    }
  }
  const named = input.cell_id ? indexOfCell(cells, input.cell_id) : undefined;
  if (named !== undefined) refuseMovedCell(seen.cellOrderOf(file.target), cells[named] as Cell, named, input.cell_id);
  const sources = cells.map((cell) => joined(cell.source)).join("\n");
  const source = dependencies.processes.redactor.restore(input.new_source.toWellFormed(), sources);
  const { splice, index, id, type } = editCell(file.text, cells, { ...input, new_source: source });
  const plan = planOf(file, [splice]);
  checkNotebook(plan);
  const hasIndexNames = idsOf(cells).some((name, at) => name !== cells[at]?.id);
  return { ...plan, index, id, type, source, hasIndexNames };
}

/** A cell's own id stays with it. An index holds only while the cell that Read showed there is still there. */
function refuseMovedCell(order: readonly string[], cell: Cell, index: number, id: string | undefined): void {
  if (cell.id === id || order[index] === digestOf(joined(cell.source))) return;
  throw new Error(`${id} may not be the cell that you mean, since cells can have moved. Read the notebook again.`);
}
