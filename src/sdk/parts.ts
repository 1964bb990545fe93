import type { Part } from "./assembly.ts";
import type { SessionOptions } from "./options.ts";
import { askPart } from "./parts/ask.ts";
import { checkpointsPart } from "./parts/checkpoints.ts";
import { contextPart } from "./parts/context.ts";
import { gatePart } from "./parts/gate.ts";
import { hooksPart } from "./parts/hooks.ts";
import { hostPart } from "./parts/host.ts";
import { instructionsPart } from "./parts/instructions.ts";
import { mcpPart } from "./parts/mcp.ts";
import { memoryPart } from "./parts/memory.ts";
import { outputPart } from "./parts/output.ts";
import { permissionsPart } from "./parts/permissions.ts";
import { planPart } from "./parts/plan.ts";
import { promptPart } from "./parts/prompt.ts";
import { sandboxPart } from "./parts/sandbox.ts";
import { skillsPart } from "./parts/skills.ts";
import { childrenPart, subagentsPart } from "./parts/subagents.ts";
import { tasksPart } from "./parts/tasks.ts";
import { toolSearchPart } from "./parts/tool-search.ts";
import { toolsPart } from "./parts/tools.ts";
import { webPart } from "./parts/web.ts";

/**
 * The order of handlers at every seam. Permissions come before hooks, so that `dontAsk` refuses
 * before a PermissionRequest fires. The gate comes after all else that can send the model back, so
 * that it checks the final tree. Checkpoints follow the hooks and the gate, so that they see what those wrote.
 * Context is innermost, so that it measures the request as it is sent.
 */
export const PARTS: readonly Part<SessionOptions>[] = [
  promptPart,
  sandboxPart,
  toolsPart,
  permissionsPart,
  childrenPart,
  hooksPart,
  instructionsPart,
  memoryPart,
  skillsPart,
  planPart,
  tasksPart,
  askPart,
  webPart,
  mcpPart,
  hostPart,
  subagentsPart,
  toolSearchPart,
  outputPart,
  gatePart,
  checkpointsPart,
  contextPart,
];
