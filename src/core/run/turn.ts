import type { Host, Step } from "../extension.ts";
import { type AssistantMessage, textOf, type Usage } from "../model/message.ts";
import type { Model } from "../model/model.ts";
import type { PartialReply } from "../model/reply.ts";
import { type RetryPolicy, request } from "../model/request.ts";
import { promptTokens } from "../model/spending.ts";
import type { Kernel } from "./types.ts";

/** Asks the model for the conversation's next reply, through every `aroundModel`, and logs it. */
export function takeTurn({ host, extensions, retry }: Kernel, signal: AbortSignal, toolChoice?: "none") {
  const send = async (step: Step) => {
    const { log, emit } = host;
    const record = (message: AssistantMessage) =>
      log.append({ type: "assistant", message, costUsd: costOf(step.model, message.usage) });
    const onDiscard = ({ content, usage }: PartialReply) => {
      // The user has read what was streamed before they interrupted, so the model should know it too.
      const text = signal.aborted ? textOf(content) : "";
      if (!text) return charge(host, step.model, "failed attempt", usage);
      record({
        role: "assistant",
        content: [{ type: "text", text }],
        model: step.model.id,
        usage,
        stop_reason: "aborted",
      });
    };
    return withBudgetLock(host, retry, async () => {
      let reply = await request(step, { signal, retry, emit, onDiscard });
      for (const extension of extensions) reply = (await extension.reviseReply?.(reply)) ?? reply;
      record(reply);
      return reply;
    });
  };
  const wrapped = extensions.reduceRight<typeof send>(
    (next, extension) => (step) => extension.aroundModel?.(step, next) ?? next(step),
    send,
  );
  return wrapped({ ...host.step(), ...(toolChoice && { toolChoice }) });
}

/** A model call that is charged to the session but is no part of its conversation. */
export function sideCall(host: Host, retry: RetryPolicy, purpose: string, step: Step): Promise<AssistantMessage> {
  return withBudgetLock(host, retry, async () => {
    const reply = await request(step, {
      signal: host.signal,
      retry,
      emit: (event) => event.type === "retry" && host.emit(event),
      onDiscard: ({ usage }) => charge(host, step.model, purpose, usage),
    });
    charge(host, step.model, purpose, reply.usage);
    return reply;
  });
}

function withBudgetLock(host: Host, { budget }: RetryPolicy, work: () => Promise<AssistantMessage>) {
  return budget ? budget.lock(work, host.signal) : work();
}

function charge({ log }: Host, model: Model, purpose: string, usage: Usage): void {
  if (promptTokens(usage) + usage.output_tokens === 0) return;
  log.append({ type: "usage", model: model.id, purpose, usage, costUsd: costOf(model, usage) });
}

function costOf(model: Model, usage: Usage): number | null {
  return model.cost?.(usage) ?? null;
}
