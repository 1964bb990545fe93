// The program's hook callbacks, as hooks of type function.
import * as z from "zod";
import { UsageError } from "../../core/errors.ts";
import { hookProblems, type SessionOptions } from "../../sdk/index.ts";
import type { Program } from "./program.ts";

export const hooksSchema = z.record(
  z.string(),
  z.array(
    z.object({
      matcher: z.string().nullish(),
      hookCallbackIds: z.array(z.string()),
      timeout: z.number().nullish(),
      onFailure: z.enum(["continue", "block"]).optional(),
    }),
  ),
);

/** These guard a call, which is denied if the callback fails. */
const GUARDS = ["PreToolUse", "PermissionRequest"];
/** To block one of these sends the model back to work, which cannot mend a broken callback. */
const ENDINGS = ["Stop", "SubagentStop", "TaskCompleted", "TeammateIdle"];

/** Throws if any of them could never run, since the program counts on it. */
export function programHooks(written: z.infer<typeof hooksSchema>, program: Program): SessionOptions["hooks"] {
  const handlerOf = (callback_id: string, timeout: number | undefined, onFailure: string | undefined) => ({
    type: "function",
    timeout,
    onFailure,
    run: function callback(input: { tool_use_id?: string }, { signal }: { signal: AbortSignal }) {
      return program.request({ subtype: "hook_callback", callback_id, input, tool_use_id: input.tool_use_id }, signal);
    },
  });
  const events = Object.entries(written).map(([event, groups]) => [
    event,
    groups.map(({ matcher, hookCallbackIds, timeout, onFailure }) => {
      const blocks = GUARDS.includes(event) || (onFailure === "block" && !ENDINGS.includes(event));
      const hooks = hookCallbackIds.map((id) => handlerOf(id, timeout ?? undefined, blocks ? "block" : undefined));
      return { matcher: matcher ?? undefined, hooks };
    }),
  ]);
  const hooks = Object.fromEntries(events);
  const [problem] = hookProblems(hooks);
  if (problem) throw new UsageError(`Every hook must be able to run, but ${problem.message} ${problem.fix}`);
  return hooks;
}
