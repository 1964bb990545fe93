import * as z from "zod";
import { messageOf } from "../../core/errors.ts";
import type { ExtensionFactory } from "../../core/extension.ts";
import { textOf } from "../../core/model/message.ts";
import { defineTool } from "../../core/tools/tool.ts";
import type { Shape } from "./shape.ts";

const NAME = "StructuredOutput";
const MAX_ATTEMPTS = 5;

export function structuredOutput(shape: Shape): ExtensionFactory {
  return (host) => {
    let answer: { value: unknown } | undefined;
    let failures = 0;

    /** Counts a failed attempt, and returns whether the model gets another. */
    function recordFailure(why: string): boolean {
      if (++failures < MAX_ATTEMPTS) return true;
      host.halt("invalid_output", `No answer matched the output schema in ${MAX_ATTEMPTS} attempts. ${why}`);
      return false;
    }

    const tool = defineTool({
      name: NAME,
      description: "Give your final answer. Call it once, after all other work: nothing else reaches the caller.",
      schema: z.looseObject({}),
      jsonSchema: shape.inputSchema,
      effect: "session",
      neverWrites: true,
      servesHarness: true,
      alwaysOffered: true,
      async run(input) {
        try {
          answer = { value: await shape.read(input) };
          return { content: "Accepted.", final: true };
        } catch (error) {
          return { content: `The answer does not match the schema:\n${messageOf(error)}`, isError: true };
        }
      },
    });

    return {
      name: "structured output",
      tools: () => [tool],
      aroundModel(step, next) {
        // A model that was sent back to work has to answer anew.
        answer = undefined;
        return next(step);
      },
      afterBatch(results) {
        const failed = results.findLast((result) => result.name === NAME && result.isError);
        if (answer) failures = 0;
        else if (failed) recordFailure(textOf(failed.content));
      },
      onStop() {
        if (answer || !recordFailure(`The model did not call ${NAME}.`)) return;
        host.inbox.push({ source: "output", content: `Give your final answer by calling ${NAME}.` });
      },
      onEnd() {
        const findings = answer && { structuredOutput: answer.value };
        answer = undefined;
        failures = 0;
        return findings;
      },
    };
  };
}
