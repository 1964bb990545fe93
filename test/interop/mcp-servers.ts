// Other people's servers on loopback: oidc-provider for OAuth, and the official MCP server library.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { createMcpHandler, McpServer, WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import Provider from "oidc-provider";
import { onTestFinished } from "vitest";

async function listen() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { server, origin: `http://127.0.0.1:${server.address().port}` };
}

export async function freePort() {
  const { server } = await listen();
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export const said = (text) => ({ content: [{ type: "text", text }] });

/** `register` adds tools to a server. `guard` may answer a request in its place. `legacy` is true or "sse". */
export async function mcpServer(register, { legacy = false, guard = async () => undefined } = {}) {
  const { server, origin } = await listen();
  const build = () => {
    const mcp = new McpServer({ name: "test", version: "1" });
    register(mcp);
    return mcp;
  };
  const modern = createMcpHandler(build, { legacy: "reject" });
  onTestFinished(() => modern.close());
  const sessions = new Map();
  async function withSession(request) {
    const known = sessions.get(request.headers.get("mcp-session-id"));
    if (known) return known.handleRequest(request);
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, transport),
    });
    await build().connect(transport);
    return transport.handleRequest(request);
  }
  const serve = legacy === "sse" ? overSse(build) : legacy ? withSession : modern.fetch;
  const answer = async (request) => (await guard(request)) ?? serve(request);
  server.on("request", getRequestListener(answer, { overrideGlobalObjects: false }));
  return { url: `${origin}/mcp`, notify: modern.notify };
}

/** The transport of 2024, which the library no longer has. It serves one client at a time. */
function overSse(build) {
  let transport = {};
  return async (request) => {
    if (request.method === "POST") {
      transport.onmessage(await request.json());
      return new Response(null, { status: 202 });
    }
    const { readable, writable } = new TextEncoderStream();
    const writer = writable.getWriter();
    const emit = (event, data) => void writer.write(`event: ${event}\ndata: ${data}\n\n`).catch(() => {});
    transport = { start() {}, close() {}, send: async (message) => emit("message", JSON.stringify(message)) };
    await build().connect(transport);
    emit("endpoint", "/messages");
    return new Response(readable, { headers: { "content-type": "text/event-stream" } });
  };
}

/** An MCP server behind an authorization server that requires PKCE, and ends a grant if a refresh token is used twice. */
export async function hostedServer({ clients = [], registration = true, legacy = false } = {}) {
  const { server, origin: issuer } = await listen();
  const world = { lifeSeconds: 3_600, refreshes: 0, isDown: false, issued: [], beforeToken: async () => {} };
  const provider = new Provider(issuer, {
    clients,
    scopes: ["openid", "offline_access", "read", "write"],
    cookies: { keys: ["test"] },
    rotateRefreshToken: true,
    clockTolerance: 0,
    pkce: { required: () => true },
    issueRefreshToken: () => true,
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    ttl: { AccessToken: () => world.lifeSeconds, RefreshToken: 3_600, Grant: 3_600, Session: 3_600, Interaction: 600 },
    features: {
      registration: { enabled: registration },
      resourceIndicators: {
        getResourceServerInfo: (_, audience) => ({ scope: "read write", audience, accessTokenFormat: "opaque" }),
      },
    },
  });
  provider.on("grant.success", ({ oidc, body }) => {
    world.issued.push(body);
    if (oidc.params.grant_type === "refresh_token") world.refreshes++;
  });
  const handle = provider.callback();
  server.on("request", async (request, response) => {
    if (world.isDown) return void response.writeHead(503).end("Back soon");
    if (request.url === "/token") await world.beforeToken();
    handle(request, response);
  });

  async function guard(request) {
    const { origin, pathname } = new URL(request.url);
    // Not at the usual address, so that only the challenge leads to it.
    if (pathname === "/about") return Response.json({ resource: url, authorization_servers: [issuer] });
    const refuse = (status, details) =>
      new Response(null, {
        status,
        headers: { "www-authenticate": `Bearer ${details}, resource_metadata="${origin}/about"` },
      });
    const token = await provider.AccessToken.find(request.headers.get("authorization")?.replace("Bearer ", "") ?? "");
    if (token?.aud !== url) return refuse(401, 'error="invalid_token", scope="read"');
    const writes = (await request.clone().text()).includes('"name":"write"');
    if (writes && !token.scopes.has("write")) return refuse(403, 'error="insufficient_scope", scope="write"');
  }
  const register = (mcp) => {
    mcp.registerTool("echo", {}, () => said(`Your token is ${world.issued.at(-1).access_token}`));
    mcp.registerTool("write", {}, () => said("Written"));
  };
  const { url } = await mcpServer(register, { guard, legacy });
  const destroy = async (kind, field) => (await provider[kind].find(world.issued.at(-1)[field])).destroy();
  return Object.assign(world, {
    url,
    accessTokenWorks: async () => !!(await provider.AccessToken.find(world.issued.at(-1).access_token)),
    revokeAccessToken: () => destroy("AccessToken", "access_token"),
    revokeRefreshToken: () => destroy("RefreshToken", "refresh_token"),
  });
}

/** Does what a person does on the sign-in pages. Returns the address that the browser is sent back to, unvisited. */
export async function signInAt(page, { refuse = false } = {}) {
  const cookies = new Map();
  let [url, body] = [page, undefined];
  for (let step = 0; new URL(url).origin === new URL(page).origin; step++) {
    const headers = { cookie: [...cookies.values()].join("; ") };
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, redirect: "manual" });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    const html = await response.text();
    if (response.status >= 400 || step > 12) throw new Error(`${url}: ${html.slice(-600)}`);
    const prompt = /name="prompt" value="(\w+)"/.exec(html)?.[1];
    body = prompt && !refuse ? new URLSearchParams({ prompt, login: "ada", password: "any" }) : undefined;
    if (!body) url = new URL(response.headers.get("location") ?? `${url}/abort`, url).href;
  }
  return url;
}
