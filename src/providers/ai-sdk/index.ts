// `gaffer-agent/ai-sdk`: any language model of the Vercel AI SDK, as a Model. Only that package's types are used.
import type { LanguageModelV3, SharedV3ProviderOptions } from "@ai-sdk/provider";
import { UsageError } from "../../core/errors.ts";
import type { Effort, Model } from "../../core/model/model.ts";
import { factsOf, largestOutputOf, limitsOf, type ModelInfo } from "../catalogue.ts";
import { withAdaptiveOutput } from "../output-limit.ts";
import { recovering } from "../recovery.ts";
import { callOptionsOf } from "./prompt.ts";
import { failureOf, readParts } from "./reply.ts";

/** Limits and a price given here win over the catalogue. */
export interface AiSdkOptions extends ModelInfo {
  /** Passed with every call. A function can map the session's effort to the provider's own control. */
  providerOptions?: SharedV3ProviderOptions | ((effort: Effort | undefined) => SharedV3ProviderOptions);
  /** Called with what was left out of a request because the provider refused it. */
  onWarning?(text: string): void;
}

/** Adapts a model such as `bedrock("...")`. Keys, addresses and proxies are that provider's business. */
export async function fromAiSdk(model: LanguageModelV3, options: AiSdkOptions = {}): Promise<Model> {
  if (model?.specificationVersion !== "v3") {
    throw new UsageError(
      "fromAiSdk takes a language model object of AI SDK 6, such as bedrock(id). Update the provider.",
    );
  }
  const { providerOptions, onWarning = () => {}, ...own } = options;
  const id = `${model.provider}/${model.modelId}`;
  const provider = model.provider.includes("vertex") ? "vertex" : model.provider.replace(/\..*/, "");
  const listed = await factsOf(provider, model.modelId);
  const limits = limitsOf(own, listed);

  const attempt: Model["stream"] = async function* (request, abortSignal) {
    const call = callOptionsOf(id, request);
    const given = typeof providerOptions === "function" ? providerOptions(request.effort) : providerOptions;
    for (const [key, values] of Object.entries(given ?? {})) {
      call.providerOptions[key] = { ...call.providerOptions[key], ...values };
    }
    try {
      const maxOutputTokens = request.maxTokens ?? limits.maxOutput;
      const { stream } = await model.doStream({ ...call, maxOutputTokens, abortSignal });
      yield* readParts(id, stream);
    } catch (error) {
      abortSignal.throwIfAborted();
      throw failureOf(id, error);
    }
  };
  const recovered = { id, ...limits, stream: recovering(id, attempt, onWarning) };
  return withAdaptiveOutput(recovered, largestOutputOf(own, listed), onWarning);
}
