// GitHub's rules for a polite client: one request at a time, a pause between writes, and silence while a limit holds.
// Octokit's throttling plugin is not used, since nothing can end its waits, and they last up to an hour.

import { messageOf } from "../../../core/errors.ts";
import { sleep } from "../../../core/util/abort.ts";
import { createMutex } from "../../../core/util/mutex.ts";
import type { HttpClient, HttpReply } from "./http.ts";

export interface RateLimitOptions {
  writeGapMs: number;
  warn(text: string): void;
  signal?: AbortSignal;
}

const LIMIT_HOLDS = "rate limit holds until";
const MAX_TRIES = 4;
const UNSTATED_WAIT_MS = 60_000;

/**
 * Returns a factory of clients that share one limit. Each waits for it up to `maxWaitMs`, and otherwise throws at once.
 */
export function withRateLimits(http: HttpClient, options: RateLimitOptions): (maxWaitMs: number) => HttpClient {
  const exclusively = createMutex();
  let limitedUntil = 0;
  let nextWriteAt = 0;

  async function tryOnce(url: string, init: RequestInit, tries: number): Promise<HttpReply | undefined> {
    if (Date.now() < limitedUntil) return undefined;
    const writes =
      init.method !== "GET" && !(url.endsWith("/graphql") && !/^\{"query":"\s*mutation/.test(`${init.body}`));
    if (writes && Date.now() < nextWriteAt) await sleep(nextWriteAt - Date.now());
    const reply = await http(url, init);
    if (writes) nextWriteAt = Date.now() + options.writeGapMs;
    const wait = waitAskedBy(reply, tries, Date.now());
    if (wait === undefined) return reply;
    limitedUntil = Date.now() + wait;
    return undefined;
  }

  return (maxWaitMs) => async (url, init) => {
    for (let tries = 1; ; tries++) {
      const reply = await exclusively(() => tryOnce(url, init, tries));
      if (reply) return reply;
      const wait = limitedUntil - Date.now();
      const limit = `${LIMIT_HOLDS} ${new Date(limitedUntil).toISOString()}`;
      if (wait > maxWaitMs || tries === MAX_TRIES) throw new Error(`its ${limit}.`);
      options.warn(`Waiting for ${new URL(url).host}, whose ${limit}.`);
      // A timer may fire a moment early.
      await sleep(Math.max(0, wait) + 5, options.signal);
    }
  };
}

/** Whether a request failed because it would not wait any longer. */
export function isRateLimited(error: unknown): boolean {
  return messageOf(error).includes(LIMIT_HOLDS);
}

/** How long to send no request, or undefined if this reply is not about a rate limit. */
export function waitAskedBy({ status, headers, text }: HttpReply, tries: number, now: number): number | undefined {
  const exhausted = headers.get("x-ratelimit-remaining") === "0";
  const retryAfter = headers.get("retry-after");
  const refused = status === 429 || (status === 403 && (exhausted || retryAfter !== null || /rate limit/i.test(text)));
  // GraphQL says it with a 200.
  if (!refused && !(exhausted && /"type":\s*"RATE_LIMIT/.test(text))) return undefined;
  // The server's times are measured on its own clock, which ours may differ from.
  const serverNow = Date.parse(headers.get("date") ?? "") || now;
  const stated = [
    retryAfter && (/^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - serverNow),
    exhausted && Number(headers.get("x-ratelimit-reset") ?? Number.NaN) * 1000 - serverNow,
  ].find((wait) => Number.isFinite(wait));
  return typeof stated === "number"
    ? Math.min(Math.max(stated, 1000), 86_400_000)
    : UNSTATED_WAIT_MS * 2 ** (tries - 1);
}
