// A tool of your own passes the same rules, hooks and approval as the built-in ones.
import { createSession, defineTool } from "gaffer-agent";
import { scriptedModel } from "gaffer-agent/testing";
import * as z from "zod";

const deploy = defineTool({
  name: "deploy",
  description: "Deploys the current commit to an environment.",
  schema: z.object({ environment: z.enum(["staging", "production"]) }),
  effect: "execute",
  run: ({ environment }) => `Deployed to ${environment}.`,
});

const calls = ["production", "staging"].map((environment) => ({ name: "deploy", input: { environment } }));
await using session = await createSession({
  model: scriptedModel([{ calls }, "Staging is up."]),
  tools: [deploy],
  approver: (question) => ({
    allow: question.kind === "approval" && question.input.environment === "staging",
    reason: "Only staging may be deployed from here.",
  }),
});
for await (const event of session.prompt("Deploy")) {
  if (event.type === "tool_end")
    console.log(`${event.result.input.environment}: ${event.result.isError ? "refused" : "done"}`);
}
