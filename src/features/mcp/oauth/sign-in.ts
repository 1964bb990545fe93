// Signs in to a hosted server. The MCP library does discovery, registration, PKCE and the exchange of the code.
import {
  assertSecureTokenEndpoint,
  auth,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  type StoredOAuthClientInformation,
} from "@modelcontextprotocol/client";
import type { McpServerSetting, McpServerSource } from "../../../config/types.ts";
import { messageOf, orUndefined, UsageError } from "../../../core/errors.ts";
import { unlessAborted } from "../../../core/util/abort.ts";
import { oneLine } from "../../../core/util/text.ts";
import { fetchVia } from "../../../platform/http/fetch.ts";
import { webAddress } from "../../../platform/process/browser.ts";
import type { Environment } from "../../../platform/process/spawn.ts";
import type { Redactor } from "../../../platform/secrets/index.ts";
import { listenForCallback } from "./callback.ts";
import { type Grant, type SignInStore, signInStore } from "./store.ts";
import { renewalTime, withDeadline } from "./tokens.ts";

const WAIT_MINUTES = 10;

type Hosted = Extract<McpServerSetting, { url: string }>;
type Callback = Awaited<ReturnType<typeof listenForCallback>>;

export interface SignInContext {
  env: Environment;
  /** Says where sign-ins are kept. Unlike `env`, it holds nothing from a project's settings. */
  hostEnv: Environment;
  redactor: Redactor;
}

/**
 * Sends the user to `page`. `offer` takes an address that they paste, and says whether it is the answer. `over` fires
 * when nothing more is needed from them. A throw cancels the sign-in.
 */
export type Guide = (page: URL, offer: (pasted: string) => boolean, over: AbortSignal) => Promise<void>;

/** A server that is given an Authorization header needs no sign-in, and gets no stored token. */
export function takesSignIn(server: McpServerSetting): boolean {
  return "url" in server && !Object.keys(server.headers ?? {}).some((name) => name.toLowerCase() === "authorization");
}

/** An earlier sign-in stays in force until this one has succeeded. */
export async function signIn(source: McpServerSource, context: SignInContext, guide: Guide, signal?: AbortSignal) {
  const { name, server } = source;
  if (!("url" in server)) throw new UsageError(`${name} is a stdio server, which has no sign-in.`);
  if (!takesSignIn(server)) throw new UsageError(`${name} has an Authorization header. Remove it to sign in.`);
  if (!orUndefined(() => assertSecureTokenEndpoint(server.url))) {
    throw new UsageError(`${name} has no https address, so its token could be read on the way.`);
  }
  const store = signInStore(server.url, context.hostEnv, context.redactor);
  const state = crypto.randomUUID();
  const callback = await listenForCallback(server.oauth?.callbackPort ?? 0, state);
  const done = new AbortController();
  const late = AbortSignal.timeout(WAIT_MINUTES * 60_000);
  const over = AbortSignal.any([late, done.signal, ...(signal ? [signal] : [])]);
  try {
    const send = withDeadline(fetchFor(server, context.env));
    const visit = (page: URL) =>
      Promise.race([callback.answer, guide(page, callback.offer, over).then(() => callback.answer)]);
    const grant = await unlessAborted(authorize(server, store, { callback, state, send, visit }), over);
    await store.update(({ ownClient }) => ({
      grant,
      // The library has marked the client with its issuer, and sends its secret to no other from now on.
      ownClient: ownClient?.client_id === grant.client.client_id ? grant.client : ownClient,
    }));
  } catch (error) {
    const why = late.aborted ? `No answer came within ${WAIT_MINUTES} minutes.` : messageOf(error);
    const advice = /client registration/i.test(why) ? " Add the server with the --client-id of a client of yours." : "";
    throw new Error(`The sign-in to ${name} failed. ${oneLine(context.redactor.redact(why), 400)}${advice}`);
  } finally {
    done.abort();
    callback.close();
  }
}

/** Deletes the tokens, and keeps a client's secret for the next sign-in. False if there were none. */
export async function signOut(
  { server }: { server: McpServerSource["server"] | { url: string } },
  context: SignInContext,
): Promise<boolean> {
  if (!("url" in server) || !URL.canParse(server.url)) return false;
  const store = signInStore(server.url, context.hostEnv, context.redactor);
  if (!store.read().grant) return false;
  await store.update(() => ({ grant: undefined, wantedScope: undefined }));
  return true;
}

interface Flow {
  callback: Callback;
  state: string;
  send: typeof fetch;
  /** Resolves to the parameters with which the browser came back. */
  visit(page: URL): Promise<URLSearchParams>;
}

async function authorize(server: Hosted, store: SignInStore, { callback, state, send, visit }: Flow): Promise<Grant> {
  const { ownClient, wantedScope } = store.read();
  const { clientId, scopes } = server.oauth ?? {};
  const given = ownClient?.client_id === clientId ? ownClient : clientId ? { client_id: clientId } : undefined;
  const { provider, found } = providerFor(callback.url, state, given);
  const challenge = await challengeOf(server, send);
  const options = {
    serverUrl: server.url,
    resourceMetadataUrl: challenge.resourceMetadataUrl,
    scope: scopes ?? computeScopeUnion(challenge.scope, wantedScope),
    fetchFn: send,
  };
  await auth(provider, options);
  const page = webAddress(found.page ?? "");
  if (!page) throw new Error("Its sign-in page has no web address.");

  const answer = await visit(page);
  const authorizationCode = answer.get("code");
  if (!authorizationCode) {
    const cause = [answer.get("error"), answer.get("error_description")].filter(Boolean).join(": ");
    throw new Error(`The authorization server answered: ${cause || "nothing"}`);
  }
  await auth(provider, { ...options, authorizationCode, iss: answer.get("iss") ?? undefined });
  const { tokens, client, discovery, resource } = found;
  if (!tokens || !client || !discovery) throw new Error("The authorization server gave no token.");
  // A server may leave out the scopes if it granted all that were asked for.
  const scope = tokens.scope ?? page.searchParams.get("scope") ?? undefined;
  return { tokens: { ...tokens, scope }, renewAt: renewalTime(tokens), client, discovery, resource };
}

/** Collects in `found` what the library learns. Without a `given` client, the library registers a new one. */
function providerFor(redirectUrl: string, state: string, given: StoredOAuthClientInformation | undefined) {
  const found: Partial<Grant> & { page?: string; verifier?: string } = { client: given };
  const provider: OAuthClientProvider = {
    redirectUrl,
    clientMetadata: {
      client_name: "Gaffer",
      redirect_uris: [redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    },
    // The default logger writes to the terminal.
    sdkLogger: {},
    state: () => state,
    clientInformation: () => found.client,
    saveClientInformation: (client) => void (found.client = client),
    tokens: () => undefined,
    saveTokens: (tokens) => void (found.tokens = tokens),
    codeVerifier: () => found.verifier ?? "",
    saveCodeVerifier: (verifier) => void (found.verifier = verifier),
    discoveryState: () => found.discovery,
    saveDiscoveryState: (discovery) => void (found.discovery = discovery),
    saveResourceUrl: (resource) => void (found.resource = resource),
    redirectToAuthorization: (page) => void (found.page = page.href),
  };
  return { provider, found };
}

/** A server's refusal of a request without a token says where its metadata is, and which scopes it wants. */
async function challengeOf({ type, url }: Hosted, send: typeof fetch) {
  const headers = { accept: "application/json, text/event-stream", "content-type": "application/json" };
  const ping = { method: "POST", body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }) };
  const response = await send(url, { headers, ...(type === "http" && ping) });
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}

/** The configured headers go to the MCP server's own origin, and to no other. */
function fetchFor({ url, headers }: Hosted, env: Environment): typeof fetch {
  const send = fetchVia(env);
  return (input, init) => {
    if (new URL(String(input)).origin !== new URL(url).origin) return send(input, init);
    const joined = new Headers(headers);
    for (const [name, value] of new Headers(init?.headers)) joined.set(name, value);
    return send(input, { ...init, headers: joined });
  };
}
