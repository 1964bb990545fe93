// The line under the prompt, and the user's own above it.
import { visibleWidth } from "@earendil-works/pi-tui";
import {
  addSpending,
  chargeOf,
  contextUsageTopic,
  directorTopic,
  type Event,
  fold,
  type InteractiveSession,
  modeOf,
  noUsage,
  type PermissionMode,
  promptTokens,
  type Spending,
  type Workspace,
} from "../sdk/front-end.ts";
import { cyan, dim, green, magenta, red, yellow } from "./render/style.ts";
import { clean, dollars } from "./render/text.ts";
import { runStatusCommand } from "./status-command.ts";

export type Status = ReturnType<typeof createStatus>;

const MODES: Record<PermissionMode, string> = {
  default: dim("default"),
  acceptEdits: magenta("accept edits"),
  plan: cyan("plan"),
  dontAsk: yellow("don't ask"),
  bypassPermissions: red("bypass"),
};
const PROOFS: Record<string, string> = {
  verified: green("✓ verified"),
  stale: yellow("~ stale"),
  failed: red("✗ failed"),
  unchecked: dim("○ unchecked"),
};

/** Files change behind our back, so proof is looked at again: not often, and less so where that is slow. */
const POLL_MS = 3000;
const POLL_COST_FACTOR = 50;
const AWAY_MS = 10 * 60_000;

export function createStatus(folder: Workspace, interactive: InteractiveSession, refresh: () => void) {
  const { session } = interactive;
  const mode = modeOf(session);
  const directing = fold(session, false, (on, entry) => directorTopic.read(entry)?.on ?? on);
  const spent = fold<Spending>(session, { usage: noUsage(), costUsd: 0 }, (total, entry) => {
    const charge = chargeOf(entry);
    return charge ? addSpending(total, charge) : total;
  });
  const lastReply = session.entries.findLast((entry) => entry.type === "assistant");
  let context = { tokens: lastReply ? promptTokens(lastReply.message.usage) : 0, window: interactive.model().window };
  let proof = "unchecked";
  let own: string[] = [];
  let timer: NodeJS.Timeout | undefined;
  let looking = false;
  let outdated = true;
  let closed = false;
  let seenAt = Date.now();

  async function look(): Promise<void> {
    timer = undefined;
    looking = true;
    const startedAt = Date.now();
    const before = proof;
    const wasOutdated = outdated;
    outdated = false;
    // Proof that cannot be confirmed is none.
    proof = (await session.command("/proof").catch(() => undefined)) ?? "unchecked";
    const pause = Math.max(POLL_MS, (Date.now() - startedAt) * POLL_COST_FACTOR);
    refresh();
    if (!closed && (wasOutdated || proof !== before)) {
      own = await runStatusCommand(folder, interactive, { spent: spent(), context, mode: mode(), proof });
      refresh();
    }
    looking = false;
    if (outdated) lookIn(0);
    else if (Date.now() - seenAt < AWAY_MS) lookIn(pause);
  }

  function lookIn(ms: number): void {
    clearTimeout(timer);
    if (!looking && !closed) timer = setTimeout(look, ms);
  }

  function update(): void {
    outdated = true;
    seenAt = Date.now();
    lookIn(50);
  }

  return {
    mode,
    update,
    onEvent(event: Event): void {
      context = contextUsageTopic.read(event) ?? context;
      if (event.type === "terminal" || event.type === "tool_end" || contextUsageTopic.read(event)) update();
    },
    onKey(): void {
      seenAt = Date.now();
      if (!timer) lookIn(0);
    },
    render(width: number): string[] {
      const percent = Math.round((100 * context.tokens) / context.window);
      const used = percent >= 80 ? yellow : dim;
      const name = clean(interactive.model().id.replace(/^[^/]*\//, ""));
      const how = [...(directing() ? [cyan("director")] : []), MODES[mode()]];
      const cost = dim(dollars(spent().costUsd));
      const evidence = PROOFS[proof];
      // In a narrow window, mode and proof are the last to go.
      const layouts = [
        [dim(name), ...how, used(`${percent}% context`), cost, evidence],
        [dim(name.replace(/^claude-/, "")), ...how, used(`${percent}%`), cost, evidence],
        [...how, used(`${percent}%`), cost, evidence],
        [...how, evidence],
        [MODES[mode()], evidence],
      ].map((parts) => `  ${parts.join(dim(" · "))}`);
      return [...own.map((line) => `  ${line}`), layouts.find((line) => visibleWidth(line) <= width) ?? `${evidence}`];
    },
    close(): void {
      closed = true;
      clearTimeout(timer);
    },
  };
}
