import fc from "fast-check";
import { expect, test } from "vitest";
import { textOf } from "../../src/core/model/message.ts";
import { addToReply, emptyReply } from "../../src/core/model/reply.ts";
import { asWritten, withTaggedThinking } from "../../src/providers/think-tags.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { workspace } from "../support/workspace.ts";

async function replyOf(pieces) {
  async function* events() {
    for (const text of pieces) yield { type: "text", text };
    yield { type: "stop", reason: "end_turn" };
  }
  const reply = emptyReply();
  for await (const event of withTaggedThinking(events())) addToReply(reply, event);
  return reply;
}

test("however a reply is cut into pieces, only a leading block is thinking, and the reply is replayed as it came", async () => {
  const word = fc.constantFrom("<think>", "</think>", "<", "</", "<th", "think>", " ", "\n", "a", "생각");
  const cuts = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 });
  await fc.assert(
    fc.asyncProperty(fc.constantFrom("", "<think>", "\n<think>"), fc.array(word), cuts, async (start, words, sizes) => {
      const whole = start + words.join("");
      const pieces = [];
      for (let at = 0; at < whole.length; at += pieces.at(-1).length) {
        pieces.push(whole.slice(at, at + sizes[pieces.length % sizes.length]));
      }
      const reply = await replyOf(pieces);
      const [, thinking, text = whole] = /^\s*<think>(.*?)(?:<\/think>\s*|$)(.*)$/s.exec(whole) ?? [];
      expect(reply.content.find(({ type }) => type === "thinking")?.thinking).toBe(thinking);
      expect(textOf(reply.content)).toBe(text);
      expect(asWritten(reply)).toEqual({ text: whole, thoughts: [] });
    }),
    { numRuns: 500 },
  );
});

test("a leading block stays out of the result, and goes back in the text after a resume", async () => {
  const pieces = ["<thi", "nk>musing</th", "ink>\n\n", "Hello."].map((content) => ({
    choices: [{ delta: { content } }],
  }));
  const server = await mock([{ events: [...pieces, "[DONE]"] }, "Again."]);
  const space = workspace({}, { git: false });
  const ask = (...more) =>
    gaffer(space, ["-p", "Hi", "--model", "openai-chat/qwen", ...more], { env: server.envFor("openai-chat") });
  expect(await ask()).toMatchObject({ code: 0, stdout: "Hello.\n" });
  await ask("--continue");
  const replayed = server.requests[1].body.messages.find(({ role }) => role === "assistant");
  expect(replayed).toEqual({ role: "assistant", content: "<think>musing</think>\n\nHello." });
});
