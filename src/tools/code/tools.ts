import * as z from "zod";
import { defineTool, type Tool } from "../../core/tools/tool.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { locate } from "../paths.ts";
import type { Lsp } from "./lsp.ts";
import type { LspConfig } from "./servers.ts";

export function codeTools(
  dependencies: ToolDependencies,
  config: LspConfig,
): { tools: Tool[]; close(): Promise<void> } {
  let opened: Promise<Lsp> | undefined;
  const open = () => (opened ??= import("./lsp.ts").then(({ openLsp }) => openLsp(dependencies, config)));

  const lsp = defineTool({
    name: "lsp",
    description:
      "Asks a language server for type errors, definitions, references, types or symbols. " +
      'With file "*", `diagnostics` checks the whole workspace and `symbols` searches it for `query`. ' +
      "`definition`, `references` and `hover` need `symbol` (with `line` if the name recurs), or `line` and `column`.",
    schema: z.object({
      action: z.enum(["diagnostics", "definition", "references", "hover", "symbols"]),
      file: z.string().min(1).default("*"),
      symbol: z.string().min(1).optional().describe("A name as it is written in the file"),
      line: z.int().min(1).optional().describe("From 1"),
      column: z.int().min(1).optional().describe("From 1"),
      query: z.string().optional(),
    }),
    effect: "read",
    neverWrites: true,
    deferred: true,
    normalize: (input) => (input.file === "*" ? input : { ...input, file: locate(dependencies, input.file) }),
    subject: ({ file }) => ({ path: file === "*" ? dependencies.cwd : file }),
    run: async (input, { signal }) => (await open()).ask(input, signal),
  });

  const astGrep = defineTool({
    name: "ast_grep",
    description:
      "Searches code by structure, whatever its layout, and never in comments or strings. The pattern is one piece " +
      "of valid code in which $NAME stands for a node and $$$ for any number, such as `fetchUser($ID, $$$)`.",
    schema: z.object({
      pattern: z.string().trim().min(1),
      lang: z
        .string()
        .optional()
        .describe("typescript, javascript, python, go, rust, dart, css or html; all by default"),
      path: z.string().optional().describe("File or folder"),
    }),
    effect: "read",
    neverWrites: true,
    deferred: true,
    normalize: (input) => (input.path === undefined ? input : { ...input, path: locate(dependencies, input.path) }),
    subject: ({ path = dependencies.cwd }) => ({ path }),
    run: async (input, { signal }) => (await import("./ast-grep.ts")).astGrep(dependencies, input, signal),
  });

  return { tools: [lsp, astGrep], close: async () => (await opened)?.close() };
}
