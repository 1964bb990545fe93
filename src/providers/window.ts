// A server knows its window better than any setting does, and says so when it refuses a request.
import { fold, type Log } from "../core/log/log.ts";
import { defineTopic } from "../core/log/topic.ts";
import { type Model, ModelError } from "../core/model/model.ts";
import { outputWithin } from "./catalogue.ts";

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

/** The model with the window that its server has stated, or else the one that is `given`, or else its own. */
export function withWindow(model: Model, given: number | undefined, known: () => StatedWindows | undefined): Model {
  const configured = () => given ?? model.window;
  const fitted: Model = {
    id: model.id,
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
