import type { JobState, Outcome } from "../../job.ts";
import { absentOn } from "./api.ts";
import { type Connection, readIssue } from "./connection.ts";

/** Steps that pass in a moment share a label, since each change is two writes and a line in the issue's history. */
const LABELS: Record<JobState | Outcome, string | undefined> = {
  queued: "gaffer:working",
  working: "gaffer:working",
  publishing: "gaffer:working",
  waiting: "gaffer:waiting",
  done: undefined,
  verified: "gaffer:verified",
  passed: "gaffer:passed",
  suspect: "gaffer:suspect",
  failed: "gaffer:failed",
  tests_changed: "gaffer:tests-changed",
  blocked: "gaffer:blocked",
  unchanged: "gaffer:unchanged",
  unchecked: "gaffer:unchecked",
  error: "gaffer:error",
  cancelled: "gaffer:cancelled",
};

export function isStatusLabel(name: string): boolean {
  return Object.values(LABELS).includes(name.toLowerCase());
}

/** Labels are added and removed one by one: to replace the whole set would undo a person's change of that moment. */
export async function showStatus({ api, adapter }: Connection, id: string, status: JobState | Outcome): Promise<void> {
  const wanted = LABELS[status];
  const issue = await readIssue(api, id);
  if (!issue) return;
  const shown = issue.labels.filter((label) => isStatusLabel(label.name));
  const stale = shown.filter((label) => label.name.toLowerCase() !== wanted);
  if (wanted && stale.length === shown.length) await adapter.addLabel(api, id, wanted);
  for (const label of stale) {
    await api.send("DELETE", `/issues/${id}/labels/${adapter.labelKey(label)}`).catch(absentOn(404));
  }
}
