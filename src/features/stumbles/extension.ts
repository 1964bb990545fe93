// A model that stumbles is helped, and then stopped. What a step needs is loaded when the first such step comes.
import type { Extension, Host } from "../../core/extension.ts";
import { type AssistantMessage, callsOf, type ToolUseBlock } from "../../core/model/message.ts";
import type { Services } from "../../core/services.ts";
import { createAnswerCheck } from "./answers.ts";
import type { RepeatWatch } from "./repeats.ts";

export function stumbles(host: Host, services: Services): Extension {
  const answers = createAnswerCheck(host, services);
  let repeats: RepeatWatch | undefined;

  async function repair(reply: AssistantMessage, mayChangeInput: (call: ToolUseBlock) => boolean) {
    if (callsOf(reply).length === 0) return reply;
    return (await import("./repair-calls.ts")).repairCalls(host, reply, mayChangeInput);
  }

  return {
    name: "stumbles",
    // The log gets the repaired call, so that whatever reads it sees what ran, and the model sees the right form.
    reviseReply: (reply) => repair(reply, (call) => call.signature === undefined),
    async aroundModel(step, next) {
      const reply = await next(step);
      answers.noteReply(reply, step);
      // A signed input has to go back to its provider as it came, so only the copy that runs is repaired.
      return callsOf(reply).some((call) => call.signature !== undefined) ? repair(reply, () => true) : reply;
    },
    async afterBatch(results) {
      repeats ??= (await import("./repeats.ts")).watchRepeats(host, services);
      repeats.note(results);
    },
    async onStop() {
      // Whoever sends the model back after an answer, such as the gate or a hook, has a limit of its own.
      if (await answers.check()) repeats?.forget();
    },
    onEnd() {
      answers.forget();
      repeats?.forget();
      return undefined;
    },
  };
}
