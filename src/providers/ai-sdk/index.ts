// `gaffer-agent/ai-sdk`: any language model of the Vercel AI SDK, as a Model. Only that package's types are used.
import type { LanguageModelV3, SharedV3ProviderOptions } from "@ai-sdk/provider";
import { UsageError } from "../../core/errors.ts";
import type { Effort, Model } from "../../core/model/model.ts";
import { limitsOf, lookUp, type ModelInfo } from "../catalogue.ts";
import { vendorOf } from "../names.ts";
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
  // Clouds put a region and the vendor before the name: us.anthropic.claude-...
  const name = model.modelId.replace(/^([a-z-]+\.)+(?=[a-z])/, "");
  const vendor = vendorOf(name) ?? "";
  const { price, ...listed } = await lookUp(vendor, name);
  const direct = model.provider.split(".")[0] === vendor && !model.provider.includes("vertex");
  const limits = limitsOf(own, direct ? { ...listed, price } : listed);

  const attempt: Model["stream"] = async function* (request, abortSignal) {
    const call = callOptionsOf(id, request);
    const given = typeof providerOptions === "function" ? providerOptions(request.effort) : providerOptions;
    for (const [provider, values] of Object.entries(given ?? {})) {
      call.providerOptions[provider] = { ...call.providerOptions[provider], ...values };
    }
    try {
      const maxOutputTokens = request.maxTokens ?? limits.maxOutput;
      const { stream } = await model.doStream({ ...call, maxOutputTokens, abortSignal });
      yield* readParts(stream);
    } catch (error) {
      abortSignal.throwIfAborted();
      throw failureOf(id, error);
    }
  };
  return { id, ...limits, stream: recovering(id, attempt, onWarning) };
}
