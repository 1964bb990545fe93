import { messageOf } from "../core/errors.ts";
import { type Command, type Extension, emitWarning, type Host } from "../core/extension.ts";
import { defineTopic, notesOf } from "../core/log/topic.ts";
import type { Model } from "../core/model/model.ts";
import { withCommas } from "../core/util/format.ts";

/** Logged when `/model` changes the model. Only emitted, with `fallback`, when the fallback takes over. */
export const modelChoice = defineTopic<{ model: string; fallback?: true }>("model");

/** The models of one session. */
export interface SessionModels {
  chosen: Model;
  fallback?: Model;
  /** Whether the fallback has taken over the current run. */
  fallenBack: boolean;
  /** Whether the caller named the model, which then wins over a choice in the log. */
  explicit: boolean;
  resolve(name: string): Promise<Model>;
}

export function currentModel({ chosen, fallback, fallenBack }: SessionModels): Model {
  return (fallenBack && fallback) || chosen;
}

export function modelsExtension(host: Host, sessionModels: SessionModels): Extension {
  const { emit, log } = host;
  const recorded = () => notesOf(modelChoice, log.entries).at(-1)?.model;
  let restoring: Promise<void> | undefined;
  const restore = async () => {
    const name = recorded();
    if (!name || name === sessionModels.chosen.id) return;
    if (sessionModels.explicit) return void log.append(modelChoice.note({ model: sessionModels.chosen.id }));
    try {
      sessionModels.chosen = await sessionModels.resolve(name);
    } catch (error) {
      const text = `This session was on ${name}, and goes on with ${sessionModels.chosen.id}. ${messageOf(error)}`;
      emitWarning(host, text);
    }
  };
  const restored = () => (restoring ??= restore());

  const commands: Command[] = [
    {
      name: "model",
      description: "Show the model, or change it",
      argumentHint: "[name]",
      instant: true,
      async run(name) {
        await restored();
        if (name) {
          sessionModels.chosen = await sessionModels.resolve(name);
          sessionModels.fallenBack = false;
          log.append(modelChoice.note({ model: sessionModels.chosen.id }));
        }
        const { id, window } = currentModel(sessionModels);
        return `Model: ${id}, with a window of ${withCommas(window)} tokens.`;
      },
    },
    {
      name: "cost",
      description: "Show the session's cost, tokens and cache hit rate",
      instant: true,
      run: async () => (await import("./cost-report.ts")).costReport(log.entries),
    },
  ];
  return {
    name: "models",
    commands: () => commands,
    onStart: restored,
    async aroundModel(step, next) {
      const { fallback: model } = sessionModels;
      if (!model || model.id === step.model.id) return next(step);
      const onTakeOver = () => {
        sessionModels.fallenBack = true;
        emit(modelChoice.note({ model: model.id, fallback: true }));
      };
      return (await import("./fallback.ts")).withFallback(step, next, { model, emit, onTakeOver });
    },
    onEnd() {
      if (sessionModels.fallenBack) emit(modelChoice.note({ model: sessionModels.chosen.id }));
      sessionModels.fallenBack = false;
      return undefined;
    },
  };
}
