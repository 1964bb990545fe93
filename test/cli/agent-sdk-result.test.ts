import { expect, test } from "vitest";
import { sdkResult } from "../../src/cli/agent-sdk/result.ts";
import { open } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

test("a result counts the web searches that the provider charged for", async () => {
  const { session } = await open(workspace({}, { git: false }), [
    { text: "Found.", usage: { web_search_requests: 2 } },
  ]);
  const observed = { apiMs: 0, models: new Map(), isInCalls: false, uuids: [] };
  const { usage, modelUsage } = sdkResult(session, await session.run("Search."), 0, observed);
  expect(usage.server_tool_use.web_search_requests).toBe(2);
  expect(Object.values(modelUsage)).toMatchObject([{ webSearchRequests: 2 }]);
});
