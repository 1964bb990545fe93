import * as z from "zod";
import { defineTool } from "../../src/core/tools/tool.ts";
import { open } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

export const command = (text, more = {}) => ({ type: "command", command: text, ...more });
export const prints = (json, more) => command(`printf '%s\\n' '${JSON.stringify(json)}'`, more);
export const specific = (fields) => ({ hookSpecificOutput: fields });

/** One group of handlers for an event. */
export const on = (event, ...hooks) => ({ [event]: [{ hooks }] });

/**
 * A session with hooks and a tool, Act, which records its inputs in `ran`. Functions go in the option `hooks`.
 * It needs no approval unless the options choose another permission mode.
 */
export async function withHooks(hooks, script, { space = workspace({}, { git: false }), settings, ...options } = {}) {
  const ran = [];
  const act = defineTool({
    name: "Act",
    description: "Acts",
    schema: z.object({ what: z.string().default("it") }),
    run({ what }) {
      ran.push(what);
      if (what === "fail") throw new Error("It broke");
      return `Did ${what}`;
    },
  });
  const defaults = { tools: [act], permissionMode: "bypassPermissions", settings: { hooks, ...settings } };
  return { space, ran, ...(await open(space, script, { ...defaults, ...options })) };
}

/** In-process hooks that collect the payloads of the given events. */
export function recorder(...events) {
  const payloads = [];
  const record = (input) => void payloads.push(input);
  const hooks = Object.assign({}, ...events.map((event) => on(event, record)));
  return { hooks, payloads, events: () => payloads.map((payload) => payload.hook_event_name) };
}
