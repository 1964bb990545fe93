// Microsoft Azure serves Claude (Foundry) and OpenAI's models on their vendors' own APIs. A model's name is a deployment's.
import { UsageError } from "../../core/errors.ts";
import { switchIn } from "../../platform/process/variables.ts";
import { keyIn } from "../endpoints.ts";
import { gatewayHeaders } from "../gateway.ts";
import { cloudId } from "./claude-ids.ts";
import { addressIn, type CloudModel, type CloudRequest, plainName } from "./cloud.ts";

const ENTRA = { keySource: "your Azure login", login: { cloud: "azure" } } as const;

export function foundry(request: CloudRequest): CloudModel {
  const { env } = request;
  const resource = env.ANTHROPIC_FOUNDRY_BASE_URL?.trim() ? "" : plainName(env, "ANTHROPIC_FOUNDRY_RESOURCE");
  if (resource === undefined) {
    throw new UsageError("Set ANTHROPIC_FOUNDRY_RESOURCE to the name of your resource, or ANTHROPIC_FOUNDRY_BASE_URL.");
  }
  const given = keyIn(env, "ANTHROPIC_FOUNDRY_AUTH_TOKEN", "ANTHROPIC_FOUNDRY_API_KEY");
  return {
    // A deployment may have any name, so only an alias is translated, as for a gateway.
    name: cloudId(request, { viaGateway: true, spell: (model) => model }),
    priceFactor: 1,
    endpoint: {
      wire: "anthropic",
      ...addressIn(env, ["ANTHROPIC_FOUNDRY_BASE_URL"], `https://${resource}.services.ai.azure.com/anthropic`),
      ...(given ?? (switchIn(env, "CLAUDE_CODE_SKIP_FOUNDRY_AUTH") ? request.gatewayLogin() : ENTRA)),
      bearer: given?.keySource !== "ANTHROPIC_FOUNDRY_API_KEY",
      headers: gatewayHeaders(env),
    },
  };
}

export function azure({ name, env }: CloudRequest): CloudModel {
  if (!env.AZURE_OPENAI_ENDPOINT?.trim()) {
    throw new UsageError(
      "Set AZURE_OPENAI_ENDPOINT to your resource's address, such as https://name.openai.azure.com.",
    );
  }
  const { baseUrl, baseUrlSource } = addressIn(env, ["AZURE_OPENAI_ENDPOINT"]);
  const apiKey = keyIn(env, "AZURE_OPENAI_API_KEY");
  return {
    name,
    priceFactor: 1,
    endpoint: {
      wire: "openai",
      baseUrl: baseUrl.replace(/(\/openai(\/v1)?)?$/, "/openai/v1"),
      baseUrlSource,
      ...(apiKey
        ? { keySource: apiKey.keySource, headers: { "api-key": apiKey.key } }
        : (keyIn(env, "AZURE_OPENAI_AD_TOKEN") ?? ENTRA)),
    },
  };
}
