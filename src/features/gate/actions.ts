// What the gate's slash commands do.
import { UsageError } from "../../core/errors.ts";
import { count, oneLine } from "../../core/util/text.ts";
import type { Verification } from "../../core/verification.ts";
import { without } from "../../platform/files/globs.ts";
import {
  commandsIn,
  convertedSince,
  describeVerification,
  isProven,
  ledgerOf,
  NO_CHECK_KNOWN,
  passingVerdict,
  summaryOf,
  VERDICTS,
} from "../../verification/index.ts";
import { readCheckChoice, storeCheckChoice } from "./check-choice.ts";
import { currentVerdict, type GateContext, recordVerdict } from "./session-verdicts.ts";

export async function verifyNow(gate: GateContext, report: (verification: Verification) => void): Promise<string> {
  if (gate.plan().checks.length === 0) return showOrSetChecks(gate, "");
  const verification = await recordVerdict(gate, "/verify", await currentVerdict(gate, { due: true, asked: true }));
  report(verification);
  return [describeVerification(verification), ...verification.checks.flatMap(({ output }) => output || [])].join(
    "\n\n",
  );
}

export function showLedger({ host }: GateContext): string {
  const rows = ledgerOf(host.log.entries).map(({ claim, verification }, at) => {
    const { verdict, tree, changed_files, checks } = verification;
    const facts = [tree && `tree ${tree.slice(0, 10)}`, `${count(changed_files.length, "file")} changed`];
    const evidence = [...facts, ...checks.map(summaryOf)].filter(Boolean).join("; ");
    return `${at + 1}. ${JSON.stringify(oneLine(claim, 100))}\n   ${verdict}: ${evidence}`;
  });
  return rows.join("\n") || "Nothing has been claimed in this session.";
}

export async function acceptTests(gate: GateContext): Promise<string> {
  const last = gate.tracker.unproven()?.verification;
  if (!last || !VERDICTS[last.verdict].acceptable) return "There are no changed tests to accept.";
  if (gate.host.promptId && gate.tracker.wrote) return "The turn is still at work. Accept the tests when it has ended.";
  if (!(await isCurrent(gate, last))) return "The files have changed since that verdict. Run /verify, and then accept.";
  const { reason: _, ...evidence } = last;
  return describeVerification(
    await recordVerdict(gate, "/accept-tests", { ...evidence, verdict: passingVerdict(last) }),
  );
}

export async function proof(gate: GateContext): Promise<"verified" | "stale" | "failed" | "unchecked"> {
  const measured = ledgerOf(gate.host.log.entries)
    .map((row) => row.verification)
    .filter(({ checks, tree }) => checks.length > 0 && tree !== "");
  if (measured.length === 0) return "unchecked";
  const trees = await gate.tracker.trees();
  const now = await without(trees, await trees.snapshot(), measured.at(-1)?.ignore ?? []);
  const latest = measured.findLast(({ tree }) => tree === now);
  if (latest?.attestation && (await convertedSince(trees, now, latest.attestation)).length > 0) return "stale";
  if (latest) return isProven(latest.verdict) ? "verified" : "failed";
  return measured.some(({ verdict }) => isProven(verdict)) ? "stale" : "unchecked";
}

export function showOrSetChecks({ options, plan }: GateContext, choice: string): string {
  if (choice === "auto" || choice === "manual") storeCheckChoice(options.state, choice);
  else if (choice) throw new UsageError(`/checks takes "auto" or "manual", not ${JSON.stringify(choice)}.`);
  const { checks, detected } = plan();
  if (options.checks === false) return "Checks are turned off.";
  if (checks.length === 0) return NO_CHECK_KNOWN;
  if (!detected) return `${commandsIn(checks)} must pass after each change.`;
  const when = { auto: "after each change", manual: "only on /verify", unset: "after each change, if it is permitted" };
  return `${commandsIn(checks)} was detected. It runs ${when[readCheckChoice(options.state) ?? "unset"]}.`;
}

async function isCurrent({ tracker }: GateContext, { tree, ignore = [] }: Verification): Promise<boolean> {
  const trees = await tracker.trees();
  return tree === (await without(trees, await trees.snapshot(), ignore));
}
