// The JSON object that a hook receives.

import type { Host } from "../../core/extension.ts";
import { modeOf } from "../../core/tools/permission-mode.ts";
import type { HookSession } from "./dependencies.ts";
import { EVENT_RULES } from "./events.ts";
import type { HookEvent } from "./schema.ts";

export type Fields = Record<string, unknown>;

export function payloadBuilder({ host, shellFolder }: HookSession): (event: HookEvent, fields: Fields) => Fields {
  const { sessionId, transcriptPath = "", child } = host.identity;
  const mode = modeOf(host.log);
  let promptId: string | undefined;
  return (event, fields) => {
    promptId = host.promptId ?? promptId;
    const { extraFields = [] } = EVENT_RULES[event];
    return {
      // A child has an id of its own, so that a ledger keyed on it never mixes two agents.
      session_id: sessionId,
      transcript_path: transcriptPath,
      cwd: shellFolder(),
      ...(!precedesPrompt(event, fields) && { prompt_id: promptId }),
      ...(child && { parent_session_id: child.parentSessionId, agent_id: child.id, agent_type: child.type }),
      ...(extraFields.includes("mode") && { permission_mode: mode() }),
      ...(extraFields.includes("model") && modelFields(host)),
      hook_event_name: event,
      ...fields,
    };
  };
}

/** Start-up comes before any prompt, although it happens in the first prompt's run. */
function precedesPrompt(event: HookEvent, fields: Fields): boolean {
  if (event === "SessionStart") return fields.source !== "compact";
  return event === "Setup" || (event === "InstructionsLoaded" && !fields.trigger_file_path);
}

function modelFields(host: Host): Fields {
  const { model, effort } = host.step();
  return {
    ...(effort && { effort: { level: effort } }),
    model: model.id.slice(model.id.indexOf("/") + 1),
    context_window: { context_window_size: model.window },
  };
}
