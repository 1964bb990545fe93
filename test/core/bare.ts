// A session of the core alone, with no feature attached.
import { onTestFinished } from "vitest";
import * as z from "zod";
import { memoryStore } from "../../src/core/log/log.ts";
import { openSession } from "../../src/core/session.ts";
import { defineTool } from "../../src/core/tools/tool.ts";
import { sleep } from "../../src/core/util/abort.ts";
import { scriptedModel } from "../../src/testing/scripted-model.ts";

export function bare(script, { tools = [], extensions = [], ...options } = {}) {
  const model = scriptedModel(script);
  const session = openSession({
    sessionId: "s",
    cwd: "/project",
    store: memoryStore(),
    model: () => model,
    extensions: [() => ({ name: "tools", tools: () => tools }), ...extensions],
    ...options,
  });
  onTestFinished(() => session.close());
  return { session, model };
}

export const tool = (name, effect, run = () => "ok", schema = z.looseObject({})) =>
  defineTool({ name, description: name, effect, schema, run });

export const untilAborted = (name, effect = "read") => tool(name, effect, (_, { signal }) => sleep(60_000, signal));
