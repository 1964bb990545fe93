import { defaultProvider } from "@aws-sdk/credential-provider-node";
import type { HttpRequest } from "@smithy/core/protocols";
import { httpRequest } from "../../../platform/http/request.ts";
import type { Credential } from "../../wire.ts";

export async function logIn(): Promise<Credential> {
  const found = await defaultProvider({ clientConfig: { requestHandler: { handle } } })();
  const { accessKeyId, secretAccessKey, sessionToken, expiration } = found;
  return { key: sessionToken, aws: { accessKeyId, secretAccessKey }, expiresAt: expiration?.getTime() };
}

/** Carries the calls to STS and SSO. The library's own handler would ignore the proxy variables. */
async function handle({ protocol, hostname, port, path, query, method, headers, body }: HttpRequest) {
  const url = new URL(`${protocol}//${hostname}${port ? `:${port}` : ""}${path}`);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, String(value));
  const incoming = await httpRequest({ url, method, headers, body, env: process.env });
  return { response: { statusCode: incoming.statusCode, headers: incoming.headers, body: incoming } };
}
