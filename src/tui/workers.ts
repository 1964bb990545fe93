// The panel of a session's children, and the dialogs that open or stop them.
import { matchesKey, visibleWidth } from "@earendil-works/pi-tui";
import { dollars, duration } from "../core/util/format.ts";
import { count, oneLine } from "../core/util/text.ts";
import { type Event, readLogFile, topics, type WorkerStatus } from "../sdk/index.ts";
import { openPager } from "./dialogs/pager.ts";
import type { Part, PartContext } from "./part.ts";
import { bold, cyan, dim, green, red, type Style, yellow } from "./render/style.ts";
import { clean, fit, pad, spinner } from "./render/text.ts";
import { transcriptOf } from "./transcript.ts";

const MAX_ROWS = 6;
const STATES: Record<WorkerStatus["state"], [mark: string, Style]> = {
  running: ["", cyan],
  done: ["•", green],
  failed: ["✗", red],
  killed: ["⊘", yellow],
};

export function workersPart({ ui, session, turns, field }: PartContext): Part {
  // After a crash the log can still show a child as running, but it died with the process that started it.
  const earlier = session.entries.flatMap((entry) => topics.worker.read(entry) ?? []);
  const known = new Map<string, WorkerStatus>(
    earlier.map((one) => [one.id, one.state === "running" ? { ...one, state: "killed" } : one]),
  );
  /** Those that were active since the user's last prompt. */
  const recent = new Set<string>();
  let ticker: NodeJS.Timeout | undefined;
  const isRunning = ({ state }: WorkerStatus) => state === "running";
  const runningWorkers = () => [...known.values()].filter((one) => isRunning(one) && one.kind === "worker");
  /** Withdraws the question whether to stop the workers, while it is asked. */
  let askingToStop: AbortController | undefined;

  async function run(command: string): Promise<void> {
    // Each heading, patch and remark of a diff is laid out by itself. A patch has no line that is quite empty.
    for (const paragraph of ((await session.command(command)) ?? "").split("\n\n")) ui.say(paragraph);
  }

  function openTranscript({ id, logPath }: WorkerStatus, title: string): void {
    if (logPath) openPager(ui, title, transcriptOf(readLogFile(logPath), ui.prose, session, true));
    else ui.say(`No transcript of ${id} is stored.`);
  }

  /** Esc is pressed out of habit, and a stopped worker cannot go on. So a second Esc stops nothing either. */
  async function askToStop(): Promise<void> {
    const ids = runningWorkers().map(({ id }) => id);
    const title = `Stop ${count(ids.length, "running worker")} (${ids.join(", ")})?`;
    const detail = "changes stay, but a worktree's are not applied";
    const options = [{ label: "No, go on" }, { label: "Yes, stop the run", detail }];
    askingToStop = new AbortController();
    ui.dialogs.typing(false);
    const reply = await ui.dialogs.ask({ title, options, escape: "go on" }, askingToStop.signal);
    askingToStop = undefined;
    if (reply?.chosen[0] === 1) turns.interrupt();
  }

  async function pick(): Promise<void> {
    const all = [...known.values()];
    if (all.length === 0) return ui.say("This session has started no workers.");
    const options = all.map(({ id, label, state }) => ({
      label: `${id} ${oneLine(label, 100)}`,
      detail: state.padEnd(7),
    }));
    const picked = await ui.dialogs.ask({ title: "Workers", options, searchable: true });
    const worker = known.get(all[picked?.chosen[0] ?? -1]?.id ?? "");
    if (!worker) return;
    const title = `${worker.id} ${oneLine(worker.label, 40)}`;
    const { id } = worker;
    const isAlive = worker.state !== "killed";
    const actions = [
      { label: "Open its transcript", act: () => openTranscript(worker, title) },
      ...(isAlive ? [{ label: "Kill it", act: () => run(`/kill ${id}`) }] : []),
      { label: "Show its diff", act: () => run(`/workers ${id}`) },
      {
        label: isAlive ? "Kill it, and discard its changes" : "Discard its changes",
        act: () => run(`/kill ${id} discard`),
      },
      ...(isRunning(worker)
        ? []
        : [{ label: "Bring back what was discarded", act: () => run(`/workers ${id} restore`) }]),
    ];
    const reply = await ui.dialogs.ask({ title, options: actions });
    await actions[reply?.chosen[0] ?? -1]?.act();
  }

  return {
    handlers: { workers: (args) => (args ? run(`/workers ${args}`) : pick()) },
    key(key): boolean {
      if (!matchesKey(key, "escape") || field.editor.isShowingAutocomplete()) return false;
      if (runningWorkers().length === 0) return false;
      if (!askingToStop) void askToStop();
      return true;
    },
    onEvent(event: Event): void {
      const status = topics.worker.read(event);
      if (!status) return;
      known.set(status.id, status);
      recent.add(status.id);
      if (runningWorkers().length === 0) askingToStop?.abort();
      clearInterval(ticker);
      if ([...known.values()].some(isRunning)) ticker = setInterval(ui.screen.refresh, 200).unref();
    },
    onInput(input): void {
      if (!input.startsWith("/")) recent.clear();
    },
    render(width: number): string[] {
      const all = [...known.values()].filter(
        (one) => isRunning(one) || (recent.has(one.id) && one.kind !== "subagent"),
      );
      if (all.length === 0) return [];
      const shown =
        all.length > MAX_ROWS
          ? all.toSorted((a, b) => Number(isRunning(b)) - Number(isRunning(a))).slice(0, MAX_ROWS)
          : all;
      const more = all.length > shown.length ? `${count(all.length - shown.length, "more worker")} · ` : "";
      return [...table(shown, width), dim(`  ${more}/workers to open or kill one`)];
    },
    close: () => clearInterval(ticker),
  };
}

function table(workers: readonly WorkerStatus[], width: number): string[] {
  const isNarrow = width < 60;
  const rows = workers.map(({ id, label, tier, kind, state, startedAt, endedAt, costUsd, tool, result }) => {
    const [mark, style] = STATES[state];
    const time = duration((state === "running" ? Date.now() : (endedAt ?? startedAt)) - startedAt);
    return [
      `${style(mark || spinner())} ${bold(clean(id))}`,
      fit(clean(oneLine(label, 100)), Math.floor(width / 4)),
      ...(isNarrow ? [] : [dim(tier ?? kind)]),
      style(state),
      dim(time),
      dim(dollars(costUsd)),
      ...(isNarrow ? [] : [dim(clean(oneLine((state === "running" ? tool : result) ?? "", 200)))]),
    ];
  });
  const widthOf = (column: number) => Math.max(...rows.map((row) => visibleWidth(row[column] ?? "")));
  return rows.map((row) =>
    row
      .map((cell, column) => pad(cell, widthOf(column)))
      .join("  ")
      .trimEnd(),
  );
}
