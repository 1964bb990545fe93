import type { ExtensionFactory } from "../core/extension.ts";
import { toolAliases } from "../core/tools/aliases.ts";
import { askUser } from "../features/ask/ask.ts";
import { checkpoints } from "../features/checkpoints/extension.ts";
import { planMode } from "../features/plan/index.ts";
import { taskList } from "../features/tasks/tasks.ts";
import { toolSearch } from "../features/tool-search/tool-search.ts";
import { webFetch } from "../features/web/web-fetch.ts";
import { type Assembly, type Part, sharedAs } from "./assembly.ts";
import { contextPart } from "./parts/context.ts";
import { gatePart } from "./parts/gate.ts";
import { hooksPart } from "./parts/hooks.ts";
import { instructionsPart } from "./parts/instructions.ts";
import { mcpPart } from "./parts/mcp.ts";
import { memoryPart } from "./parts/memory.ts";
import { outputPart } from "./parts/output.ts";
import { permissionsPart } from "./parts/permissions.ts";
import { promptPart } from "./parts/prompt.ts";
import { skillsPart } from "./parts/skills.ts";
import { childrenPart, subagentsPart } from "./parts/subagents.ts";
import { toolsPart } from "./parts/tools.ts";

/**
 * Parts do not depend on each other. Their order is the order of the extensions: those are created in it, their text
 * joins the system prompt in it, and their handlers run in it at every seam. It matters where a comment says so.
 */
export const PARTS: readonly Part[] = [
  promptPart,
  ({ sandboxExtension }) => (sandboxExtension ? [sandboxExtension] : []),
  toolsPart,
  // Before the hooks, so that `dontAsk` refuses before a PermissionRequest fires. Before the gate, which grants rules.
  permissionsPart,
  // Before the hooks, so that no Stop hook fires while a child is at work.
  childrenPart,
  hooksPart,
  instructionsPart,
  memoryPart,
  skillsPart,
  () => [planMode],
  tasksPart,
  () => [askUser],
  ({ env }) => [webFetch(env)],
  mcpPart,
  callerPart,
  subagentsPart,
  () => [toolSearch],
  // After tool search, so that the tools that it loads get aliases too.
  () => [toolAliases],
  outputPart,
  // After all else that can send the model back, so that it checks the final tree.
  gatePart,
  // After the hooks and the gate, so that it sees what they wrote.
  checkpointsPart,
  // After all else that changes the request, so that it measures the request as it is sent.
  contextPart,
  // Of two tools with one name the later is used, so the caller's are given again after every built-in one.
  ({ fromCaller }) => [
    () => ({ name: "caller's tools", tools: () => fromCaller.flatMap((one) => one.tools?.() ?? []) }),
  ],
];

function tasksPart({ options, state, services }: Assembly): ExtensionFactory[] {
  const spare = () => state.path("session", "tasks.json");
  const path = options.taskList?.path ?? (state.durable ? spare() : undefined);
  return [taskList({ path, spare, member: options.taskList?.owner, services })];
}

/** The caller's own tools and extensions. */
function callerPart({ options, sharedWithChildren, fromCaller }: Assembly): ExtensionFactory[] {
  const { tools = [], extensions = [] } = options;
  return [
    sharedAs(sharedWithChildren.tools, () => ({ name: "host tools", tools: () => tools })),
    ...extensions.map((factory) => sharedAs(sharedWithChildren.guards, factory)),
  ].map((factory) => sharedAs(fromCaller, factory));
}

/** The top session records its children's changes too. A dispatched worker has no user who could undo them. */
function checkpointsPart({ child, options, services, processes, state, mayCopy }: Assembly): ExtensionFactory[] {
  if (child || options.unattended) return [];
  return [(host) => checkpoints(host, services, { processes, state, mayCopy })];
}
