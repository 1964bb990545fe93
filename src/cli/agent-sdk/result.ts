// The result of `gaffer -p`, completed with what the SDK's types promise.
import { type Model, noUsage, type Session, type Terminal } from "../../sdk/index.ts";
import { resultOf } from "../headless/result.ts";
import { modelName, usageOf } from "./shapes.ts";

/** What a front end sees of a session's runs, and the terminal event does not say. */
export interface Observed {
  apiMs: number;
  /** Every model that was asked, by id. */
  models: Map<string, Model>;
  /** Whether the model's calls are being run, as opposed to its reply being awaited. */
  isInCalls: boolean;
  /** The uuids of the program's messages that the current run answers. */
  uuids: string[];
}

export function sdkResult(session: Session, terminal: Terminal, exitCode: number, observed: Observed) {
  const result = resultOf(session, terminal, exitCode);
  const byModel = Object.entries(result.modelUsage).map(([id, usage]) => {
    const { window, maxOutput } = observed.models.get(id) ?? session.model;
    const cost = usage.costUSD === null ? { costUSD: 0, costBasis: "unknown" } : { costUSD: usage.costUSD };
    const limits = { contextWindow: window, maxOutputTokens: maxOutput };
    return [modelName(id), { ...usage, ...cost, ...limits }] as const;
  });
  return {
    ...result,
    ...(terminal.reason === "aborted" && {
      terminal_reason: observed.isInCalls ? "aborted_tools" : "aborted_streaming",
    }),
    duration_api_ms: observed.apiMs,
    usage: usageOf(terminal.usage),
    // Here it is the running total of the session.
    total_cost_usd: byModel.reduce((total, [, { costUSD }]) => total + costUSD, 0),
    modelUsage: Object.fromEntries(byModel),
    user_message_uuid: observed.uuids.at(-1),
    user_message_uuids: observed.uuids.length > 0 ? observed.uuids : undefined,
  };
}

/** For a failure outside any run. The SDK makes its exception from `errors`. */
export function failureResult(message: string, sessionId = "") {
  return {
    type: "result",
    subtype: "error_during_execution",
    is_error: true,
    errors: [message],
    stop_reason: null,
    num_turns: 0,
    duration_ms: 0,
    duration_api_ms: 0,
    total_cost_usd: 0,
    usage: usageOf(noUsage()),
    modelUsage: {},
    permission_denials: [],
    session_id: sessionId,
    uuid: crypto.randomUUID(),
  };
}
