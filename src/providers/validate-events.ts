// A wire trusts its API's published types, and a server that imitates the API may not keep to them.
import { ModelError, type ModelEvent } from "../core/model/model.ts";

const TEXT_FIELDS = ["text", "id", "name", "arguments", "signature"] as const;

/** Checks field types: a bad value would be logged and fail every later request, and a NaN would disable the budget. */
export async function* validateEvents(modelId: string, events: AsyncIterable<ModelEvent>): AsyncGenerator<ModelEvent> {
  try {
    for await (const event of events) yield validate(event);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new ModelError("server", `${modelId} sent an event that does not have its API's form: ${error.message}.`);
  }
}

function validate(event: ModelEvent): ModelEvent {
  if (event.type === "usage") {
    const counts = Object.entries(event.usage).map(([name, count]) => [name, Number(count)] as const);
    return { ...event, usage: Object.fromEntries(counts.filter(([, count]) => Number.isFinite(count))) };
  }
  const fields: Partial<Record<"type" | (typeof TEXT_FIELDS)[number], unknown>> = event;
  for (const name of TEXT_FIELDS) {
    if (!(name in fields)) continue;
    fields[name] ??= name === "id" || name === "signature" ? undefined : "";
    if (typeof (fields[name] ?? "") !== "string") throw new TypeError(`its ${name} is not text`);
  }
  return event;
}
