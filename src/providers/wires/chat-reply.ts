// Reads a Chat Completions stream, in all the ways that servers write one.
import type { CompletionUsage } from "openai/resources/completions";
import type { StopReason, Usage } from "../../core/model/message.ts";
import { ModelError, type ModelEvent } from "../../core/model/model.ts";
import { usageFrom } from "../parts.ts";
import { DONE, refusal } from "../transport.ts";
import type { Target } from "../wire.ts";

interface Fragment {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: string | object | null };
  extra_content?: { google?: { thought_signature?: string } };
}

/** OpenRouter's form of the reasoning, which holds the vendor's signatures. */
type Detail = { type?: string; index?: number } & Record<string, unknown>;

interface Delta {
  content?: string | { text?: string }[] | null;
  refusal?: string | null;
  reasoning_content?: string | null;
  reasoning?: string | null;
  reasoning_details?: Detail[] | null;
  tool_calls?: Fragment[] | null;
}

interface Chunk {
  choices?: { delta?: Delta; finish_reason?: string | null; error?: unknown }[] | null;
  usage?: (CompletionUsage & { prompt_cache_hit_tokens?: number }) | null;
}

type Call = Extract<ModelEvent, { type: "tool_call" }> & { index?: number };

const STOPS: Record<string, StopReason> = { length: "max_tokens", content_filter: "refusal" };

export async function* readChat(
  target: Target,
  chunks: AsyncIterable<Chunk | typeof DONE>,
): AsyncGenerator<ModelEvent> {
  const calls: Call[] = [];
  const details: Detail[] = [];
  let finish: string | undefined;
  for await (const received of chunks) {
    if (received === DONE) {
      finish ??= "stop";
      break;
    }
    const { choices, usage } = received as Chunk;
    const { delta, finish_reason, error } = choices?.[0] ?? {};
    if (error) throw await refusal(target, JSON.stringify({ error }));
    if (delta) yield* textEvents(delta);
    for (const fragment of delta?.tool_calls ?? []) addFragment(calls, fragment);
    for (const detail of delta?.reasoning_details ?? []) addDetail(details, detail);
    if (delta?.tool_calls?.length || delta?.reasoning_details?.length) yield { type: "progress" };
    if (usage) yield { type: "usage", usage: usageOf(usage) };
    finish = finish_reason || finish;
  }
  if (!finish) return;
  if (finish === "error") throw new ModelError("server", `${target.id} failed in the middle of its reply.`);
  if (details.length > 0) yield { type: "thinking", text: "", signature: "details", replay: { details } };
  for (const { index: _, ...call } of calls) {
    // A call that the output limit cut before its first argument must not be run as one without arguments.
    yield { ...call, name: call.name || "unnamed", arguments: call.arguments || (finish === "length" ? "{" : "{}") };
  }
  // Servers report `stop` after calls, and `tool_calls` without any. So the calls themselves decide.
  yield { type: "stop", reason: STOPS[finish] ?? (calls.length > 0 ? "tool_use" : "end_turn") };
}

function* textEvents(delta: Delta): Generator<ModelEvent> {
  const field = delta.reasoning_content ? "reasoning_content" : "reasoning";
  const thinking = delta[field];
  if (thinking && typeof thinking === "string") yield { type: "thinking", text: thinking, replay: { field } };
  const { content } = delta;
  const text = Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : content || delta.refusal;
  if (text) yield { type: "text", text };
}

/** A new id or a new index opens a call. A fragment with neither extends the latest one. */
function addFragment(calls: Call[], fragment: Fragment): void {
  const id = fragment.id || undefined;
  const index = fragment.index ?? undefined;
  let call = calls.findLast(
    (open) =>
      (index === undefined || open.index === index) && (!id || open.id === id || (!open.id && open.index === index)),
  );
  if (!call) {
    call = { type: "tool_call", index, name: "", arguments: "" };
    calls.push(call);
  }
  const { name, arguments: piece } = fragment.function ?? {};
  call.id ??= id;
  call.name ||= name ?? "";
  call.arguments += piece && typeof piece === "object" ? JSON.stringify(piece) : (piece ?? "");
  call.signature ??= fragment.extra_content?.google?.thought_signature;
}

/** Text arrives in pieces and its signature after them. The vendor wants them back as one block. */
function addDetail(details: Detail[], detail: Detail): void {
  const last = details.at(-1);
  const field = detail.type === "reasoning.summary" ? "summary" : "text";
  const continues = last && last.type === detail.type && last.index === detail.index && !last.signature && !last.data;
  if (continues) Object.assign(last, detail, { [field]: `${last[field] ?? ""}${detail[field] ?? ""}` });
  else details.push({ ...detail });
}

function usageOf(usage: NonNullable<Chunk["usage"]>): Usage {
  const { prompt_tokens: prompt = 0, completion_tokens = 0, total_tokens = 0, prompt_tokens_details: cache } = usage;
  return usageFrom({
    prompt,
    // Some servers count reasoning in the total alone.
    output: Math.max(completion_tokens, total_tokens - prompt),
    cacheRead: cache?.cached_tokens ?? usage.prompt_cache_hit_tokens,
    cacheWrite: cache?.cache_write_tokens,
  });
}
