import type { Config, Settings } from "../config/types.ts";
import { UsageError } from "../core/errors.ts";
import type { Extension, Host } from "../core/extension.ts";
import type { Entry } from "../core/log/log.ts";
import { notesOf } from "../core/log/topic.ts";
import { type Budget, createBudget, unknownPrice } from "../core/model/budget.ts";
import { EFFORTS, type Effort, type Model } from "../core/model/model.ts";
import { spendingOf } from "../core/model/spending.ts";
import { createProcesses, type Environment } from "../platform/process/spawn.ts";
import { wholeNumberIn } from "../platform/process/variables.ts";
import { type Connection, connect } from "../providers/connect.ts";
import { sessionEffort } from "../providers/effort.ts";
import { isCloud, providersOf } from "../providers/endpoints.ts";
import {
  currentModel,
  modelChoice,
  modelsExtension,
  restoreModel,
  type SessionModels,
} from "../providers/extension.ts";
import { configuredModel, isAtVendor, smallModel } from "../providers/names.ts";
import { effortIn } from "../providers/variables.ts";
import { type StatedWindows, statedWindows, withWindow } from "../providers/window.ts";
import type { LoginPlace } from "../providers/wire.ts";
import type { SessionOptions } from "./options.ts";

export interface Models {
  /** The model that the conversation is on now. */
  current(): Model;
  /** The effort of the next request. Undefined leaves it to the model. */
  effort(): Effort | undefined;
  /** Any name that `--model` takes, or `fast`, `good` or `inherit`. */
  resolve(name: string): Promise<Model>;
  budget?: Budget;
}

/**
 * Options win over Claude Code's variables, and those over settings. A model that cannot be used is a UsageError,
 * before anything is sent. A caller that will send requests gives the `processes` that are to own the logins.
 */
export async function chooseModels(
  options: SessionOptions,
  { settings, projectDir }: Config,
  env: Environment,
  processes = createProcesses(env),
  isModelResumed = false,
) {
  checkOptions(options);
  let session: { host: Host; firstEntry: number; windows: StatedWindows } | undefined;
  const warn = (text: string) => session?.host.emit({ type: "notice", level: "warning", text });
  // A login runs outside the sandbox, so it must not find a script that an unattended worker has written.
  const loginPlace = { processes, cwd: options.unattended ? "/" : projectDir };
  const sessionModels = await loadModels(options, settings, loginPlace, warn, () => session?.windows, isModelResumed);
  const spent = () => (session ? spendingOf(session.host.log.entries.slice(session.firstEntry)).costUsd : 0);
  const { maxRetries: retriesSet, stallTimeout } = settings.requests ?? {};
  const maxRetries = wholeNumberIn(env, "CLAUDE_CODE_MAX_RETRIES", 0) ?? retriesSet;
  const stallMs = wholeNumberIn(env, "API_TIMEOUT_MS") ?? (stallTimeout && stallTimeout * 1000);
  const budget = options.maxBudgetUsd === undefined ? undefined : createBudget(options.maxBudgetUsd, spent);
  // A child is given its parent's effort, which may be none although the settings name one.
  const configuredEffort = options.effort || options.inherited ? undefined : effortIn(env, settings.effortLevel);
  const effort = sessionEffort(options.effort, configuredEffort);
  let restoreWarning: string | undefined;
  return {
    models: {
      current: () => currentModel(sessionModels),
      effort: effort.current,
      resolve: sessionModels.resolve,
      budget,
    },
    /** Call it before `extension`, with the entries of the session that goes on. */
    async restore(stored: readonly Entry[]): Promise<void> {
      restoreWarning = await restoreModel(sessionModels, stored);
    },
    effortExtension: effort.extension,
    extension(host: Host): Extension {
      session = { host, firstEntry: host.log.entries.length, windows: statedWindows(host.log) };
      if (restoreWarning) warn(restoreWarning);
      const extension = modelsExtension(host, sessionModels);
      return {
        ...extension,
        async onStart() {
          await extension.onStart?.();
          recordModel(host, sessionModels.chosen, options, settings);
        },
      };
    },
    retry: {
      ...(maxRetries !== undefined && { maxRetries }),
      ...(stallMs !== undefined && { stallMs }),
      ...options.retry,
      ...(budget && { budget }),
    },
  };
}

/** The models are chosen before the session exists, and reach it through `warn` and `windows`. */
async function loadModels(
  options: SessionOptions,
  settings: Settings,
  loginPlace: LoginPlace,
  warn: (text: string) => void,
  windows: () => StatedWindows | undefined,
  isModelResumed: boolean,
) {
  const {
    catalogue: overrides = {},
    models: tiers = {},
    availableModels: available,
    modelOverrides: renamed,
  } = settings;
  const { env } = loginPlace.processes;
  const providers = providersOf(settings);
  const window = options.contextWindow ?? settings.context?.window;
  const connection: Connection = { env, providers, overrides, window, warn, available, renamed, loginPlace };
  // One object for each model, since it remembers what its provider has refused.
  const loaded = new Map<string, Model>();
  const load = async (given: string | Model): Promise<Model> => {
    const named = typeof given === "string";
    const fresh = named ? (loaded.get(given) ?? (await connect(given, connection))) : given;
    const model = (named && loaded.get(fresh.id)) || withWindow(fresh, window, windows);
    if (options.maxBudgetUsd !== undefined && !model.cost) throw new UsageError(unknownPrice(model));
    loaded.set(model.id, model);
    return model;
  };
  const resolve = async (name: string): Promise<Model> => {
    if (name === "inherit") return currentModel(sessionModels);
    if (options.parentModel) return options.parentModel(name);
    connection.home = providerOf(sessionModels.chosen);
    if (name !== "fast" && name !== "good") return load(name);
    // A host that brings its own Model has chosen no vendor for us to contact.
    const small = typeof options.model === "object" ? undefined : smallModel(sessionModels.chosen.id, providers, env);
    const tier = name === "fast" ? (options.fastModel ?? tiers.fast ?? small) : (options.goodModel ?? tiers.good);
    return tier ? load(tier) : currentModel(sessionModels);
  };
  const fallback = options.fallbackModel ?? settings.fallbackModel;
  const chosen = await load(options.model ?? configuredModel(settings.model, providers, env)).catch((error) => {
    if (!isModelResumed || !(error instanceof UsageError)) throw error;
    const wayOut = "To send its history to another model, pass --model.";
    throw new UsageError(`This session was on ${options.model}, which cannot be used now. ${error.message} ${wayOut}`);
  });
  connection.home = providerOf(chosen);
  const sessionModels: SessionModels = {
    chosen,
    fallback: fallback ? await load(fallback) : undefined,
    fallenBack: false,
    explicit: options.model !== undefined,
    resolve,
    // The fallback, the trust in a project's models and the sandbox's variables were all decided for the first model.
    needsRestart: (model) => isCloud(providerOf(model), providers) && providerOf(model) !== providerOf(chosen),
  };
  // A mistake in a flag is bad usage, and should not wait for the first worker.
  for (const named of [options.fastModel, options.goodModel]) if (typeof named === "string") await load(named);
  return sessionModels;
}

/**
 * Logs the model as `/model` would if it is a cloud's, or was named at a server other than its vendor's. The session then
 * stays there when it is resumed without the flag.
 */
function recordModel({ log }: Host, model: Model, options: SessionOptions, { providers = {} }: Settings): void {
  if (typeof options.model === "object" || notesOf(modelChoice, log.entries).length > 0) return;
  const isKept = isCloud(providerOf(model), providers) || (options.model !== undefined && !isAtVendor(model.id));
  if (isKept) log.append(modelChoice.note({ model: model.id }));
}

const providerOf = ({ id }: Model) => id.split("/")[0] ?? "";

function checkOptions({ effort, contextWindow, maxBudgetUsd }: SessionOptions): void {
  if (effort !== undefined && !EFFORTS.includes(effort)) {
    throw new UsageError(`The effort must be one of ${EFFORTS.join(", ")}, not ${effort}.`);
  }
  if (contextWindow !== undefined && !(Number.isInteger(contextWindow) && contextWindow > 0)) {
    throw new UsageError(`The context window must be a whole number of tokens above 0, not ${contextWindow}.`);
  }
  if (maxBudgetUsd !== undefined && !(maxBudgetUsd >= 0)) {
    throw new UsageError(`The budget must be an amount of US dollars, not ${maxBudgetUsd}.`);
  }
}
