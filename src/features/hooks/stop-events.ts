// Stop, and in a child SubagentStop: hooks may send the model back, but not for ever.
import { fold } from "../../core/log/log.ts";
import { count } from "../../core/util/text.ts";
import { type HookEngine, reasonsOf } from "./engine.ts";
import type { HookSession } from "./setup.ts";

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
    const verdicts = await engine.consult(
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
    const stop = reasonsOf(verdicts, "stop");
    if (stop) return host.halt("stopped", stop);
    // Context can only be read in a further turn, so it holds the run as a block does.
    const holding = verdicts.flatMap((one) => {
      const block = [one.block, one.context].filter(Boolean).join("\n");
      return block ? [{ ...one, block }] : [];
    });
    if (holding.length === 0) {
      blocks.inRow = 0;
      return;
    }

    const inRow = (callsRun() === blocks.calls ? blocks.inRow : 0) + 1;
    if (inRow > cap || blocks.inRun >= cap * RUN_CAP_FACTOR || holding.some((one) => one.impossible)) {
      const tries = count(blocks.inRun, "more attempt");
      return host.halt("unsatisfied", `A hook is still not satisfied after ${tries}.\n${reasonsOf(holding, "block")}`);
    }
    blocks = { ...blocks, inRun: blocks.inRun + 1, inRow, calls: callsRun() };
    for (const one of holding) engine.tell(one, `${one.title}: ${one.block}`, { passive: false });
  };
}
