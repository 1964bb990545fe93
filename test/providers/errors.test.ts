import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { DEFAULT_RETRY } from "../../src/core/model/request.ts";
import { mock } from "../support/mock.ts";
import { IMAGE, KEY, note, ofType, sessionAt, talk } from "./wires.ts";

const gemini = {
  error: {
    code: 400,
    status: "INVALID_ARGUMENT",
    message: "The input token count (99999) exceeds the maximum number of tokens allowed (60000).",
  },
};
const OVERFLOWS = [
  [
    "Anthropic",
    400,
    { error: { type: "invalid_request_error", message: "prompt is too long: 99999 tokens > 60000 maximum" } },
    60000,
  ],
  ["Bedrock", 400, { message: "Input is too long for requested model." }],
  [
    "Responses",
    400,
    { error: { code: "context_length_exceeded", param: "input", message: "Your input exceeds the context window" } },
  ],
  ["Gemini in an array", 400, [gemini], 60000],
  ["Gemini in a string", 400, { error: { message: JSON.stringify([gemini]) } }, 60000],
  [
    "vLLM",
    400,
    {
      object: "error",
      type: "BadRequestError",
      code: 400,
      message: "This model's maximum context length is 60000 tokens.",
    },
    60000,
  ],
  [
    "llama.cpp",
    400,
    {
      error: {
        type: "exceed_context_size_error",
        message: "request exceeds the available context size (60000 tokens)",
      },
    },
    60000,
  ],
  ["llama.cpp in plain text", 500, "Context size has been exceeded."],
  [
    "vLLM's engine",
    400,
    "You passed 60001 input tokens. However, the model's context length is only 60000 tokens",
    60000,
  ],
  [
    "LM Studio",
    400,
    { error: "The number of tokens to keep from the initial prompt is greater than the context length" },
  ],
  ["Kimi", 400, "Invalid request: Your request exceeded model token limit: 60000 (requested: 99999)", 60000],
  ["MiniMax", 400, "invalid params, context window exceeds limit"],
  ["Copilot", 400, "prompt token count of 99999 exceeds the limit of 60000", 60000],
  ["Mistral", 400, "Prompt contains 99999 tokens, too large for model with 60000 maximum context length", 60000],
  ["a gateway that says 429", 429, "prompt is too long: 99999 tokens > 60000 maximum", 60000],
  [
    "an account's rate",
    429,
    "Request too large for gpt-4.1 in organization org-1 on tokens per min (TPM): Limit 60000, Requested 99999.",
    60000,
  ],
  ["Ollama", 400, { error: "prompt too long; exceeded max context length by 12 tokens" }],
];

test.each(OVERFLOWS.map(([name, status, body, window]) => ({ name, status, body, window })))(
  "the overflow of $name causes one summary and one retry",
  async ({ status, body, window }) => {
    const script = [{ calls: [note("x ".repeat(9000))] }, "One", { status, body }, "A summary of the work.", "Two"];
    const { run, server, session } = await talk("openai-chat", script);
    await run();
    const { terminal, events } = await run();
    expect([terminal.text, server.requests.length, ofType(events, "retry")]).toEqual(["Two", 5, []]);
    expect(await session.command("/model")).toContain(window ? "60,000" : "1,000,000");
  },
);

test("an overflow that arrives as a stream event is recognised", async () => {
  const events = [{ type: "error", code: "context_length_exceeded", message: "Too much." }];
  expect((await (await talk("openai", () => ({ events }))).run()).terminal.reason).toBe("overflow");
});

test("a response that fails over an image goes on without it, and one that fails over a policy is final", async () => {
  const failed = (code, message) => ({ events: [{ type: "response.failed", response: { error: { code, message } } }] });
  const script = [failed("image_too_large", "The image is too large."), "Fine", failed("bio_policy", "Not allowed.")];
  const { run, server } = await talk("openai", script);
  expect((await run([IMAGE])).notices).toEqual([expect.stringContaining("refused an image")]);
  expect([(await run()).terminal.reason, server.requests.length]).toEqual(["model_error", 3]);
});

test.each(["MALFORMED_FUNCTION_CALL", "NEW_FAULT"])("Gemini's %s does not pass for an answer", async (finishReason) => {
  const { run } = await talk("google", [{ events: [{ candidates: [{ finishReason }] }] }, "Fine"]);
  expect((await run()).terminal.text).toBe("Fine");
});

test("a key that a tool comes across is not logged, reported or sent on", async () => {
  const calls = [{ name: "Read", input: { file_path: ".env" } }];
  const setup = {
    env: { LAB_KEY: `lab-${"1".repeat(20)}` },
    settings: { providers: { lab: { apiKeyEnv: "LAB_KEY" } } },
  };
  const { run, server, entries, space } = await talk("anthropic", [{ calls }, "Done"], setup);
  space.write({ ".env": `A=${KEY}\nB=${setup.env.LAB_KEY}\n` });
  const { events, results } = await run();
  expect(results[0].text).toMatch(/A=\[redacted:ANTHROPIC_API_KEY\]\n.*B=\[redacted:LAB_KEY\]/);
  expect(JSON.stringify([events, entries, server.requests[1].body])).not.toMatch(new RegExp(`${KEY}|lab-1`));
});

test("a rate limit that speaks of tokens is only retried", async () => {
  const { run, server } = await talk("openai", [
    { status: 429, message: "Prompt is too long for your tokens per minute" },
    "Fine",
  ]);
  expect((await run()).terminal.text).toBe("Fine");
  expect(server.requests[1].body).toEqual(server.requests[0].body);
});

test("the wait is read from Gemini's body and from retry-after", async () => {
  const details = [{ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "0.0125s" }];
  const script = [
    { status: 429, body: { error: { details } } },
    { status: 429, headers: { "retry-after": "0.02" } },
    "Fine",
  ];
  const { events } = await (await talk("google", script)).run();
  expect(ofType(events, "retry").map(({ delayMs }) => delayMs)).toEqual([13, 20]);
});

test.each([
  ["Please try again in 11.054s. Visit our page.", 11_054],
  ["Please try again in 1m12s.", 72_000],
  ["Please try again in 20ms.", 20],
  ["Please retry after 26 seconds. Please go here.", 26_000],
])("the wait in %j is read, also inside a stream", async (wait, delayMs) => {
  const events = [{ type: "error", message: `Rate limit reached for gpt-5.2. ${wait}` }];
  const { session } = await talk("openai", [{ events }]);
  const delays = [];
  for await (const event of session.prompt("Go")) {
    if (event.type !== "retry") continue;
    delays.push(event.delayMs);
    session.abort();
  }
  expect(delays).toEqual([delayMs]);
});

test("the retries after a rate limit that states no wait outlast a minute at the default first wait", async () => {
  const { events } = await (await talk("openai", () => ({ status: 429 }), { retry: { baseDelayMs: 4 } })).run();
  const waited = ofType(events, "retry").reduce((sum, { delayMs }) => sum + delayMs, 0);
  expect((waited / 4) * DEFAULT_RETRY.baseDelayMs).toBeGreaterThan(60_000);
});

const NO_QUOTA = "Quota exceeded for metric: generate_content_free_tier_requests, limit: 0\nPlease retry in 57s.";
const final = (error) => ({ status: 429, body: { error } });
test.each([
  [final({ details: [{ violations: [{ quotaId: "GenerateRequestsPerDayPerProject" }] }] }), /quota for today/],
  [final({ message: NO_QUOTA }), /plan does not include the model.*--model google\/gemini-[\d.]+-flash\.$/],
  [{ status: 500, message: "Your credit balance is too low" }, /Add credit/],
  [{ status: 400, message: "Incorrect API key provided" }, /Check the key/],
  [final({ type: "insufficient_quota" }), /Add credit/],
  [final({ code: "credit_balance_exhausted" }), /Add credit/],
  [final({ details: { error_code: "enforced_spend_limit_reached" } }), /Add credit/],
  [{ status: 500, headers: { "x-should-retry": "false" } }, /500/],
  [{ status: 429, headers: { "retry-after": new Date(Date.now() + 36e5).toUTCString() } }, /try again later/],
  [{ status: 401 }, /Check the key in GEMINI_API_KEY/],
  [{ status: 400, body: { error: { details: [{ reason: "API_KEY_INVALID" }] } } }, /Check the key in GEMINI_API_KEY/],
  [{ status: 404 }, /--model.*GOOGLE_GEMINI_BASE_URL/],
  [{ status: 301, headers: { location: "/elsewhere" } }, /redirects to \/elsewhere/],
  [{ status: 200, body: "<html>Sign in</html>" }, /without an event stream.*GOOGLE_GEMINI_BASE_URL/],
])("%j is not retried, and the message says what to do", async (turn, advice) => {
  const { run, server } = await talk("google", () => turn);
  expect((await run()).terminal.message).toMatch(advice);
  expect(server.requests).toHaveLength(1);
});

test("x-should-retry makes a final status retryable, and the retries are capped by the setting", async () => {
  const settings = { requests: { maxRetries: 2 } };
  const { run, server } = await talk("anthropic", () => ({ status: 400, headers: { "x-should-retry": "true" } }), {
    settings,
  });
  expect((await run()).terminal.reason).toBe("model_error");
  expect(server.requests).toHaveLength(3);
});

test("an address where nothing listens is named, with its variable and without its password", async () => {
  const server = await mock([]);
  await server.close();
  const { terminal } = await (await sessionAt(server.url.replace("//", "//me:hunter2@"), "anthropic")).run();
  expect(terminal.message).toMatch(new RegExp(`^Cannot reach ${server.url}: .*ANTHROPIC_BASE_URL`));
});

test("the stall timeout is the only deadline, and covers the wait for headers", async () => {
  // Longer than the idle timeout of Node's shared agent.
  const patient = await talk("anthropic", [{ text: "Slow", delayMs: 5200 }], { retry: { maxRetries: 0 } });
  const settings = { requests: { stallTimeout: 1, maxRetries: 0 } };
  const hasty = await talk("anthropic", [{ text: "Slow", delayMs: 60_000 }], { settings });
  const [slow, cut] = await Promise.all([patient.run(), hasty.run()]);
  expect(slow.terminal.text).toBe("Slow");
  expect(cut.terminal.message).toContain("sent nothing for 1 s");
});

test("a stream may use CRLF, be split anywhere and lack its last blank line; the connection is reused", async () => {
  const text = 'data: {"choices":[{"delta":{"content":"한글"}}]}\r\n\r\ndata: {"choices":[{"finish_reason":"stop"}]}';
  let connections = 0;
  const server = createServer(async (request, response) => {
    request.resume();
    for (const byte of Buffer.from(text)) await new Promise((resolve) => response.write(Buffer.of(byte), resolve));
    response.end();
  }).on("connection", () => connections++);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  const { run } = await sessionAt(`http://127.0.0.1:${server.address().port}`, "openai-chat");
  expect([(await run()).terminal.text, (await run()).terminal.text, connections]).toEqual(["한글", "한글", 1]);
});
