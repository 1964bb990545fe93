// What the harness measured: checks, verdicts and children's work. Each is a call, which no model's text can imitate.
import type { ToolCall } from "@agentclientprotocol/sdk";
import { listOf, oneLine } from "../core/util/text.ts";
import {
  type ChildReport,
  describeVerification,
  type Entry,
  type Event,
  summaryOf,
  topics,
  VERDICTS,
  type Verification,
  type WorkerStatus,
} from "../sdk/index.ts";
import { markdownContent, titleOf } from "./calls.ts";
import { codeBlock } from "./markdown.ts";
import type { OpenCalls } from "./open-calls.ts";

const blockOf = (lines: readonly (string | false | undefined)[]) => {
  const text = lines.filter(Boolean).join("\n");
  return text ? [markdownContent(codeBlock(text))] : [];
};

/** Returns the function that takes each note. */
export function showEvidence(calls: OpenCalls): (note: Entry | Event) => void {
  /** The ids of the running checks, by title. */
  const checks = new Map<string, string>();
  /** By the child's id: its turn that was last shown as ended. A report can follow the end. */
  const ended = new Map<string, string>();

  return (note) => {
    const started = topics.checkStarted.read(note);
    const result = topics.checkEnded.read(note);
    const check = started ?? result;
    if (check) {
      const title = titleOf(check.purpose === "work" ? "Check" : `Check the ${check.purpose}`, check.command);
      const toolCallId = (result && checks.get(title)) || crypto.randomUUID();
      const call = { toolCallId, title, kind: "execute" as const };
      if (result) {
        checks.delete(title);
        // In a comparison a failure can be the hoped-for result, as when a new test fails on the old code.
        const status = result.exit_code !== 0 && result.purpose === "work" ? "failed" : "completed";
        calls.show({ ...call, status, content: blockOf([summaryOf(result), result.output]) });
      } else {
        checks.set(title, toolCallId);
        calls.show({ ...call, status: "in_progress" });
      }
    }

    const verification = topics.verdict.read(note)?.verification;
    if (verification) calls.show(verdictCall(verification));

    const report = topics.workerReport.read(note);
    const status = report?.status ?? topics.worker.read(note);
    if (!status) return;
    const call = workerCall(status, report);
    if (ended.get(status.id) !== call.toolCallId) calls.show(call);
    else if (report) calls.amend(call);
    if (status.state !== "running") ended.set(status.id, call.toolCallId);
  };
}

function verdictCall(verification: Verification): ToolCall {
  const { verdict } = verification;
  return {
    toolCallId: crypto.randomUUID(),
    // Some editors cut a title at its first colon.
    title: titleOf("Verdict", verdict),
    kind: "other",
    status: VERDICTS[verdict].success ? "completed" : "failed",
    content: blockOf([describeVerification(verification)]),
    rawOutput: verification,
  };
}

/** The last words of a turn, since an editor may keep calls folded. */
export function verdictMessage(verification: Verification): string {
  const { verdict } = verification;
  const { mark, headline, acceptable } = VERDICTS[verdict];
  const details = describeVerification(verification).split("\n").slice(1).join("\n");
  const paragraphs = [
    `${mark} Verdict: **${verdict}** (${headline})`,
    details && codeBlock(details),
    acceptable && "Look at the change with `/diff`. If it is what you want, send `/accept-tests`.",
  ];
  return paragraphs.filter(Boolean).join("\n\n");
}

/** One call for each turn of a child. */
function workerCall(status: WorkerStatus, report: ChildReport | undefined): ToolCall {
  const { id, kind, label, state, startedAt, tool, result } = status;
  const lines = [state === "running" ? tool : result && `claim: ${result}`, ...(report ? reportLines(report) : [])];
  return {
    toolCallId: `${kind}-${id}-${startedAt}`,
    title: `${titleOf(kind, `${id} ${oneLine(label, 100)}`)} ${state}`,
    kind: "other",
    status: state === "running" ? "in_progress" : state === "done" ? "completed" : "failed",
    content: blockOf(lines),
  };
}

function reportLines({ problem, evidence }: ChildReport) {
  const { files, unmeasured, commands, denied, worktree } = evidence;
  const changes = files.map(({ path, added, removed, doubt }) => {
    return `${path} +${added} -${removed}${doubt ? ` (${doubt})` : ""}`;
  });
  return [
    problem && `why: ${problem}`,
    `files: ${unmeasured ? `unknown. ${unmeasured}` : listOf(changes) || "none changed"}`,
    worktree && `copy: ${worktree}`,
    ...commands.map(({ command, exitCode, ending }) => {
      return `ran: ${oneLine(command, 160)} (${ending ?? `exit code ${exitCode}`})`;
    }),
    ...denied.map(({ call }) => `denied: ${call}`),
  ];
}
