import * as z from "zod";
import { defineTool, type Tool } from "../../core/tools/tool.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { locate } from "../paths.ts";
import { trackSeen } from "./seen.ts";

type OnePath = { file_path: string };

export function fileTools(dependencies: ToolDependencies): Tool[] {
  const seen = trackSeen(dependencies.host.log);
  const file_path = z.string().min(1);
  const encoding = z.string().optional();
  const located = <Input extends OnePath>(input: Input) => ({
    ...input,
    file_path: locate(dependencies, input.file_path),
  });
  const changes = () => import("./change.ts");

  const read = defineTool({
    name: "Read",
    display: { size: "lines" },
    description:
      "Reads a text file or an image. Each line comes as `number→text`; the prefix is not in the file. " +
      "In all file tools, relative paths start at the workspace root.",
    schema: z.object({
      file_path,
      offset: z.int().min(0).optional().describe("First line, from 1"),
      limit: z.int().min(1).optional().describe("Number of lines"),
      encoding: encoding.describe("If not Unicode, e.g. euc-kr. Remembered for Edit and Write"),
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
    preview: async (input) => (await changes()).preview(dependencies, seen, input),
    run: async (input) => (await changes()).write(dependencies, seen, input),
  });

  const edit = defineTool({
    name: "Edit",
    display: { action: "make this edit" },
    description:
      "Replaces old_string with new_string in a file. Copy old_string exactly, with its indentation and without " +
      "Read's line prefixes. It must occur once, unless replace_all is set. Line ends and encoding are kept for you.",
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
    preview: async (input) => (await changes()).preview(dependencies, seen, input),
    run: async (input) => (await changes()).edit(dependencies, seen, input),
  });

  return [read, write, edit];
}
