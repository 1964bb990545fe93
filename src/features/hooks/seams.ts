// Ties the events to the session's seams.

import type { Services } from "../../core/services.ts";
import type { HookSession } from "./dependencies.ts";
import { createEngine, reasonsOf } from "./engine.ts";
import { createRegistry, listHooks } from "./registry.ts";
import { isHookEvent } from "./schema.ts";
import { sessionEvents, stopEvents } from "./session-events.ts";
import { toolEvents } from "./tool-events.ts";
import type { AddedHooks } from "./topics.ts";

export type Hooks = ReturnType<typeof createHooks>;

export function createHooks(session: HookSession, added: readonly AddedHooks[]) {
  const registry = createRegistry(session, added);
  const engine = createEngine(session, registry);

  const fireHook: Services["fireHook"] = async (event, fields, match) => {
    if (!isHookEvent(event)) throw new Error(`There is no hook event named ${event}.`);
    const decisions = await engine.fire(event, fields, { match });
    const block = reasonsOf(decisions, "block");
    return { ...(block && { block }), output: decisions.flatMap((one) => one.answer ?? []) };
  };

  return {
    ...sessionEvents(session, engine),
    ...toolEvents(session, engine),
    onStop: stopEvents(session, engine),
    fireHook,
    list: () => listHooks(registry.all()),
  };
}
