// The model's task list, under the draft while it works.
import { count, oneLine } from "../../core/util/text.ts";
import { type Entry, type Event, type Task, topics } from "../../sdk/index.ts";
import type { Part, PartContext } from "../part.ts";
import { bold, cyan, dim, green } from "../render/style.ts";
import { clean, fit } from "../render/text.ts";

const MAX_ROWS = 5;
const ORDER: Task["status"][] = ["in_progress", "pending", "completed"];

export function taskPanelPart({ ui, session, turns }: PartContext): Part {
  const tasks = new Map<string, Task>();
  /** Kept between frames. */
  let drawn: { rows: number; lines: string[] } | undefined;

  function onEvent(item: Event | Entry): void {
    for (const task of topics.tasks.read(item)?.changed ?? []) {
      tasks.set(task.id, task);
      drawn = undefined;
    }
  }
  session.entries.forEach(onEvent);

  return {
    onEvent,
    render(width, height) {
      // A question needs the room.
      if (turns.busySince() === undefined || ui.dialogs.waiting > 0) return [];
      const rows = Math.min(MAX_ROWS, Math.floor((height - 8) / 3));
      if (drawn?.rows !== rows) drawn = { rows, lines: taskLines([...tasks.values()], rows) };
      return drawn.lines.map((line) => fit(line, width));
    },
  };
}

/** At most `rows` tasks, in the list's order, under a line that counts them all. Nothing if none is open. */
export function taskLines(tasks: readonly Task[], rows: number): string[] {
  const all = tasks.filter(({ status }) => status !== "deleted");
  const done = all.filter(({ status }) => status === "completed").length;
  if (done === all.length) return [];
  const byUrgency = all.toSorted((a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status));
  const shown = new Set(byUrgency.slice(0, Math.max(0, rows)));
  const more = all.length > shown.size ? " · /tasks lists them all" : "";
  return [
    dim(`  ${done} of ${count(all.length, "task")} done${more}`),
    ...all.filter((task) => shown.has(task)).map(taskLine),
  ];
}

function taskLine({ status, subject, activeForm, owner }: Task): string {
  const text = clean(oneLine((status === "in_progress" && activeForm) || subject, 200));
  const who = owner ? dim(` (${clean(oneLine(owner, 40))})`) : "";
  if (status === "completed") return `  ${green("●")} ${dim(text)}${who}`;
  return status === "in_progress" ? `  ${cyan("◐")} ${bold(text)}${who}` : `  ○ ${text}${who}`;
}
