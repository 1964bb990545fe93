// Amazon Bedrock: Anthropic's Messages, signed with SigV4, and answered in AWS's binary event stream.
import { join } from "node:path";
import { Sha256 } from "@smithy/core/checksum";
import { parseKnownFiles } from "@smithy/core/config";
import { SignatureV4 } from "@smithy/signature-v4";
import type { Environment } from "../../platform/process/spawn.ts";
import { switchIn } from "../../platform/process/variables.ts";
import { userHome } from "../../platform/state/state.ts";
import { keyIn } from "../endpoints.ts";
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
import { bedrockEvents } from "./event-stream.ts";

/** The start of an inference profile's id, by the start of a region's name. Other regions use the global profiles. */
const GEOGRAPHIES = { "us-gov-": "us-gov", "us-": "us", "eu-": "eu", "ap-": "apac" };
/** What Claude Code takes in these geographies, which get new models later. */
const OUTSIDE_AMERICA = { sonnet: "claude-sonnet-4-5", opus: "claude-opus-5-5" };

export async function bedrock(request: CloudRequest): Promise<CloudModel> {
  const { env } = request;
  const viaGateway = switchIn(env, "CLAUDE_CODE_SKIP_BEDROCK_AUTH") ?? false;
  const home = await regionFor(request);
  const geography =
    plainName(env, "ANTHROPIC_BEDROCK_REGION_PREFIX") ??
    Object.entries(GEOGRAPHIES).find(([start]) => home.startsWith(start))?.[1] ??
    "global";
  const name = cloudId(request, {
    viaGateway,
    aliases: /^(us|us-gov|global)$/.test(geography) ? {} : OUTSIDE_AMERICA,
    spell: (model, date) => `${geography}.anthropic.${model}${suffixOf(model, date)}`,
  });
  // An ARN works only in its own region.
  const region = /^arn:[\w-]+:bedrock:([a-z\d-]+):/.exec(name)?.[1] ?? home;
  const host = `bedrock-runtime${switchIn(env, "AWS_USE_FIPS_ENDPOINT") ? "-fips" : ""}.${region}.amazonaws.com`;
  const login = { keySource: "your AWS login", login: { cloud: "aws" } } as const;
  return {
    name,
    priceFactor: region.startsWith("us-gov-") ? undefined : /(^|\/)global\./.test(name) ? 1 : REGIONAL_PRICE,
    endpoint: {
      wire: "anthropic",
      ...addressIn(env, ["ANTHROPIC_BEDROCK_BASE_URL", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"], `https://${host}`),
      ...(viaGateway ? request.gatewayLogin() : (keyIn(env, "AWS_BEARER_TOKEN_BEDROCK") ?? login)),
      bearer: true,
      headers: gatewayHeaders(env),
      adapt: (post, target) => signed(invocation(post, target), target, region),
      binaryEvents: bedrockEvents,
    },
  };
}

function suffixOf(model: string, date: string | undefined): string {
  if (date) return `-${date}-v1:0`;
  return model === "claude-opus-4-6" ? "-v1" : "";
}

async function regionFor({ name, env }: CloudRequest): Promise<string> {
  const isSmall =
    name === "haiku" || [env.ANTHROPIC_SMALL_FAST_MODEL, env.ANTHROPIC_DEFAULT_HAIKU_MODEL].includes(name);
  const variables = [...(isSmall ? ["ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION"] : []), "AWS_REGION", "AWS_DEFAULT_REGION"];
  return plainName(env, ...variables) ?? (await regionOfProfile(env)) ?? "us-east-1";
}

async function regionOfProfile(env: Environment): Promise<string | undefined> {
  const profiles = await parseKnownFiles({
    configFilepath: env.AWS_CONFIG_FILE || join(userHome(env), ".aws/config"),
    filepath: env.AWS_SHARED_CREDENTIALS_FILE || join(userHome(env), ".aws/credentials"),
    ignoreCache: true,
  });
  const source = "The region of your AWS profile";
  return plainName({ [source]: profiles[env.AWS_PROFILE || "default"]?.region }, source);
}

/** Bedrock takes the version and the betas from the body, and whether to stream from the address. */
function invocation(post: HttpPost, { baseUrl, name }: Target): HttpPost {
  const { "anthropic-version": _version, "anthropic-beta": betas, ...headers } = post.headers;
  const { stream: _stream, ...fields } = fieldsOf(post);
  return {
    url: `${baseUrl}/model/${pathPart(name)}/invoke-with-response-stream`,
    headers,
    body: JSON.stringify({ anthropic_version: "bedrock-2023-05-31", anthropic_beta: betas?.split(","), ...fields }),
  };
}

async function signed(post: HttpPost, { credential }: Target, region: string): Promise<HttpPost> {
  if (!credential?.aws) return post;
  const credentials = { ...credential.aws, sessionToken: credential.key };
  const signer = new SignatureV4({ service: "bedrock", region, credentials, sha256: Sha256 });
  const { protocol, hostname, host, pathname: path } = new URL(post.url);
  const request = { method: "POST", protocol, hostname, path, headers: { host, ...post.headers }, body: post.body };
  return { ...post, headers: (await signer.sign(request)).headers };
}
