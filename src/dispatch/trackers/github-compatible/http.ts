// One request to a forge, read to its end. An answer that has not changed is served from memory.
import { fetchVia } from "../../../platform/http/fetch.ts";
import type { Environment } from "../../../platform/process/spawn.ts";

export interface HttpReply {
  status: number;
  headers: Headers;
  text: string;
}

export type HttpClient = (url: string, init: RequestInit) => Promise<HttpReply>;

const TIMEOUT_MS = 60_000;
const MAX_CACHED_CHARACTERS = 8 * 2 ** 20;

/** `onDate` gets the time on the forge's clock, with each answer. */
export function createHttpClient(origin: string, env: Environment, onDate?: (time: number) => void): HttpClient {
  const fetch = fetchVia(env);
  /** By address, the least recently used first. The headers are kept too, since a 304 has no link to the next page. */
  const cache = new Map<string, HttpReply>();
  let characters = 0;
  const forget = (url: string) => {
    characters -= cache.get(url)?.text.length ?? 0;
    cache.delete(url);
  };

  return async (url, init) => {
    // The server supplies the address of the next page, and the token must not go to another host.
    if (new URL(url).origin !== origin) throw new Error(`it points to ${new URL(url).origin}. Use that address.`);
    const known = init.method === "GET" ? cache.get(url) : undefined;
    const headers = new Headers(init.headers);
    if (known) headers.set("if-none-match", known.headers.get("etag") ?? "");
    const response = await fetch(url, { ...init, headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
    const fresh = { status: response.status, headers: response.headers, text: await response.text() };
    onDate?.(Date.parse(response.headers.get("date") ?? ""));
    const reply = known && fresh.status === 304 ? known : fresh;
    if (init.method === "GET" && reply.status === 200 && reply.headers.has("etag")) {
      forget(url);
      cache.set(url, reply);
      characters += reply.text.length;
      for (const oldest of cache.keys()) {
        if (characters <= MAX_CACHED_CHARACTERS) break;
        forget(oldest);
      }
    }
    return reply;
  };
}
