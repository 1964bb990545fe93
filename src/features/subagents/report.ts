// A child's result in words: its claim beside what was measured.

import type { Terminal } from "../../core/event.ts";
import { defineTopic } from "../../core/log/topic.ts";
import type { Spending } from "../../core/model/spending.ts";
import { clip, count, oneLine } from "../../core/util/text.ts";
import type { WorkerStatus } from "./topics.ts";

export interface ChangedFile {
  path: string;
  status: "added" | "modified" | "deleted";
  /** Lines. */
  added: number;
  removed: number;
  /** Why the change may not be this agent's alone. */
  doubt?: string;
}

/** What the harness measured of one turn of a child. */
export interface Evidence {
  files: ChangedFile[];
  /** Written by a file tool, with no change that git sees. */
  alsoWritten?: string[];
  /** Why the files could not be compared. */
  unmeasured?: string;
  /** `ending` stands in where there is no exit code. */
  commands: { command: string; exitCode?: number; ending?: string }[];
  denied: { call: string; reason: string }[];
  /** What became of the change in its worktree. */
  worktree?: string;
}

export interface ChildOutcome extends Spending {
  status: WorkerStatus;
  claim: string;
  /** Why it did not complete. */
  problem?: string;
  evidence: Evidence;
  turns: number;
  calls: number;
}

export type ChildReport = Pick<ChildOutcome, "status" | "problem" | "evidence">;

/** Logged as a child's turn ends, for front ends. The model gets `reportOf`. */
export const reportTopic = defineTopic<ChildReport>("worker-report");

const MAX_CLAIM_CHARS = { worker: 6_000, teammate: 12_000, subagent: 16_000 };
const MAX_LINES = { files: 50, commands: 20, denied: 10 };

export function problemOf(terminal: Terminal | undefined, killed: boolean): string | undefined {
  if (killed) return "It was stopped before it finished.";
  if (!terminal || terminal.reason === "aborted") return "It was interrupted.";
  const { reason, message, verification } = terminal;
  if (reason === "completed") return undefined;
  return `It did not finish (${verification?.verdict === "blocked" ? "blocked" : reason}). ${message ?? ""}`.trim();
}

export function reportOf({ status, claim, problem, evidence, costUsd, turns }: ChildOutcome): string {
  const { files, alsoWritten = [], unmeasured, commands, denied, worktree } = evidence;
  const whereToRead = status.logPath && `They are in ${status.logPath}`;
  // Every line is quoted, so that a claim cannot imitate the measured part.
  const quoted = clip(claim.trim(), MAX_CLAIM_CHARS[status.kind], whereToRead).replace(/^/gm, "> ");
  const fileLines = files.map(({ path, status, added, removed, doubt }) => {
    const facts = `${status === "modified" ? "" : `${status}, `}+${added} -${removed}`;
    return `${path} (${facts})${doubt ? ` [attribution uncertain: ${doubt}]` : ""}`;
  });
  const commandLines = commands.map(
    ({ command, exitCode, ending }) => `\`${oneLine(command, 160)}\`: ${ending ?? `exit code ${exitCode}`}`,
  );
  const deniedLines = denied.map(({ call, reason }) => `${call}: ${reason}`);
  const lines = [
    `${headingOf(status)}${denied.length > 0 ? `, with ${count(denied.length, "denied call")}` : ""}`,
    problem,
    claim.trim() ? `Its claim:\n${quoted}` : "It gave no report.",
    "Measured by the harness:",
    unmeasured ? `- Files changed: unknown. ${unmeasured}` : section("Files changed", fileLines, MAX_LINES.files),
    alsoWritten.length > 0 && section("Written, but with no change that git sees", alsoWritten, MAX_LINES.files),
    worktree && `- Worktree: ${worktree}`,
    section("Commands", commandLines, MAX_LINES.commands),
    section("Denied calls", deniedLines, MAX_LINES.denied),
    `- Cost: ${costUsd === null ? "unknown" : `$${costUsd.toFixed(4)}`}, ${count(turns, "turn")} on ${status.model}`,
  ];
  return lines.filter(Boolean).join("\n");
}

/** The last lines are kept, as the last commands say how the work ended. */
function section(title: string, lines: readonly string[], most: number): string {
  const left = lines.length > most ? ` the last ${most} of ${lines.length}` : "";
  const items = lines.slice(-most).map((line) => `\n    ${oneLine(line, 600)}`);
  return `- ${title}:${left}${items.join("") || " none"}`;
}

function headingOf({ id, tier, agent, label, state, startedAt, endedAt = Date.now() }: WorkerStatus): string {
  return `${id} [${tier ?? agent}] ${label} — ${state} (${Math.round((endedAt - startedAt) / 1000)}s)`;
}

export function listOf(statuses: readonly WorkerStatus[]): string {
  const lines = statuses.map((status) => {
    const detail = status.state === "running" ? status.tool : status.result;
    return `${headingOf(status)}${detail ? `: ${detail}` : ""}`;
  });
  return lines.join("\n") || "There are no workers.";
}

/** A call in one line. */
export function callSummary({ name, title }: { name: string; title: string }): string {
  return oneLine(`${name} ${title}`, 120);
}
