import { onTestFinished } from "vitest";
import { textOf } from "../../src/core/model/message.ts";
import { createSession } from "../../src/sdk/index.ts";
import { scriptedModel } from "../../src/testing/scripted-model.ts";

/** A turn of a script that makes one call. */
export const call = (name, input = {}) => ({ calls: [{ name, input }] });

/** Runs a prompt to its end. Each result gets a `text`. */
export async function run(agent, prompt) {
  const events = [];
  for await (const event of agent.prompt(prompt)) events.push(event);
  const ofType = (type) => events.filter((event) => event.type === type);
  return {
    events,
    terminal: events.at(-1),
    results: ofType("tool_end").map(({ result }) => ({ ...result, text: textOf(result.content) })),
    notices: ofType("notice").map((notice) => notice.text),
  };
}

/** A real session in a workspace, on a scripted model. It is closed after the test. */
export async function open(space, script, options = {}) {
  const model = scriptedModel(script);
  const session = await createSession({ model, cwd: space.cwd, env: space.env, ...options });
  onTestFinished(() => session.close());
  return { session, model, run: (prompt = "Go") => run(session, prompt) };
}

/** All the text that a request shows the model. */
export function seen(request) {
  const blocks = request.messages.flatMap((message) => message.content);
  return [
    request.system,
    textOf(blocks.flatMap((block) => (block.type === "tool_result" ? block.content : block))),
  ].join("\n");
}
