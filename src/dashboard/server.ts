import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import type { DispatchClient } from "../dispatch/client.ts";
import { type ApiOptions, api } from "./api.ts";
import { guard } from "./guard.ts";

const ASSETS = { "main.js": "text/javascript", "style.css": "text/css", "icon.svg": "image/svg+xml" };

/** Serves on loopback only. Port 0 is any free one. The returned `url` holds the token. */
export async function startDashboard(client: DispatchClient, options: ApiOptions & { port: number }) {
  const token = randomBytes(24).toString("hex");
  const app = new Hono()
    .use(guard(token))
    .get("/", (context) => context.html(page(token)))
    .route("/api", api(client, options))
    .notFound((context) => context.json({ error: `There is no ${context.req.method} ${context.req.path}.` }, 404))
    .onError((error, context) => {
      const refused = error.name === "UsageError" ? 409 : 500;
      return context.json({ error: error.message }, error instanceof HTTPException ? error.status : refused);
    });
  for (const [name, type] of Object.entries(ASSETS)) {
    // Both this file and the bundle lie two folders down.
    const text = readFileSync(new URL(`../../dist/dashboard/${name}`, import.meta.url), "utf8");
    app.get(`/${name}`, (context) => context.body(text, 200, { "Content-Type": `${type}; charset=utf-8` }));
  }

  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(options.port, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

function page(token: string): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Gaffer</title>
<link rel="icon" href="/icon.svg?token=${token}">
<link rel="stylesheet" href="/style.css?token=${token}">
<script type="module" src="/main.js?token=${token}"></script>
<body><noscript>This page needs JavaScript. "gaffer status" prints the board.</noscript></body>
</html>
`;
}
