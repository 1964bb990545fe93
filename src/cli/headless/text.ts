import type { Terminal } from "../../core/event.ts";
import { complain, inform, print, printJson } from "../output.ts";
import { printVerdict } from "../verdict.ts";

/** The answer, then the evidence. */
export function printOutcome({ text, structuredOutput, verification, reason, message }: Terminal): void {
  const structured = structuredOutput !== undefined;
  if (structured) printJson(structuredOutput);
  else if (text) print(text);
  if (reason === "stopped" && message) inform(message);
  else if (reason === "aborted") inform("Interrupted.");
  else if (!["completed", "stopped", "unverified"].includes(reason)) complain(message ?? reason);
  if (!verification) return;
  const nothingHappened = verification.verdict === "unchanged";
  if (nothingHappened && reason !== "completed") return;
  // A plain answer or a JSON document is often piped to another program, so the verdict goes to stderr.
  const say = nothingHappened || structured ? inform : print;
  if (text && say === print) print();
  printVerdict(verification, say);
}
