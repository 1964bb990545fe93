// What a dispatcher shows while it works: a line for each event, and at a terminal a live table below those.

import { duration } from "../../core/util/format.ts";
import { count, oneLine, printable } from "../../core/util/text.ts";
import { attemptCount, attemptNumber } from "../../dispatch/accounts.ts";
import { type Job, lastResult, type Outcome, stateOf } from "../../dispatch/job.ts";
import type { Picked } from "../../dispatch/pick.ts";
import { reportOf } from "../../dispatch/report.ts";
import { isProven, traitsOf } from "../../verification/index.ts";
import { aligned, inform, type Style } from "../output.ts";
import { resultOf } from "./results.ts";

const REDRAW_MS = 250;
const NO_WRAP = "\x1b[?7l";
const WRAP = "\x1b[?7h";

export function showProgress() {
  const screen = process.stderr;
  const live = screen.isTTY && process.env.TERM !== "dumb";
  const since = Date.now();
  /** How many events of each job have been printed. */
  const printed = new Map<string, number>();
  const activity = new Map<string, string>();
  let board: { jobs: readonly Job[]; picked?: Picked } = { jobs: [] };
  let drawn = 0;

  function draw(lines: string[]): void {
    if (!live || (drawn === 0 && lines.length === 0)) return;
    const erase = drawn > 0 ? `\x1b[${drawn}F\x1b[J` : "";
    // Without wrapping, a line is one row however narrow the window is.
    screen.write(`${erase}${NO_WRAP}${lines.map((line) => `${printable(line)}\n`).join("")}${WRAP}`);
    drawn = lines.length;
  }
  const timer = live
    ? setInterval(() => draw(tableOf(board, activity, screen.rows - 4)), REDRAW_MS).unref()
    : undefined;
  const say = (text: string, style?: Style) => {
    draw([]);
    const now = new Date();
    inform(`${live ? now.toTimeString().slice(0, 8) : `${now.toISOString().slice(0, 19)}Z`} ${text}`, style);
  };
  return {
    say,
    warn: (text: string) => say(`warning: ${text}`, "yellow"),
    onActivity: (id: string, text: string) => void activity.set(id, text),
    onTick(jobs: readonly Job[], picked?: Picked) {
      board = { jobs, picked };
      for (const job of jobs) {
        const before = printed.get(job.claim) ?? 0;
        if (before === Number.POSITIVE_INFINITY || (job.finishedAt ?? since) < since) continue;
        const events = eventsOf(job);
        for (const [text, style] of events.slice(before)) say(`${oneLine(job.issue.id, 60)}: ${text}`, style);
        printed.set(job.claim, job.state === "done" ? Number.POSITIVE_INFINITY : events.length);
        if (job.state !== "working") activity.delete(job.issue.id);
      }
    },
    /** Takes the table off the screen. */
    close() {
      clearInterval(timer);
      draw([]);
    },
  };
}

/** A job's events so far. The list only grows, so none is missed between two ticks. */
function eventsOf(job: Job): [string, Style?][] {
  const events: [string, Style?][] = [[`claimed: ${oneLine(job.issue.title, 80)}`]];
  for (const attempt of job.attempts) {
    const { result, bigContext, free, secondTry, setAside } = attempt;
    const name = `attempt ${attemptNumber(job, attempt)}`;
    const purpose = secondTry ? " as a second try" : "";
    events.push([`${name} started${purpose}${bigContext ? " on the big-context model" : ""}`, "dim"]);
    if (!result || result.resumable) continue;
    const { verification, claim, end } = result;
    const reason = oneLine(result.reason ?? verification?.reason ?? "", 300);
    const claimed =
      traitsOf(verification?.verdict)?.refuted && claim ? ` The worker had said: "${oneLine(claim, 100)}"` : "";
    const effect = free ? ", which does not count" : setAside ? ", so the attempt before it stands" : "";
    const how = `${verification?.verdict ?? end.replace("_", " ")}${effect}`;
    events.push([
      `${name} ended: ${how}. ${reason}${claimed}`.trim(),
      isProven(verification?.verdict) ? "dim" : "yellow",
    ]);
  }
  if (job.state !== "done") return events;
  const result = resultOf({
    ...reportOf(job),
    ...(job.reason === lastResult(job)?.verification?.reason && { reason: undefined }),
  });
  const isBad = job.outcome === "error" || traitsOf(job.outcome)?.tone === "bad";
  const style = job.outcome === "verified" ? "green" : isProven(job.outcome) ? undefined : isBad ? "red" : "yellow";
  return [...events, [`${job.outcome}${result && ` (${result})`}`, style]];
}

function tableOf(
  { jobs, picked }: { jobs: readonly Job[]; picked?: Picked },
  activity: Map<string, string>,
  maxRows: number,
) {
  const open = jobs.filter(({ state }) => state !== "done");
  const rows = open.slice(0, Math.max(1, maxRows)).map((job) => {
    const { id, title } = job.issue;
    const goesOnAt = job.fault?.probeAt ?? job.notBefore;
    const waiting = goesOnAt && `goes on in ${duration(Math.max(0, goesOnAt - Date.now()))}`;
    const doing = waiting || oneLine(activity.get(id) ?? "", 100);
    return [
      oneLine(id, 32),
      stateOf(job),
      attemptCount(job),
      duration(Date.now() - job.claimedAt),
      oneLine(title, 28),
      doing,
    ];
  });
  const table = rows.length > 0 ? aligned([["ISSUE", "STATE", "ATTEMPT", "TIME", "TITLE", "NOW"], ...rows]) : [];
  if (!picked) return table;
  const ended = (verdict: Outcome) =>
    `${jobs.filter(({ state, outcome }) => state === "done" && outcome === verdict).length} ${verdict}`;
  const done = `${jobs.length - open.length} done (${ended("verified")}, ${ended("passed")})`;
  const waiting = `${picked.ready.length} ready, ${picked.blocked.length} held`;
  return [...table, `${count(open.length, "issue")} in progress, ${waiting}, ${done}`];
}
