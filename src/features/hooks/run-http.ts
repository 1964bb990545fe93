import { httpRequest } from "../../platform/http/request.ts";
import { createExcerpt } from "../../platform/process/excerpt.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import type { HookReply } from "./output.ts";
import type { Fields } from "./payload.ts";
import { MAX_OUTPUT_BYTES } from "./run-command.ts";
import type { HookHandler } from "./schema.ts";

type Http = Extract<HookHandler, { type: "http" }>;

/** Posts the payload. The body of a 2xx response is read as a command's stdout. */
export async function runHttp(
  env: Environment,
  handler: Http,
  payload: Fields,
  signal: AbortSignal,
): Promise<HookReply> {
  const { url, allowedEnvVars = [] } = handler;
  const fill = (value: string) =>
    value.replace(/\$\{(\w+)\}|\$(\w+)/g, (_, braced, bare) =>
      allowedEnvVars.includes(braced ?? bare) ? (env[braced ?? bare] ?? "") : "",
    );
  const own = Object.entries(handler.headers ?? {}).map(([name, value]) => [name, fill(value)]);
  const headers = { "content-type": "application/json", ...Object.fromEntries(own) };
  const response = await httpRequest({ url, headers, body: JSON.stringify(payload), signal, env });
  const body = createExcerpt(MAX_OUTPUT_BYTES);
  for await (const chunk of response) body.add(chunk);
  const { statusCode = 0 } = response;
  if (statusCode >= 200 && statusCode < 300) return { stdout: body.text() };
  return { stdout: "", stderr: body.text(), failure: `answered with HTTP status ${statusCode}.` };
}
