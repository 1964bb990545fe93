import type { Agent, IncomingMessage } from "node:http";
import type { Environment } from "../process/spawn.ts";
import { bareHost, proxyFor } from "./proxy.ts";
import { authorities, clientCertificate } from "./tls.ts";

/** Node gives each address of a host only 250 ms to answer before it tries the next, which fails on a slow link. */
const CONNECTING = { autoSelectFamilyAttemptTimeout: 2_000 };

export interface HttpRequest {
  url: string | URL;
  /** GET, or POST when there is a body. */
  method?: string;
  headers?: Record<string, string>;
  body?: string | Uint8Array;
  /** The only deadline. It also ends a body that is still being read. */
  signal?: AbortSignal;
  /** Where the variables for proxies and certificates are read from. */
  env: Environment;
  /** Whether to show the user's client certificate. It names the user, so it is not for any server. */
  identify?: boolean;
}

/** Sends one request and resolves at the response's headers. It follows no redirect. Read or destroy the body. */
export async function httpRequest({ method, headers, body, signal, env, identify, ...rest }: HttpRequest) {
  const url = new URL(rest.url);
  if (url.protocol !== "http:" && url.protocol !== "https:") {
    throw new Error(`Only http and https addresses can be reached, not ${url.protocol}`);
  }
  const proxy = proxyFor(url, env);
  const route = proxy ? await through(proxy, url, env, signal) : { via: url, path: url.pathname + url.search };
  signal?.throwIfAborted();
  // Imported on use, and this way: an `import` of these modules also loads undici on newer Nodes.
  const secure = route.via.protocol === "https:";
  const client = process.getBuiltinModule(secure ? "node:https" : "node:http");
  const certificates = secure && { ...authorities(env), ...(identify && clientCertificate(env)) };
  return new Promise<IncomingMessage>((resolve, reject) => {
    const outgoing = client.request({
      ...CONNECTING,
      ...certificates,
      hostname: bareHost(route.via),
      port: route.via.port,
      path: route.path,
      agent: route.agent,
      auth: credentialsOf(url),
      method: method ?? (body === undefined ? "GET" : "POST"),
      headers: { ...route.headers, ...headers },
    });
    let response: IncomingMessage | undefined;
    const abort = () => {
      reject(signal?.reason);
      (response ?? outgoing).destroy(signal?.reason);
    };
    signal?.addEventListener("abort", abort);
    outgoing.on("close", () => signal?.removeEventListener("abort", abort));
    outgoing.on("error", reject);
    outgoing.on("response", (incoming) => {
      response = incoming;
      resolve(incoming);
    });
    outgoing.end(body);
  });
}

interface Route {
  via: URL;
  path: string;
  headers?: Record<string, string>;
  agent?: Agent;
}

/** TLS goes through a tunnel. Plain HTTP is handed to the proxy, as many allow tunnels to port 443 only. */
async function through(proxy: URL, url: URL, env: Environment, signal?: AbortSignal): Promise<Route> {
  const path = url.pathname + url.search;
  if (url.protocol === "https:") {
    const { HttpsProxyAgent } = await import("https-proxy-agent");
    return { via: url, path, agent: new HttpsProxyAgent(proxy, { ...CONNECTING, ...authorities(env), signal }) };
  }
  const credentials = credentialsOf(proxy);
  const login = credentials && { "proxy-authorization": `Basic ${Buffer.from(credentials).toString("base64")}` };
  return { via: proxy, path: url.origin + path, headers: { host: url.host, ...login } };
}

function credentialsOf({ username, password }: URL): string | undefined {
  return username || password ? `${decodeURIComponent(username)}:${decodeURIComponent(password)}` : undefined;
}
