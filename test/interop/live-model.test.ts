// The built CLI, real servers and a real model. Nothing here depends on what the model says.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { findSession } from "../../src/platform/state/sessions.ts";
import { logAt } from "../subagents/support.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { workspace } from "../support/workspace.ts";
import { JINJA_TEMPLATE, startLlamaServer, startOllama } from "./live-servers.ts";

/** Stands for Ollama's default of 4,096, which a CPU would take minutes to fill. Gaffer is not told it. */
const OLLAMA_WINDOW = 128;

/** This model takes a token for each digit, which is over three times what Gaffer estimates. */
const digits = (tokens) => "1234567890".repeat(tokens / 10);

const home = mkdtempSync(join(tmpdir(), "gaffer-live-"));
let ollama: Awaited<ReturnType<typeof startOllama>>;
beforeAll(async () => {
  ollama = await startOllama(home, { OLLAMA_CONTEXT_LENGTH: String(OLLAMA_WINDOW) });
});
afterAll(async () => {
  await ollama?.stop();
  rmSync(home, { recursive: true, force: true });
});

async function llamaServer(...flags) {
  const server = await startLlamaServer(home, ollama.gguf, ...flags);
  onTestFinished(server.stop);
  return { OPENAI_BASE_URL: `${server.url}/v1` };
}

/** A project in which the models write at most eight tokens. */
function project(files = {}) {
  const catalogue = { plain: { maxOutput: 8 }, tools: { maxOutput: 8 } };
  return workspace(files, { git: false, home: { ".gaffer/settings.json": { catalogue } } });
}

/**
 * One turn. `read` is how many tokens the server counted in the first request. The run's total would not do, since a
 * reply that is cut off is followed by a second request.
 */
async function ask(space, env, prompt, ...flags) {
  const args = ["-p", prompt, "--max-turns", "1", "--output-format", "json", ...flags];
  const { code, json } = await gaffer(space, args, { env: { OLLAMA_HOST: ollama.host, ...env } });
  const { session_id: id, usage: total, terminal_reason: reason, errors = [] } = json();
  const log = logAt(findSession(space.env, space.cwd, id).path);
  const turn = log.slice(log.findLastIndex(({ source }) => source === "user"));
  const usage = turn.find(({ type }) => type === "assistant")?.message.usage ?? total;
  return { code, reason, error: errors.join(), read: usage.input_tokens + usage.cache_read_input_tokens };
}

test("Ollama cuts a long prompt on its OpenAI route, and reads all of Gaffer's, also when named by that address", async () => {
  const url = `http://${ollama.host}/v1`;
  const body = JSON.stringify({ model: "plain", max_tokens: 1, messages: [{ role: "user", content: digits(200) }] });
  const direct = await (await fetch(`${url}/chat/completions`, { method: "POST", body })).json();
  expect(direct.usage.prompt_tokens).toBe(OLLAMA_WINDOW);
  const cuts = () => ollama.log().match(/truncating input/g).length;
  const before = cuts();

  const space = project();
  for (const model of ["ollama/plain", "openai-chat/plain"]) {
    const { read } = await ask(space, { OPENAI_BASE_URL: url }, digits(200), "--model", model, "--tools", "");
    expect(read).toBeGreaterThan(200);
  }
  expect(cuts()).toBe(before);
});

test("a prompt that fits by the estimate, but not by Ollama's tokenizer, is an error", async () => {
  const { code, reason, error, read } = await ask(
    project(),
    {},
    digits(9_000),
    "--model",
    "ollama/plain",
    "--tools",
    "",
  );
  expect({ code, reason, read }).toEqual({ code: 1, reason: "prompt_too_long", read: 0 });
  expect(error).toMatch(/exceeds the.* context.*all that this model was trained for/);
});

test("a model that Ollama lacks, or that has no tools, is named with the remedy", async () => {
  expect((await ask(project(), {}, "Hi", "--model", "ollama/absent")).error).toContain("ollama pull absent");
  expect((await ask(project(), {}, "Hi", "--model", "ollama/plain")).error).toContain("cannot call tools");
});

test("llama-server is sent nothing that its window or its template would not hold", async () => {
  const env = await llamaServer("--ctx-size", "1024");
  const whole = await ask(project(), env, "Hi", "--model", "openai-chat/plain");
  expect(whole.error).toMatch(/cannot fit.*a window of 1k tokens.*--ctx-size/);
  const small = await ask(project(), env, "Hi", "--model", "openai-chat/plain", "--tools", "Read");
  expect(small.error).toContain("cannot call tools");
});

test.each([
  ["ollama/tools", () => ({})],
  ["openai-chat/tools", () => llamaServer("--ctx-size", "4096", "--chat-template", JINJA_TEMPLATE)],
])("a call and its result get through the chat template of %s", async (model, start) => {
  const env = await start();
  const readAfter = async (content) => {
    const space = project({ "a.txt": content });
    const scripted = await mock([{ calls: [{ name: "Read", input: { file_path: "a.txt" } }] }, "I have read it."]);
    await gaffer(space, ["-p", "Read a.txt", "--tools", "Read"], { env: scripted.env });
    return (await ask(space, env, "What is in it?", "--continue", "--model", model, "--tools", "Read")).read;
  };
  // The two projects' paths differ by a few tokens.
  const [short, long] = [await readAfter(digits(10)), await readAfter(digits(210))];
  expect(short).toBeGreaterThan(0);
  expect(long - short).toBeGreaterThan(150);
});
