// Ties the events to the session's seams.

import type { Services } from "../../core/services.ts";
import { approvalEvents } from "./approval-events.ts";
import { createEngine, reasonsOf } from "./engine.ts";
import { createRegistry, listHooks } from "./registry.ts";
import { isHookEvent } from "./schema.ts";
import { sessionEvents } from "./session-events.ts";
import type { HookSession } from "./setup.ts";
import { stopEvents } from "./stop-events.ts";
import { toolEvents } from "./tool-events.ts";
import type { AddedHooks } from "./topics.ts";

export type Hooks = ReturnType<typeof createHooks>;

export function createHooks(session: HookSession, added: readonly AddedHooks[]) {
  const registry = createRegistry(session, added);
  const engine = createEngine(session, registry);
  const escalated = new Set<string>();

  const fireHook: Services["fireHook"] = async (event, fields, match) => {
    if (!isHookEvent(event)) throw new Error(`There is no hook event named ${event}.`);
    const verdicts = await engine.fire(event, fields, { match });
    const block = reasonsOf(verdicts, "block");
    return { ...(block && { block }), output: verdicts.flatMap((one) => one.answer ?? []) };
  };

  return {
    ...sessionEvents(session, engine),
    ...toolEvents(session, engine, escalated),
    aroundAsk: approvalEvents(session, engine, escalated),
    onStop: stopEvents(session, engine),
    fireHook,
    list: () => listHooks(registry.all()),
  };
}
