import * as z from "zod";
import type { ExtensionFactory, Host } from "../../core/extension.ts";
import { defineTool } from "../../core/tools/tool.ts";

export const askUser: ExtensionFactory = (host) => {
  const tools = host.attended ? [askTool(host)] : [];
  return { name: "ask", tools: () => tools };
};

function askTool(host: Host) {
  const question = z.object({
    question: z.string().min(1),
    header: z.string().optional().describe("A word or two"),
    options: z
      .array(z.object({ label: z.string().min(1), description: z.string().optional() }))
      .min(2)
      .max(4),
    multiSelect: z.boolean().optional(),
  });
  const questions = z
    .array(question)
    .min(1)
    .max(4)
    // Answers are keyed by the question's text.
    .refine((all) => new Set(all.map((one) => one.question)).size === all.length, "Each question must be different.");
  return defineTool({
    name: "AskUserQuestion",
    display: { output: "start" },
    description:
      "Ask the user to choose, when only they can decide. They may also answer in their own words, so offer no Other. Put the option you recommend first.",
    schema: z.object({ questions }),
    effect: "session",
    neverWrites: true,
    deferred: true,
    async run({ questions }) {
      const { allow, reason, answers = {} } = await host.ask({ kind: "choice", choices: questions });
      if (!allow) return { content: `The user did not answer. ${reason ?? ""}`.trim(), isError: true };
      const given = new Map(Object.entries(answers));
      const lines = questions.map(({ question }) => `${question}\n→ ${given.get(question) || "(no answer)"}`);
      return {
        content: ["The user answered:", ...lines, reason ?? ""].join("\n").trim(),
        data: { questions, answers },
      };
    },
  });
}
