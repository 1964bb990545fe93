import { expect, test } from "vitest";
import { mock } from "../support/mock.ts";
import { note, sessionAt, talk, WIRES } from "./wires.ts";

const long = (index) => ({ text: "lorem ipsum ".repeat(400), calls: [note(`step ${index}`)] });

test.each([...WIRES, "ai-sdk"])(
  "on %s, a window that the server states holds from then on, also after a resume, until another is configured",
  async (wire) => {
    const script = ({ tools }, index) => (tools.length === 0 || index % 20 === 19 ? "Done so far." : long(index));
    const server = await mock(script, { window: 16_000 });
    const { run, entries, space } = await sessionAt(server.url, wire);
    expect((await run()).terminal.reason).toBe("completed");
    const resumed = await sessionAt(server.url, wire, { entries, space });
    expect(await resumed.session.command("/model")).toContain("16,000");
    expect((await resumed.run()).terminal.reason).toBe("completed");
    expect(server.rejected).toHaveLength(1);
    expect(server.requests.filter(({ tools }) => tools.length === 0).length).toBeGreaterThan(1);
    expect(server.requests.at(-1).maxTokens).toBeLessThanOrEqual(4_000);

    const { session } = await sessionAt(server.url, wire, { entries, space, contextWindow: 64_000 });
    expect(await session.command("/context")).toContain("of 64k tokens");
  },
);

test("a first request that is refused only for the room it asks for its reply is sent again with less", async () => {
  const refusal = { status: 400, message: "This model's maximum context length is 16000 tokens." };
  const { run, server } = await talk("openai-chat", ({ maxTokens }) => (maxTokens > 8_000 ? refusal : "Hi"));
  expect((await run()).terminal.text).toBe("Hi");
  expect(server.requests).toHaveLength(2);
});

test("a smaller window also limits the reply of a host's own model", async () => {
  const { run, server } = await talk("ai-sdk", ["Hi"], { contextWindow: 16_000 });
  await run();
  expect(server.requests[0].maxTokens).toBe(4_000);
});
