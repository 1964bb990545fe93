import { expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { createSession, defineTool } from "../../src/sdk/index.ts";
import { openRemoteSession } from "../../src/sdk/remote/session.ts";
import { scriptedModel } from "../../src/testing/index.ts";
import { call, run } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const tool = (name, traits) =>
  defineTool({ name, description: name, schema: z.object({}), effect: "session", run: () => "ran", ...traits });

test.each([
  ["in this process", createSession],
  ["in its own process", openRemoteSession],
])("an agent %s keeps an unlisted tool only if it serves the harness", async (_, opener) => {
  const { cwd, env } = workspace({}, { git: false });
  const model = scriptedModel([call("Kept", {}), call("Plain", {}), "Done."]);
  const tools = [tool("Kept", { servesHarness: true }), tool("Plain")];
  const agent = await opener({ model, cwd, env, tools, onlyTools: ["Read"] });
  onTestFinished(() => agent.close());

  const { events } = await run(agent, "Go");
  expect(model.requests[0].tools.map(({ name }) => name)).toEqual(["Read", "Kept", "ReportBlocked"]);
  const stages = events.filter(({ type }) => type === "tool_end").map(({ result }) => result.stage);
  expect(stages).toEqual(["run", "rules"]);
});
