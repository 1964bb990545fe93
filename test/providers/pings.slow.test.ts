import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { sessionAt } from "./wires.ts";

const PINGS = {
  anthropic: 'event: ping\ndata: {"type": "ping"}\n\n',
  openai: ": keep-alive\n\n",
  "openai-chat": ": OPENROUTER PROCESSING\n\n",
  google: ": keep-alive\n\n",
};

async function endingOfPings(wire) {
  const server = createServer((_, response) => {
    const timer = setInterval(() => response.write(PINGS[wire]), 20);
    response.on("close", () => clearInterval(timer));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  const { run } = await sessionAt(url, wire, { retry: { stallMs: 2000, maxRetries: 0 } });
  return (await run()).terminal.message;
}

test("pings and comments outlast the stall timeout, but not for ever", { timeout: 90_000 }, async () => {
  // Loading a wire must not count as silence.
  await Promise.all(
    ["anthropic", "responses", "gemini", "chat"].map((name) => import(`../../src/providers/wires/${name}.ts`)),
  );
  for (const message of await Promise.all(Object.keys(PINGS).map(endingOfPings))) {
    expect(message).toContain("nothing but pings for 24 s");
  }
});
