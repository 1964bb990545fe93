// How each kind of server tells its limits. Every question goes to the host of the configured address.
import { ModelError } from "../../core/model/model.ts";
import { isObject } from "../../core/util/json.ts";
import type { Target, Wire } from "../wire.ts";
import { stream as chat } from "../wires/chat.ts";
import { askJson, rootOf } from "./http.ts";
import { ollamaWire } from "./ollama-wire.ts";

export interface ServerFacts {
  window?: number;
  /** How to get a larger window, as a sentence. Absent if the server told nothing. */
  advice?: string;
  /** Set if the model cannot call tools: what to do about it, as a sentence. */
  withoutTools?: string;
  /** To be used in place of the configured one. */
  wire?: Wire;
}

/** Ollama's own default is 4,096 on most machines, and a model's full length may not fit in memory. */
const OLLAMA_WINDOW = 32_768;

export async function factsOfServer(target: Target, signal: AbortSignal): Promise<ServerFacts> {
  const named = target.provider === "ollama" && (await ofOllama(target, signal));
  if (named) return named;
  const listing = `${target.baseUrl}${target.wire === "anthropic" ? "/v1" : ""}/models`;
  const models = modelsIn(await askJson(target, { url: listing }, signal));
  const model = models.find(({ id }) => id === target.name);
  const owner = (model ?? models[0])?.owned_by;
  if (owner === "llamacpp") return ofLlamaCpp(target, signal);
  if (owner === "organization_owner") return ofLmStudio(target, signal);
  const window = count(model?.max_model_len);
  if (window) return { window, advice: "For a larger window, start vLLM with a higher --max-model-len." };
  if (target.provider === "ollama") return { window: target.window ?? OLLAMA_WINDOW };
  // Each of Ollama's names ends in a tag, such as `:latest`.
  const tagged = models.length > 0 && models.every(({ id }) => String(id).includes(":"));
  return (tagged && (await ofOllama(target, signal))) || {};
}

/** Ollama gives a model the window that a request asks for, up to the length that the model was trained for. */
async function ofOllama(target: Target, signal: AbortSignal): Promise<ServerFacts | undefined> {
  const shown = await askJson(target, { url: `${rootOf(target)}/api/show`, body: { model: target.name } }, signal);
  if (typeof shown.error === "string" && /^model .* not found/.test(shown.error)) {
    const advice = `Get it with \`ollama pull ${target.name}\`, or see \`ollama list\`.`;
    throw new ModelError("invalid", `Ollama does not have the model ${target.name}. ${advice}`);
  }
  const { model_info: info, parameters, capabilities, remote_host } = shown;
  if (!isObject(info)) return undefined;
  const trained = count(info[`${info["general.architecture"]}.context_length`]);
  const inModelfile = count(/^num_ctx\s+(\d+)/m.exec(String(parameters))?.[1]);
  // A model in Ollama's cloud takes none of this machine's memory.
  const inCloud = remote_host || /[:-]cloud$/.test(target.name);
  const usual = (inCloud && trained) || inModelfile || count(target.env.OLLAMA_CONTEXT_LENGTH) || OLLAMA_WINDOW;
  const window = Math.min(target.window ?? usual, trained ?? Infinity);
  const lacks = (capability: string) => Array.isArray(capabilities) && !capabilities.includes(capability);
  return {
    window,
    advice:
      window === trained
        ? "That is all that this model was trained for."
        : "For a larger window, pass --context-window, and Ollama loads the model with it.",
    ...(lacks("tools") && { withoutTools: "Choose a model for which `ollama show` lists the capability tools." }),
    wire: ollamaWire({ window, blind: lacks("vision") }),
  };
}

async function ofLlamaCpp(target: Target, signal: AbortSignal): Promise<ServerFacts> {
  const url = `${rootOf(target)}/props?model=${encodeURIComponent(target.name)}`;
  const { default_generation_settings: slot, chat_template_caps: template } = await askJson(target, { url }, signal);
  // The server leaves the tools out of such a template's prompt, and reports no error.
  const dropsTools = isObject(template) && template.supports_tools === false;
  // A CPU can take longer over a prompt than the stall timer allows.
  const withProgress: Wire = (...call) => chat(...call, { return_progress: true });
  return {
    window: isObject(slot) ? count(slot.n_ctx) : undefined,
    advice: "For a larger window, start llama-server with a higher --ctx-size.",
    ...(dropsTools && { withoutTools: "Choose a model whose chat template has tools, or give llama-server one." }),
    ...(target.wire === "openai-chat" && { wire: withProgress }),
  };
}

/** LM Studio knows the window only of a model that is loaded. */
async function ofLmStudio(target: Target, signal: AbortSignal): Promise<ServerFacts> {
  const models = modelsIn(await askJson(target, { url: `${rootOf(target)}/api/v0/models` }, signal));
  return {
    window: count(models.find(({ id }) => id === target.name)?.loaded_context_length),
    advice: "For a larger window, load the model in LM Studio with a higher context length.",
  };
}

function modelsIn({ data }: Record<string, unknown>): Record<string, unknown>[] {
  return Array.isArray(data) ? data.filter(isObject) : [];
}

function count(value: unknown): number | undefined {
  const number = Number(value);
  return Number.isInteger(number) && number > 0 ? number : undefined;
}
