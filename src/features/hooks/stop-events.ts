// Stop, and in a child SubagentStop: hooks may make the model continue, a limited number of times.
import { fold } from "../../core/log/log.ts";
import { count } from "../../core/util/text.ts";
import type { HookSession } from "./dependencies.ts";
import { type HookEngine, reasonsOf } from "./engine.ts";

/** Blocks in a row with no tool call between them. */
const DEFAULT_CAP = 8;
/** A model that calls a tool each time resets that count, so a run has a wider cap as well. */
const RUN_CAP_FACTOR = 10;

export function stopEvents({ host, env }: HookSession, engine: HookEngine): (claim: string) => Promise<void> {
  const { child, transcriptPath = "" } = host.identity;
  const chosenCap = Number(env.CLAUDE_CODE_STOP_HOOK_BLOCK_CAP);
  const cap = chosenCap >= 1 ? chosenCap : DEFAULT_CAP;
  const callsRun = fold(host.log, 0, (calls, entry) => calls + (entry.type === "intent" ? 1 : 0));
  let blocks = { promptId: host.promptId, inRun: 0, inRow: 0, calls: 0 };

  return async (claim) => {
    if (blocks.promptId !== host.promptId) blocks = { promptId: host.promptId, inRun: 0, inRow: 0, calls: 0 };
    const decisions = await engine.run(
      child ? "SubagentStop" : "Stop",
      {
        stop_hook_active: blocks.inRun > 0,
        ...(child && { agent_transcript_path: transcriptPath }),
        last_assistant_message: claim,
        background_tasks: [],
        session_crons: [],
      },
      { match: child?.type },
    );
    const stop = reasonsOf(decisions, "stop");
    if (stop) return host.halt("stopped", stop);
    // Context can only be read in a further turn, so it makes the model continue, as a block does.
    const blocking = decisions.flatMap((one) => {
      const block = [one.block, one.context].filter(Boolean).join("\n");
      return block ? [{ ...one, block }] : [];
    });
    if (blocking.length === 0) {
      blocks.inRow = 0;
      return;
    }

    const inRow = (callsRun() === blocks.calls ? blocks.inRow : 0) + 1;
    if (inRow > cap || blocks.inRun >= cap * RUN_CAP_FACTOR || blocking.some((one) => one.impossible)) {
      const tries = count(blocks.inRun, "more attempt");
      return host.halt("unsatisfied", `A hook is still not satisfied after ${tries}.\n${reasonsOf(blocking, "block")}`);
    }
    blocks = { ...blocks, inRun: blocks.inRun + 1, inRow, calls: callsRun() };
    for (const one of blocking) engine.addFeedback(one, `${one.title}: ${one.block}`, { passive: false });
  };
}
