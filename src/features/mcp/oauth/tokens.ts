// Gives a connection its access token, and renews it.
import {
  type AuthProvider,
  computeScopeUnion,
  OAuthError,
  refreshAuthorization,
  type StoredOAuthTokens,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { messageOf } from "../../../core/errors.ts";
import type { Grant, SignInStore } from "./store.ts";

const REQUEST_TIMEOUT_MS = 20_000;
/** The share of a token's life after which it is renewed. */
const RENEW_AFTER = 0.9;
/** After one of these errors, only a new sign-in helps. After any other, the tokens are kept for another try. */
const FINAL_ERRORS = ["invalid_grant", "invalid_client", "unauthorized_client", "invalid_scope", "access_denied"];

/** The authorization server could not be reached, or had a fault. */
export class RenewalError extends Error {}

export function renewalTime({ expires_in }: StoredOAuthTokens): number | undefined {
  return expires_in ? Date.now() + expires_in * 1_000 * RENEW_AFTER : undefined;
}

export function withDeadline(send: typeof fetch): typeof fetch {
  return (input, init) => send(input, { ...init, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
}

/** `fetch` and `authProvider` are a transport's options. */
export function tokenSource(store: SignInStore, send: typeof fetch) {
  const sentWith = new WeakMap<Response, string | null>();
  let lastGiven: string | undefined;
  let renewing: Promise<unknown> = Promise.resolve();

  /**
   * Many servers take a refresh token only once, and end the sign-in if it comes again. So the store is read under its
   * lock, and a grant that another request or process has renewed is used as it is.
   */
  async function renew(stale: Grant): Promise<Grant | undefined> {
    const updated = store.update(async ({ grant }) => {
      const isSame = grant?.tokens.access_token === stale.tokens.access_token && grant.renewAt === stale.renewAt;
      return isSame ? { grant: await refreshed(grant, withDeadline(send)) } : {};
    });
    renewing = Promise.allSettled([renewing, updated]);
    return (await updated).grant;
  }

  const authProvider: AuthProvider = {
    async token() {
      const { grant } = store.read();
      const isDue = grant?.tokens.refresh_token && grant.renewAt && grant.renewAt <= Date.now();
      // If the renewal fails for now, the old token may still work.
      lastGiven = (isDue ? await renew(grant).catch(() => grant) : grant)?.tokens.access_token;
      return lastGiven;
    },
    async onUnauthorized({ response }) {
      const { grant } = store.read();
      if (grant && sentWith.get(response) !== `Bearer ${grant.tokens.access_token}`) return;
      if (!grant || !(await renew(grant))) throw new UnauthorizedError();
    },
  };

  const fetchAndNoteToken: typeof fetch = async (input, init) => {
    const response = await send(input, init);
    sentWith.set(response, new Headers(init?.headers).get("authorization"));
    return response;
  };

  return {
    authProvider,
    fetch: fetchAndNoteToken,
    lastGiven: () => lastGiven,
    /** Has the next sign-in ask for these scopes too. */
    async wantScope(scope: string | undefined): Promise<void> {
      if (!store.read().grant) return;
      await store.update(({ grant, wantedScope }) => ({
        wantedScope: computeScopeUnion(wantedScope, grant?.tokens.scope, scope),
      }));
    },
    /** Wait for this before exiting: a renewal that is cut off has spent the refresh token, and loses the new one. */
    settled: () => renewing,
  };
}

/** Undefined if the sign-in is over. The token goes only to the server that issued it, whatever the MCP server now says. */
async function refreshed(grant: Grant, fetchFn: typeof fetch): Promise<Grant | undefined> {
  const { tokens: old, client, discovery, resource } = grant;
  if (!old.refresh_token) return undefined;
  try {
    const fresh = await refreshAuthorization(discovery.authorizationServerUrl, {
      metadata: discovery.authorizationServerMetadata,
      clientInformation: client,
      refreshToken: old.refresh_token,
      resource,
      fetchFn,
    });
    return { ...grant, tokens: { scope: old.scope, ...fresh }, renewAt: renewalTime(fresh) };
  } catch (error) {
    if (error instanceof OAuthError && FINAL_ERRORS.includes(error.code)) return undefined;
    throw new RenewalError(`Its sign-in could not be renewed: ${messageOf(error)}`);
  }
}
