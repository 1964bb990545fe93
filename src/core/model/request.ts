import { messageOf } from "../errors.ts";
import type { Event } from "../event.ts";
import type { Step } from "../extension.ts";
import { Halt } from "../run/ending.ts";
import { clampDelay, sleep, unlessAborted } from "../util/abort.ts";
import type { Budget } from "./budget.ts";
import type { AssistantMessage } from "./message.ts";
import { ModelError } from "./model.ts";
import { addToReply, emptyReply, type PartialReply } from "./reply.ts";
import { validHistory } from "./valid-history.ts";

export interface RetryPolicy {
  maxRetries: number;
  /** The first wait. It doubles, up to 16 times this, or 64 times for a rate limit. */
  baseDelayMs: number;
  /** How long a server may send nothing. It may send nothing but pings for twelve times as long. */
  stallMs: number;
  /** A provider that asks for a longer wait than this fails the request instead. */
  maxDelayMs: number;
  /** @internal What all attempts of the session together may cost. */
  budget?: Budget;
}

export const DEFAULT_RETRY: RetryPolicy = { maxRetries: 8, baseDelayMs: 500, stallMs: 300_000, maxDelayMs: 300_000 };

/** A model that thinks unseen is kept alive by pings, but so is a request that a gateway has lost. */
const STALLS_OF_PINGS = 12;

export interface RequestContext {
  signal: AbortSignal;
  retry: RetryPolicy;
  emit(event: Extract<Event, { type: "text" | "thinking" | "retry" }>): void;
  /** An attempt ended early. Its tokens were still paid for. */
  onDiscard(partial: PartialReply): void;
}

/** Gets one whole reply. Nothing from an attempt that failed is returned, so half a call never runs. */
export async function request(step: Step, context: RequestContext): Promise<AssistantMessage> {
  const { signal, retry } = context;
  const valid = { ...step, system: step.system.toWellFormed(), messages: validHistory(step.messages) };
  const earlier: ModelError[] = [];
  for (let attempt = 1; ; attempt++) {
    signal.throwIfAborted();
    const partial = emptyReply();
    const affordable = retry.budget?.authorize(valid) ?? valid;
    try {
      return await stream(affordable, partial, context).finally(() => retry.budget?.settle(affordable, partial));
    } catch (thrown) {
      context.onDiscard(partial);
      signal.throwIfAborted();
      if (thrown instanceof Halt) throw thrown;
      const error = thrown instanceof ModelError ? thrown : new ModelError("invalid", messageOf(thrown));
      const delayMs = delayBefore(attempt, error, retry);
      const maxRetries = retriesAllowed(error, earlier, retry);
      earlier.push(error);
      if (!error.retryable || attempt > maxRetries) throw error;
      if (delayMs > retry.maxDelayMs) {
        const message = `${error.message} It asks for a wait of ${Math.ceil(delayMs / 1000)} s, so try again later.`;
        throw new ModelError(error.kind, message, error.details);
      }
      context.emit({ type: "retry", attempt, maxRetries, delayMs, error: error.message, status: error.details.status });
      await sleep(delayMs, signal);
    }
  }
}

/** A failure can have a lower limit of its own. Earlier failures of another sort do not count against that. */
function retriesAllowed({ details }: ModelError, earlier: readonly ModelError[], policy: RetryPolicy): number {
  if (details.maxRetries === undefined) return policy.maxRetries;
  const others = earlier.filter((error) => error.details.maxRetries !== details.maxRetries);
  return Math.min(policy.maxRetries, others.length + details.maxRetries);
}

function delayBefore(attempt: number, error: ModelError, { baseDelayMs }: RetryPolicy): number {
  // Rates are counted by the minute, so the retries have to outlast one.
  const longest = error.kind === "rate_limit" ? 64 : 16;
  const backOff = baseDelayMs * Math.min(2 ** (attempt - 1), longest) * (1 - Math.random() / 4);
  return Math.ceil(error.details.retryAfterMs ?? backOff);
}

async function stream({ model, ...body }: Step, reply: PartialReply, context: RequestContext) {
  const attempt = new AbortController();
  const forward = () => attempt.abort(context.signal.reason);
  context.signal.addEventListener("abort", forward);
  const { stallMs } = context.retry;
  const stalled = () => attempt.abort(new ModelError("network", `${model.id} sent nothing for ${stallMs / 1000} s.`));
  const timer = setTimeout(stalled, clampDelay(stallMs));
  const pingsMs = stallMs * STALLS_OF_PINGS;
  const onlyPings = `${model.id} sent nothing but pings for ${pingsMs / 1000} s.`;
  const pingedOut = () => attempt.abort(new ModelError("network", onlyPings, { maxRetries: 1 }));
  const pingTimer = setTimeout(pingedOut, clampDelay(pingsMs));
  const read = async () => {
    for await (const event of model.stream(body, attempt.signal)) {
      attempt.signal.throwIfAborted();
      timer.refresh();
      if (event.type !== "ping") pingTimer.refresh();
      addToReply(reply, event);
      if ((event.type === "text" || event.type === "thinking") && event.text) {
        context.emit({ type: event.type, text: event.text });
      }
    }
  };
  try {
    await unlessAborted(read(), attempt.signal);
  } catch (error) {
    throw attempt.signal.aborted ? attempt.signal.reason : error;
  } finally {
    clearTimeout(timer);
    clearTimeout(pingTimer);
    context.signal.removeEventListener("abort", forward);
  }
  const { usage, stopReason, refusal } = reply;
  if (!stopReason) throw new ModelError("network", `The reply from ${model.id} was cut off before its end.`);
  // A refused reply's calls never run. In the history they would look like calls whose outcome is unknown.
  const content = reply.content.filter(({ type }) => stopReason !== "refusal" || type !== "tool_use");
  const message: AssistantMessage = { role: "assistant", content, model: model.id, usage, stop_reason: stopReason };
  return refusal ? { ...message, refusal } : message;
}
