import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { fetchVia } from "../../src/platform/http/fetch.ts";
import { proxyFor } from "../../src/platform/http/proxy.ts";
import { httpRequest } from "../../src/platform/http/request.ts";
import { talk } from "./wires.ts";

async function serve(handler) {
  const server = createServer(handler);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

test.each([
  ["https://api.example.com", "example.com", false],
  ["https://api.example.com", "other, .EXAMPLE.com", false],
  ["https://notexample.com", "example.com", true],
  ["https://example.com", "example.com:443", false],
  ["https://example.com", "example.com:8443", true],
  ["https://127.0.0.1", "localhost", false],
  ["https://[::1]:8", "::1", false],
  ["https://10.1.2.3", "10.0.0.0/8", false],
  ["https://11.1.2.3", "10.0.0.0/8", true],
  ["https://example.com", "*", false],
])("%s with NO_PROXY=%s is proxied: %s", (url, NO_PROXY, proxied) => {
  expect(proxyFor(new URL(url), { https_proxy: "proxy:3128", NO_PROXY }) !== undefined).toBe(proxied);
});

test.each([
  ["HTTP_PROXY", "NO_PROXY"],
  ["http_proxy", "no_proxy"],
])("models and fetch go through %s, unless %s excludes the host", async (variable, exclusions) => {
  const seen = [];
  const proxy = await serve((request, response) => {
    seen.push([request.url, request.headers["proxy-authorization"]]);
    response.writeHead(400).end();
  });
  const env = { [variable]: proxy.url.replace("//", "//me:p%40ss@") };
  const direct = await talk("anthropic", ["Hi"], { env: { ...env, [exclusions]: "localhost" } });
  expect((await direct.run()).terminal.text).toBe("Hi");
  expect((await fetchVia({ ...env, [exclusions]: "localhost" })(direct.server.url)).status).toBe(404);
  expect(seen).toEqual([]);

  const { run, server } = await talk("anthropic", [], { env });
  await run();
  await fetchVia(env)(server.url);
  const login = `Basic ${btoa("me:p@ss")}`;
  expect(seen).toEqual([
    [`${server.url}/v1/messages`, login],
    [`${server.url}/`, login],
  ]);
});

test("HTTPS asks the proxy for a tunnel, and a proxy that stays silent can be aborted", async () => {
  const { server, url } = await serve();
  const abort = new AbortController();
  const asked = new Promise((resolve) => server.on("connect", (request, socket) => resolve([request.url, socket])));
  const target = url.replace("http:", "https:");
  const pending = httpRequest({ url: target, env: { HTTPS_PROXY: url }, signal: abort.signal });
  const [host, socket] = await asked;
  abort.abort(new Error("Enough"));
  await expect(pending).rejects.toThrow("Enough");
  socket.destroy();
  expect(host).toBe(new URL(target).host);
});

test("fetch sends a body, and follows a redirect only within its origin", async () => {
  const other = await serve((_, response) => response.end("leaked"));
  const { url } = await serve(async (request, response) => {
    const location = { "/moved": "/echo", "/away": other.url }[request.url];
    if (location) response.writeHead(307, { location }).end();
    else response.end(`${request.method} ${await text(request)}`);
  });
  expect(await (await fetchVia({})(`${url}/moved`, { method: "PUT", body: "한글" })).text()).toBe("PUT 한글");
  expect((await fetchVia({})(`${url}/away`, { redirect: "manual" })).status).toBe(307);
  await expect(fetchVia({})(`${url}/away`)).rejects.toThrow(`redirects to ${other.url}`);
});
