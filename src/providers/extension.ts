import { messageOf } from "../core/errors.ts";
import type { Command, Extension, Host } from "../core/extension.ts";
import { defineTopic } from "../core/log/topic.ts";
import type { Model } from "../core/model/model.ts";

/** Logged when `/model` changes the model. Only emitted, with `fallback`, when the fallback takes over. */
export const modelChoice = defineTopic<{ model: string; fallback?: true }>("model");

/** The models of one session. */
export interface Lineup {
  chosen: Model;
  fallback?: Model;
  /** Whether the fallback has taken over the current run. */
  fallenBack: boolean;
  /** Whether the caller named the model, which then wins over a choice in the log. */
  explicit: boolean;
  resolve(name: string): Promise<Model>;
}

export function currentModel({ chosen, fallback, fallenBack }: Lineup): Model {
  return (fallenBack && fallback) || chosen;
}

export function modelsExtension(host: Host, lineup: Lineup): Extension {
  const { emit, log } = host;
  const recorded = () => log.entries.map(modelChoice.read).findLast(Boolean)?.model;
  let restoring: Promise<void> | undefined;
  const restore = async () => {
    const name = recorded();
    if (!name || name === lineup.chosen.id) return;
    if (lineup.explicit) return void log.append(modelChoice.note({ model: lineup.chosen.id }));
    try {
      lineup.chosen = await lineup.resolve(name);
    } catch (error) {
      const text = `This session was on ${name}, and goes on with ${lineup.chosen.id}. ${messageOf(error)}`;
      emit({ type: "notice", level: "warning", text });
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
          lineup.chosen = await lineup.resolve(name);
          lineup.fallenBack = false;
          log.append(modelChoice.note({ model: lineup.chosen.id }));
        }
        const { id, window } = currentModel(lineup);
        return `Model: ${id}, with a window of ${window.toLocaleString("en-US")} tokens.`;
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
      const { fallback: model } = lineup;
      if (!model || model.id === step.model.id) return next(step);
      const onTakeOver = () => {
        lineup.fallenBack = true;
        emit(modelChoice.note({ model: model.id, fallback: true }));
      };
      return (await import("./fallback.ts")).withFallback(step, next, { model, emit, onTakeOver });
    },
    onEnd() {
      if (lineup.fallenBack) emit(modelChoice.note({ model: lineup.chosen.id }));
      lineup.fallenBack = false;
      return undefined;
    },
  };
}
