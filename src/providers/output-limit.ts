// Room for a reply is kept free in the window, so the output limit starts modest, and rises when a model needs more.
import { type Model, ModelError, type ModelRequest } from "../core/model/model.ts";
import { withCommas } from "../core/util/format.ts";

/** Thinking counts against the limit, and at the two highest efforts there is much of it. */
const FOR_HIGHEST_EFFORTS = 64_000;

/** How providers say which output limit they would take. */
const STATED_LIMIT = [
  /max_tokens: \d+ > (\d+)/,
  /supports at most (\d+) (?:completion|output) tokens/,
  /max_?(?:output_?|completion_)?tokens.{0,80}?(?:<=|less than or equal to|model limit of|\[1,) `?(\d+)/i,
  /maximum tokens you requested exceeds the model limit of (\d+)/,
];

/**
 * The model with a limit that doubles, up to `largest`, after each reply that it cut off. Without that, a reply that
 * is all thinking would be asked for again and cut at the same place. A provider that states a lower limit is believed.
 */
export function withAdaptiveOutput(model: Model, largest: number, warn: (text: string) => void): Model {
  let limit = model.maxOutput;
  let ceiling = largest;
  const raiseTo = (wanted: number) => {
    limit = Math.max(limit, Math.min(wanted, ceiling));
  };

  async function* send(request: ModelRequest, signal: AbortSignal) {
    // A caller's own limit, such as a budget's, is never raised.
    const sent = Math.min(request.maxTokens ?? limit, ceiling < largest ? ceiling : Infinity);
    const unchanged = sent === (request.maxTokens ?? model.maxOutput) && ceiling === largest;
    for await (const event of model.stream(unchanged ? request : { ...request, maxTokens: sent }, signal)) {
      if (event.type === "stop" && event.reason === "max_tokens" && sent === limit) raiseTo(limit * 2);
      yield event;
    }
  }

  return {
    ...model,
    get maxOutput() {
      return limit;
    },
    async *stream(request, signal) {
      if (request.effort === "xhigh" || request.effort === "max") raiseTo(FOR_HIGHEST_EFFORTS);
      const asked = request.maxTokens ?? limit;
      try {
        yield* send(request, signal);
      } catch (error) {
        const stated = statedLimit(error);
        if (!stated || stated >= asked) throw error;
        ceiling = stated;
        limit = Math.min(limit, stated);
        warn(`${model.id} writes at most ${withCommas(stated)} tokens in a reply, so that limit is used.`);
        yield* send(request, signal);
      }
    },
  };
}

function statedLimit(error: unknown): number | undefined {
  if (!(error instanceof ModelError) || error.kind !== "invalid") return undefined;
  return STATED_LIMIT.map((shape) => Number(shape.exec(error.message)?.[1])).find(Boolean);
}
