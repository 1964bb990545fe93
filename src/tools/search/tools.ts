import { isAbsolute, join } from "node:path";
import * as z from "zod";
import { defineTool, type Tool } from "../../core/tools/tool.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { locate } from "../paths.ts";
import { grepInput } from "./grep-input.ts";

export function searchTools(dependencies: ToolDependencies): Tool[] {
  const located = <Input extends { path?: string }>(input: Input) =>
    input.path === undefined ? input : { ...input, path: locate(dependencies, input.path) };

  const glob = defineTool({
    name: "Glob",
    display: { size: "matches" },
    description:
      "Finds files by name, such as `src/**/*.ts`, newest first. A pattern without a slash matches at any depth. " +
      "Glob and Grep skip what .gitignore names, unless you point them into it.",
    schema: z.object({ pattern: z.string().min(1), path: z.string().optional().describe("Folder to search") }),
    effect: "read",
    neverWrites: true,
    normalize: located,
    subject: (input) => ({ path: scopeOf(dependencies, input).root }),
    run: async (input, { signal }) =>
      (await import("./glob.ts")).glob(dependencies, scopeOf(dependencies, input), signal),
  });

  const grep = defineTool({
    name: "Grep",
    display: { size: "matches" },
    description:
      "Searches in files with a ripgrep regex. It lists the matching files, unless output_mode is `content` " +
      "(lines; -A, -B and -C add context) or `count`.",
    schema: grepInput(),
    effect: "read",
    neverWrites: true,
    normalize: located,
    subject: ({ path = dependencies.cwd }) => ({ path }),
    run: async (input, { signal }) => (await import("./grep.ts")).grep(dependencies, input, signal),
  });

  return [glob, grep];
}

/** Moves the literal folders at the start of a pattern into `root`, so that the rules see which folder is searched. */
function scopeOf(
  dependencies: ToolDependencies,
  { pattern, path = dependencies.cwd }: { pattern: string; path?: string },
) {
  const base = /^[^*?[{!\\]*\//.exec(pattern)?.[0].replace(/[^/]*[@+]\(.*/s, "") ?? "";
  const root = locate(dependencies, isAbsolute(base) || base.startsWith("~/") ? base : join(path, base));
  return { root, pattern: pattern.slice(base.length) || "**", anyDepth: !pattern.includes("/") };
}
