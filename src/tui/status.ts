// The status line under the prompt, with the output of the user's `statusLine` command above it.
import { visibleWidth } from "@earendil-works/pi-tui";
import { dollars } from "../core/util/format.ts";
import {
  type Event,
  fold,
  type PermissionMode,
  promptTokens,
  type Session,
  topics,
  type Workspace,
  withoutWithdrawn,
} from "../sdk/index.ts";
import { createCheckProgress } from "./check-progress.ts";
import { cyan, dim, green, magenta, red, yellow } from "./render/style.ts";
import { clean } from "./render/text.ts";
import { runStatusCommand } from "./status-command.ts";

export type Status = ReturnType<typeof createStatus>;

const MODES: Record<PermissionMode, string> = {
  default: dim("default"),
  acceptEdits: magenta("accept edits"),
  auto: magenta("auto"),
  plan: cyan("plan"),
  dontAsk: yellow("don't ask"),
  bypassPermissions: red("bypass"),
};
const PROOFS: Record<string, string> = {
  verified: green("✓ verified"),
  passed: "✓ passed",
  suspect: yellow("! suspect"),
  stale: yellow("~ stale"),
  failed: red("✗ failed"),
  unchecked: dim("○ unchecked"),
};

/** Other programs change files, so `/proof` is polled. The pause is at least this, and this many times a poll's cost. */
const POLL_MS = 3000;
const POLL_COST_FACTOR = 50;
/** Polling stops after this long without a key or an event. */
const IDLE_MS = 10 * 60_000;

export function createStatus(workspace: Workspace, session: Session, refresh: () => void) {
  const directing = fold(session, false, (on, entry) => topics.director.read(entry)?.on ?? on);
  const lastReply = withoutWithdrawn(session.entries).findLast((entry) => entry.type === "assistant");
  let context = { tokens: lastReply ? promptTokens(lastReply.message.usage) : 0, window: session.model.window };
  const progress = createCheckProgress(refresh);
  let proof = "unchecked";
  let customLines: string[] = [];
  let timer: NodeJS.Timeout | undefined;
  let polling = false;
  let lastPollMs = 0;
  let outdated = true;
  let closed = false;
  let lastActiveAt = Date.now();

  async function poll(): Promise<void> {
    timer = undefined;
    polling = true;
    const startedAt = Date.now();
    const before = proof;
    const wasOutdated = outdated;
    outdated = false;
    proof = (await session.command("/proof").catch(() => undefined)) ?? "unchecked";
    const pollMs = Date.now() - startedAt;
    // A single slow poll, as when the machine stalls, must not leave an old proof on show for minutes.
    const pause = Math.max(POLL_MS, Math.min(pollMs, lastPollMs) * POLL_COST_FACTOR);
    lastPollMs = pollMs;
    refresh();
    if (!closed && (wasOutdated || proof !== before)) {
      customLines = await runStatusCommand(workspace, session, context, proof);
      refresh();
    }
    polling = false;
    if (outdated) pollIn(0);
    else if (Date.now() - lastActiveAt < IDLE_MS) pollIn(pause);
  }

  function pollIn(ms: number): void {
    clearTimeout(timer);
    if (!polling && !closed) timer = setTimeout(poll, ms);
  }

  function update(): void {
    outdated = true;
    lastActiveAt = Date.now();
    pollIn(50);
  }

  return {
    update,
    onEvent(event: Event): void {
      context = topics.contextUsage.read(event) ?? context;
      progress.onEvent(event);
      if (topics.verdict.read(event)?.background) update();
      if (event.type === "terminal" || event.type === "tool_end" || topics.contextUsage.read(event)) update();
    },
    onKey(): void {
      lastActiveAt = Date.now();
      if (!timer) pollIn(0);
    },
    render(width: number): string[] {
      const percent = Math.round((100 * context.tokens) / context.window);
      const used = percent >= 80 ? yellow : dim;
      const name = clean(session.model.id.replace(/^[^/]*\//, ""));
      const modes = [...(directing() ? [cyan("director")] : []), MODES[session.mode]];
      const cost = dim(dollars(session.spending.costUsd));
      const checking = progress.labels();
      const evidence = checking?.short ?? PROOFS[proof];
      // In a narrow window, mode and proof are the last to go.
      const layouts = [
        ...(checking ? [[dim(name), ...modes, used(`${percent}% context`), cost, checking.long]] : []),
        ...(checking ? [[...modes, used(`${percent}%`), cost, checking.long]] : []),
        [dim(name), ...modes, used(`${percent}% context`), cost, evidence],
        [dim(name.replace(/^claude-/, "")), ...modes, used(`${percent}%`), cost, evidence],
        [...modes, used(`${percent}%`), cost, evidence],
        [...modes, evidence],
        [MODES[session.mode], evidence],
      ].map((parts) => `  ${parts.join(dim(" · "))}`);
      return [
        ...customLines.map((line) => `  ${line}`),
        layouts.find((line) => visibleWidth(line) <= width) ?? `${evidence}`,
      ];
    },
    close(): void {
      closed = true;
      progress.end();
      clearTimeout(timer);
    },
  };
}
