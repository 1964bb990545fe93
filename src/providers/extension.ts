import { messageOf, UsageError } from "../core/errors.ts";
import type { Command, Extension, Host, Step } from "../core/extension.ts";
import type { Entry } from "../core/log/log.ts";
import { defineTopic, notesOf } from "../core/log/topic.ts";
import type { AssistantMessage } from "../core/model/message.ts";
import type { Model } from "../core/model/model.ts";
import { endingOf } from "../core/run/ending.ts";
import { withCommas } from "../core/util/format.ts";
import type { ServedModel, Server } from "./window.ts";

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
  /** Whether the model is in a cloud that the session did not start in. */
  needsRestart(model: Model): boolean;
}

export function currentModel({ chosen, fallback, fallenBack }: SessionModels): Model {
  return (fallenBack && fallback) || chosen;
}

const recordedIn = (entries: readonly Entry[]) => notesOf(modelChoice, entries).at(-1)?.model;

/** Puts a stored session on the model that it was on, unless the caller named one. Returns a warning if it cannot. */
export async function restoreModel(
  sessionModels: SessionModels,
  stored: readonly Entry[],
): Promise<string | undefined> {
  const name = recordedIn(stored);
  if (!name || name === sessionModels.chosen.id || sessionModels.explicit) return undefined;
  try {
    sessionModels.chosen = await sessionModels.resolve(name);
    return undefined;
  } catch (error) {
    return `This session was on ${name}, and goes on with ${sessionModels.chosen.id}. ${messageOf(error)}`;
  }
}

export function modelsExtension(host: Host, sessionModels: SessionModels): Extension {
  const { emit, log } = host;

  /** The servers that have told their window in this run. Between runs, the user may restart one with another. */
  const asked = new Set<Server>();
  const askServer = async ({ server }: ServedModel = currentModel(sessionModels)) => {
    if (!server || asked.has(server)) return;
    // The request itself reports a server that cannot be reached, after its retries.
    await server.ask(host.signal).catch(() => {});
    if (server.window) asked.add(server);
  };
  const sendWithin = async (step: Step, next: (step: Step) => Promise<AssistantMessage>) => {
    // The fallback's wrapper around the chosen model hides its server.
    const model = step.model.id === sessionModels.chosen.id ? sessionModels.chosen : step.model;
    await askServer(model);
    return next(step).catch((error) => Promise.reject(withAdvice(error, model)));
  };

  const commands: Command[] = [
    {
      name: "model",
      description: "Show the model, or change it",
      argumentHint: "[name]",
      instant: true,
      needsOwner: (name) => name !== "",
      async run(name) {
        if (name) {
          const model = await sessionModels.resolve(name);
          if (sessionModels.needsRestart(model)) throw startInCloud(model);
          sessionModels.chosen = model;
          sessionModels.fallenBack = false;
          log.append(modelChoice.note({ model: sessionModels.chosen.id }));
        }
        await askServer();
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
    async onStart() {
      const { explicit, chosen } = sessionModels;
      const replacesStored = explicit && (recordedIn(log.entries) ?? chosen.id) !== chosen.id;
      if (replacesStored) log.append(modelChoice.note({ model: chosen.id }));
      await askServer();
    },
    async onPrompt() {
      await askServer();
      return undefined;
    },
    async aroundModel(step, next) {
      const { fallback: model } = sessionModels;
      const send = (one: Step) => sendWithin(one, next);
      if (!model || model.id === step.model.id) return send(step);
      const onTakeOver = () => {
        sessionModels.fallenBack = true;
        emit(modelChoice.note({ model: model.id, fallback: true }));
      };
      return (await import("./fallback.ts")).withFallback(step, send, { model, emit, onTakeOver });
    },
    onEnd() {
      asked.clear();
      if (sessionModels.fallenBack) emit(modelChoice.note({ model: sessionModels.chosen.id }));
      sessionModels.fallenBack = false;
      return undefined;
    },
  };
}

function startInCloud({ id }: Model): UsageError {
  return new UsageError(
    `${id} is in a cloud account, and what keeps work and keys there is set up when a session starts. ` +
      `To move this session there, leave it and resume it with --model ${id}.`,
  );
}

/** Adds to an overflow how to give the model's server a larger window. */
function withAdvice(error: unknown, { server }: ServedModel): unknown {
  const overflow = endingOf(error).reason === "overflow";
  if (overflow && server?.advice && error instanceof Error) error.message += ` ${server.advice}`;
  return error;
}
