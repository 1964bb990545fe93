// The result object, in Claude Code's field names.

import type { Terminal } from "../../core/event.ts";
import { type Entry, newId } from "../../core/log/log.ts";
import { promptTokens, spendingByModel } from "../../core/model/spending.ts";
import type { TerminalReason } from "../../core/run/ending.ts";
import type { Session } from "../../core/session.ts";

const TERMINAL_REASONS: Partial<Record<TerminalReason, string>> = {
  overflow: "prompt_too_long",
  model_error: "api_error",
  stopped: "hook_stopped",
  unsatisfied: "stop_hook_unsatisfied",
};

const ERROR_SUBTYPES: Partial<Record<TerminalReason, string>> = {
  max_turns: "error_max_turns",
  budget_exhausted: "error_max_budget_usd",
  invalid_output: "error_max_structured_output_retries",
  unverified: "error_unverified",
};

export function resultOf(session: Session, terminal: Terminal, exitCode: number) {
  const { reason, message, usage } = terminal;
  const failed = exitCode !== 0;
  return {
    type: "result",
    subtype: failed ? (ERROR_SUBTYPES[reason] ?? "error_during_execution") : "success",
    is_error: failed,
    result: answerOf(terminal) || (message ?? ""),
    ...(failed && { errors: [message ?? reason] }),
    terminal_reason: TERMINAL_REASONS[reason] ?? reason,
    stop_reason: terminal.stopReason ?? null,
    api_error_status: terminal.modelError?.status,
    session_id: session.id,
    uuid: newId(),
    num_turns: terminal.turns,
    duration_ms: terminal.durationMs,
    usage,
    cache_hit_rate: usage.cache_read_input_tokens / (promptTokens(usage) || 1),
    total_cost_usd: terminal.costUsd,
    modelUsage: usageByModel(session.entries),
    permission_denials: terminal.denials,
    structured_output: terminal.structuredOutput,
    verification: terminal.verification,
  };
}

/** The model's last words, unless those were no answer, as with a call that was written as text. */
export function answerOf({ reason, text }: Terminal): string {
  return reason === "no_answer" ? "" : text;
}

/** Over the whole session, earlier runs included. */
function usageByModel(entries: readonly Entry[]) {
  const rows = [...spendingByModel(entries)].map(
    ([model, { usage, costUsd }]) =>
      [
        model,
        {
          inputTokens: usage.input_tokens,
          outputTokens: usage.output_tokens,
          cacheReadInputTokens: usage.cache_read_input_tokens,
          cacheCreationInputTokens: usage.cache_creation_input_tokens,
          webSearchRequests: usage.web_search_requests ?? 0,
          costUSD: costUsd,
        },
      ] as const,
  );
  return Object.fromEntries(rows);
}
