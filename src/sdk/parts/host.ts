import type { ExtensionFactory } from "../../core/extension.ts";
import type { Tool } from "../../core/tools/tool.ts";
import { type Part, sharedAs } from "../assembly.ts";

export interface HostOptions {
  /** Tools of your own. One with a built-in's name replaces it. */
  tools?: readonly Tool[];
  extensions?: readonly ExtensionFactory[];
}

export const hostPart: Part<HostOptions> = ({ options: { tools = [], extensions = [] }, sharedWithChildren }) => [
  sharedAs(sharedWithChildren.tools, () => ({ name: "host tools", tools: () => tools })),
  ...extensions.map((factory) => sharedAs(sharedWithChildren.guards, factory)),
];
