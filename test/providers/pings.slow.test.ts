import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { sessionAt } from "./wires.ts";

test.each([
  ["anthropic", 'event: ping\ndata: {"type": "ping"}\n\n'],
  ["openai", ": keep-alive\n\n"],
  ["google", ": keep-alive\n\n"],
])("on %s, pings outlast the stall timeout, but not for ever", async (wire, ping) => {
  const server = createServer((_, response) => {
    const timer = setInterval(() => response.write(ping), 10);
    response.on("close", () => clearInterval(timer));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  const { run } = await sessionAt(url, wire, { retry: { stallMs: 400, maxRetries: 0 } });
  expect((await run()).terminal.message).toContain("nothing but pings for 4.8 s");
});
