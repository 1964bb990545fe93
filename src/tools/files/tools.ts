import * as z from "zod";
import type { Extension } from "../../core/extension.ts";
import { defineTool, type Tool } from "../../core/tools/tool.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { locate } from "../paths.ts";
import type { Outcome } from "./change.ts";
import type { Written } from "./hook-changes.ts";
import type { Repair } from "./look-alikes.ts";
import { trackSeen } from "./seen.ts";

type OnePath = { file_path: string };

type FileSeams = Pick<Extension, "onPrompt" | "beforeTool" | "afterBatch">;

/** Between two requests, only this many files are looked at for changes. A prompt looks at all. */
const RECENT_FILES = 30;

export function fileTools(dependencies: ToolDependencies): { tools: Tool[]; seams: FileSeams } {
  const seen = trackSeen(dependencies.host.log);
  const file_path = z.string().refine((path) => path !== "", "The path is empty");
  const encoding = z.string().optional();
  const located = <Input extends OnePath>(input: Input) => ({
    ...input,
    file_path: locate(dependencies, input.file_path),
  });
  const changes = () => import("./change.ts");
  const cellChanges = () => import("./change-cell.ts");
  /** By the input that a preview found to need one. */
  const neededRepairs = new WeakMap<object, Repair>();
  /** By the id of the call, until it has run or its batch ends. */
  const repairs = new Map<string, Repair>();
  /** By the id of the call, until its hooks have run. */
  const writes = new Map<string, Written>();
  const outputOf = (callId: string, { output, written }: Outcome) => {
    repairs.delete(callId);
    writes.set(callId, written);
    return output;
  };

  const read = defineTool({
    name: "Read",
    display: { size: "lines" },
    description:
      "Reads text, an image, a PDF or a notebook. Lines get a `number→` prefix. Paths start at the workspace root.",
    schema: z.object({
      file_path,
      offset: z.int().min(0).optional().describe("First line, from 1"),
      limit: z.int().min(1).optional().describe("Lines"),
      pages: z.string().optional().describe("Or cells, e.g. 3-8"),
      encoding: encoding.describe("If not Unicode, e.g. euc-kr. Remembered"),
    }),
    effect: "read",
    neverWrites: true,
    opensFile: true,
    // Read cuts its own pages, at the end of a line.
    maxChars: Infinity,
    normalize: located,
    subject: (input) => ({ path: input.file_path }),
    run: async (input, context) => (await import("./read.ts")).read(dependencies, seen, input, context),
  });

  const write = defineTool({
    name: "Write",
    display: { action: "write this file" },
    description:
      "Creates a file, with its folders, or replaces one that you have Read whole. To change part of a file, use Edit.",
    schema: z.object({ file_path, content: z.string(), encoding }),
    effect: "write",
    opensFile: true,
    normalize: located,
    subject: (input) => ({ path: input.file_path }),
    preview: async (input) => (await (await changes()).preview(dependencies, seen, input)).diff,
    run: async (input, { callId }) => outputOf(callId, await (await changes()).write(dependencies, seen, input)),
  });

  const edit = defineTool({
    name: "Edit",
    display: { action: "make this edit" },
    description:
      "Replaces old_string with new_string in a file. Copy old_string exactly, with its indentation and without " +
      "Read's line prefixes. It must occur once, unless replace_all is set. Line ends and encoding are kept.",
    schema: z.object({
      file_path,
      old_string: z.string(),
      new_string: z.string(),
      replace_all: z.boolean().default(false),
      encoding,
    }),
    effect: "write",
    opensFile: true,
    normalize: located,
    subject: (input) => ({ path: input.file_path }),
    async preview(input) {
      const { diff, repair } = await (await changes()).preview(dependencies, seen, input);
      if (repair) neededRepairs.set(input, repair);
      return diff;
    },
    async run(input, { callId }) {
      return outputOf(callId, await (await changes()).edit(dependencies, seen, input, repairs.get(callId)));
    },
  });

  const notebookEdit = defineTool({
    name: "NotebookEdit",
    display: { action: "change this notebook" },
    description: "Edit a cell: replace, insert or delete one in a Jupyter notebook that you have Read.",
    schema: z.object({
      notebook_path: file_path,
      cell_id: z.string().optional().describe("As Read shows it. A new cell goes after it, or else first"),
      new_source: z.string().describe("The cell's whole text. Empty to delete"),
      cell_type: z.enum(["code", "markdown"]).optional().describe("Needed to insert"),
      edit_mode: z.enum(["replace", "insert", "delete"]).default("replace"),
    }),
    effect: "write",
    opensFile: true,
    deferred: true,
    normalize: (input) => ({ ...input, notebook_path: locate(dependencies, input.notebook_path) }),
    subject: (input) => ({ path: input.notebook_path }),
    preview: async (input) => (await cellChanges()).previewCell(dependencies, seen, input),
    run: async (input, { callId }) =>
      outputOf(callId, await (await cellChanges()).changeCell(dependencies, seen, input)),
  });

  dependencies.services.afterToolHooks = async (callId) => {
    const written = writes.get(callId);
    writes.delete(callId);
    if (written) await (await import("./hook-changes.ts")).takeInHookChanges(dependencies, seen, written);
  };

  let report: ((paths: string[]) => void) | undefined;
  async function reportChanges(paths: string[]): Promise<undefined> {
    if (paths.length === 0) return;
    report ??= (await import("./outside-changes.ts")).watchOutsideChanges(dependencies, seen);
    report(paths);
  }

  const seams: FileSeams = {
    onPrompt: () => reportChanges(seen.paths()),
    // This runs before the hooks, so they and the approver get the text that is really replaced and written.
    beforeTool({ id, input }) {
      const repair = neededRepairs.get(input);
      if (!repair) return undefined;
      repairs.set(id, repair);
      return { input: { ...input, ...repair.request } };
    },
    afterBatch() {
      repairs.clear();
      return reportChanges(seen.paths().slice(-RECENT_FILES));
    },
  };
  return { tools: [read, write, edit, notebookEdit], seams };
}
