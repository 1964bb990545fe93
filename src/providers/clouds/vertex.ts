// Claude on Google Vertex AI: Anthropic's Messages, at an address that names the project, the region and the model.
import { ModelError } from "../../core/model/model.ts";
import { switchIn } from "../../platform/process/variables.ts";
import { gatewayHeaders } from "../gateway.ts";
import type { HttpPost, Target } from "../wire.ts";
import { cloudId } from "./claude-ids.ts";
import {
  addressIn,
  type CloudModel,
  type CloudRequest,
  fieldsOf,
  pathPart,
  plainName,
  REGIONAL_PRICE,
} from "./cloud.ts";

const PROJECT_VARIABLES = ["ANTHROPIC_VERTEX_PROJECT_ID", "GCLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT"];

export function vertex(request: CloudRequest): CloudModel {
  const { env } = request;
  const viaGateway = switchIn(env, "CLAUDE_CODE_SKIP_VERTEX_AUTH") ?? false;
  const name = cloudId(request, { viaGateway, spell: (model, date) => (date ? `${model}@${date}` : model) });
  const region = plainName(env, ...regionVariablesOf(name), "CLOUD_ML_REGION") ?? "us-east5";
  return {
    name,
    priceFactor: region === "global" ? 1 : REGIONAL_PRICE,
    endpoint: {
      wire: "anthropic",
      ...addressIn(env, ["ANTHROPIC_VERTEX_BASE_URL"], `https://${hostOf(region)}/v1`),
      ...(viaGateway ? request.gatewayLogin() : { keySource: "your Google Cloud login", login: { cloud: "google" } }),
      bearer: true,
      headers: gatewayHeaders(env),
      adapt: (post, target) => prediction(post, target, region),
    },
  };
}

/** Claude Code has a variable for each model's region. Some put the family first, and some the version. */
function regionVariablesOf(name: string): string[] {
  const family = /[a-z]+/.exec(name.replace(/^claude-/, ""))?.[0].toUpperCase();
  const version = /\d(-\d\b)?/.exec(name)?.[0].replace("-", "_");
  return [`${family}_${version}`, `${version}_${family}`, `${version}_0_${family}`].map(
    (model) => `VERTEX_REGION_CLAUDE_${model}`,
  );
}

function hostOf(region: string): string {
  if (region === "global") return "aiplatform.googleapis.com";
  const spansRegions = region === "us" || region === "eu";
  return spansRegions ? `aiplatform.${region}.rep.googleapis.com` : `${region}-aiplatform.googleapis.com`;
}

function prediction(post: HttpPost, { baseUrl, name, env, credential }: Target, region: string): HttpPost {
  const project = PROJECT_VARIABLES.map((variable) => env[variable]?.trim()).find(Boolean) ?? credential?.project;
  if (!project) throw new ModelError("auth", "No Google Cloud project is chosen. Set ANTHROPIC_VERTEX_PROJECT_ID.");
  const { "anthropic-version": _, ...headers } = post.headers;
  const location = `projects/${pathPart(project)}/locations/${region}`;
  return {
    url: `${baseUrl}/${location}/publishers/anthropic/models/${pathPart(name)}:streamRawPredict`,
    headers: { ...credential?.headers, ...headers },
    body: JSON.stringify({ anthropic_version: "vertex-2023-10-16", ...fieldsOf(post) }),
  };
}
