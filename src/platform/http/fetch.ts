import type { IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import type { Environment } from "../process/spawn.ts";
import { httpRequest } from "./request.ts";

const MAX_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const BODILESS = [204, 205, 304];

/**
 * A `fetch` for libraries that take one. Unlike Node's, it honours the proxy variables and has no deadline.
 * It follows redirects within one origin only, so that no header reaches a host that the user did not choose.
 */
export function fetchVia(env: Environment): typeof fetch {
  return async (input, init) => {
    const request = new Request(input, init);
    const signal = init?.signal ?? request.signal;
    const headers = Object.fromEntries(request.headers);
    let { url, method } = request;
    let body = request.body ? new Uint8Array(await request.arrayBuffer()) : undefined;
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      const incoming = await httpRequest({ url, method, headers, body, signal, env }).catch((cause: Error) => {
        throw signal.aborted ? signal.reason : new TypeError(`fetch failed: ${cause.message}`, { cause });
      });
      const status = incoming.statusCode ?? 0;
      const location = REDIRECTS.includes(status) && request.redirect !== "manual" && incoming.headers.location;
      if (!location) return toResponse(incoming, url, method);
      incoming.resume();
      const next = new URL(location, url);
      if (request.redirect === "error" || next.origin !== new URL(url).origin) {
        throw new TypeError(`${new URL(url).origin} redirects to ${next.origin}${next.pathname}. Use that address.`);
      }
      url = next.href;
      if (status === 303 || (status < 303 && method === "POST")) {
        method = "GET";
        body = undefined;
        delete headers["content-length"];
      }
    }
    throw new TypeError(`${new URL(url).origin} redirected more than ${MAX_REDIRECTS} times.`);
  };
}

function toResponse(incoming: IncomingMessage, url: string, method: string): Response {
  const { statusCode: status = 0, statusMessage: statusText } = incoming;
  const headers = new Headers();
  for (const [name, values = []] of Object.entries(incoming.headersDistinct)) {
    for (const value of values) headers.append(name, value);
  }
  const empty = method === "HEAD" || BODILESS.includes(status);
  if (empty) incoming.resume();
  const response = new Response(empty ? null : (Readable.toWeb(incoming) as ReadableStream), {
    status,
    statusText,
    headers,
  });
  return Object.defineProperty(response, "url", { value: url });
}
