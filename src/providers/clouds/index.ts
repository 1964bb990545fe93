// The providers `bedrock`, `vertex`, `foundry` and `azure`. This folder is loaded only when one of them is used.
import type { CloudProvider } from "../../platform/cloud-choice.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { factsOf, lookUp, type ModelInfo, type Price } from "../catalogue.ts";
import { anthropicLogin, lowerCased, type Providers } from "../endpoints.ts";
import { vendorName } from "../family.ts";
import { vendorOf } from "../names.ts";
import type { Endpoint } from "../wire.ts";
import { azure, foundry } from "./azure.ts";
import type { CloudModel, CloudRequest } from "./cloud.ts";
import { vertex } from "./vertex.ts";

const CLOUDS: Record<CloudProvider, (request: CloudRequest) => CloudModel | Promise<CloudModel>> = {
  bedrock: async (request) => (await import("./bedrock.ts")).bedrock(request),
  vertex,
  foundry,
  azure,
};

/** The least that any Claude since the fourth generation has, for an ARN or a deployment whose name says nothing. */
const ANY_CLAUDE = { window: 200_000, maxOutput: 32_000 };

/** A model's name at a cloud, its endpoint, and what is known of it. Nothing is sent, and no login is tried. */
export async function inCloud(
  provider: CloudProvider,
  asked: string,
  { env, providers, renamed = {} }: { env: Environment; providers: Providers; renamed?: Record<string, string> },
) {
  const gatewayLogin = () => anthropicLogin(providers, env) ?? { keySource: "ANTHROPIC_AUTH_TOKEN" };
  const { name, priceFactor, ...found } = await CLOUDS[provider]({ name: asked, env, renamed, gatewayLogin });
  // What an ARN stands for is known if modelOverrides gives it.
  const standsFor = Object.keys(renamed).find((id) => renamed[id] === name) ?? name;
  const { headers, window, wire } = providers[provider] ?? {};
  const endpoint: Endpoint = {
    ...found.endpoint,
    ...(provider === "azure" && wire && { wire }),
    provider,
    window,
    standsFor,
    headers: { ...found.endpoint.headers, ...lowerCased(headers) },
  };
  const model = vendorName(standsFor);
  const facts = await factsOf(provider, model);
  const { price } = await lookUp(vendorOf(model) ?? "", model);
  const listed: ModelInfo & { borrowedFrom?: string } = {
    ...facts,
    ...(endpoint.wire === "anthropic" && !facts.window && ANY_CLAUDE),
    price: price && priceFactor ? scaled(price, priceFactor) : undefined,
  };
  return { name, standsFor, endpoint, listed };
}

function scaled({ input, output, cacheRead = input, cacheWrite = input, long }: Price, factor: number): Price {
  return {
    input: input * factor,
    output: output * factor,
    cacheRead: cacheRead * factor,
    cacheWrite: cacheWrite * factor,
    long: long && { above: long.above, price: scaled(long.price, factor) },
  };
}
