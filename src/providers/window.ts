// A server knows its window better than any setting does. It says so when asked, or when it refuses a request.
import { fold, type Log } from "../core/log/log.ts";
import { defineTopic } from "../core/log/topic.ts";
import { type Model, ModelError } from "../core/model/model.ts";
import { outputWithin } from "./catalogue.ts";

/** What a server that the user runs has said of itself. */
export interface Server {
  readonly window: number | undefined;
  /** How to get a larger window, as a sentence. */
  readonly advice: string | undefined;
  /** Brings the two up to date. Throws ModelError. */
  ask(signal: AbortSignal): Promise<unknown>;
}

export type ServedModel = Model & { server?: Server };

/** A window that a server stated. It is ignored once the model's configured window differs from `configured`. */
interface Stated {
  model: string;
  configured: number;
  window: number;
}

const windowTopic = defineTopic<Stated>("context-window");

export type StatedWindows = ReturnType<typeof statedWindows>;

/** Kept in the log, so that a resumed session knows them too. */
export function statedWindows(log: Log) {
  const all = fold(log, new Map<string, Stated>(), (windows, entry) => {
    const stated = windowTopic.read(entry);
    return stated ? windows.set(stated.model, stated) : windows;
  });
  return {
    of: (modelId: string) => all().get(modelId),
    add: (stated: Stated) => void log.append(windowTopic.note(stated)),
  };
}

/** The model with the window that is `given`, or else its own, unless its server has a smaller one. */
export function withWindow(
  model: ServedModel,
  given: number | undefined,
  known: () => StatedWindows | undefined,
): ServedModel {
  const { server } = model;
  const configured = () => (server?.window ? Math.min(server.window, given ?? Infinity) : (given ?? model.window));
  const fitted: ServedModel = {
    id: model.id,
    searchesWeb: model.searchesWeb,
    server,
    cost: model.cost?.bind(model),
    get window() {
      const stated = known()?.of(model.id);
      return stated?.configured === configured() ? stated.window : configured();
    },
    get maxOutput() {
      return fitted.window < model.window ? outputWithin(fitted.window, model.maxOutput) : model.maxOutput;
    },
    async *stream(request, signal) {
      const limit = fitted.maxOutput < model.maxOutput && { maxTokens: request.maxTokens ?? fitted.maxOutput };
      try {
        yield* model.stream({ ...request, ...limit }, signal);
      } catch (error) {
        const window = error instanceof ModelError ? error.details.window : undefined;
        if (window && window < fitted.window) known()?.add({ model: model.id, configured: configured(), window });
        throw error;
      }
    },
  };
  return fitted;
}
