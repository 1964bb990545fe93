// How long a server has to start, and to answer a call. The variables have Claude Code's names.
import { clampDelay } from "../../core/util/abort.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { wholeNumberIn } from "../../platform/process/variables.ts";

const START_TIMEOUT_MS = 30_000;
const CALL_TIMEOUT_MS = 300_000;

/** `ownCallMs` is a server's own `timeout`. Throws if a variable is wrong. */
export function mcpTimeouts(env: Environment, ownCallMs?: number): { startMs: number; callMs: number } {
  const startMs = wholeNumberIn(env, "MCP_TIMEOUT") ?? START_TIMEOUT_MS;
  const usualCallMs = wholeNumberIn(env, "MCP_TOOL_TIMEOUT") ?? CALL_TIMEOUT_MS;
  return { startMs: clampDelay(startMs), callMs: clampDelay(Math.floor(ownCallMs ?? 0) || usualCallMs) };
}
