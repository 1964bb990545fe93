// What the gate's slash commands do.
import { UsageError } from "../../core/errors.ts";
import { count, listOf, oneLine } from "../../core/util/text.ts";
import type { Verification } from "../../core/verification.ts";
import { without } from "../../platform/files/globs.ts";
import { gitIn } from "../../platform/git/git.ts";
import {
  changedSinceProof,
  commandsIn,
  convertedSince,
  describeTest,
  describeVerification,
  isProven,
  ledgerOf,
  NO_CHECK_KNOWN,
  passingVerdict,
  summaryOf,
  VERDICTS,
} from "../../verification/index.ts";
import { readCheckChoice, storeCheckChoice } from "./check-choice.ts";
import type { GateContext } from "./context.ts";
import { currentVerdict, recordVerdict } from "./session-verdicts.ts";

type Proof = "verified" | "passed" | "suspect" | "failed" | "stale" | "unchecked";

export async function verifyNow(gate: GateContext, what: string, report: (verification: Verification) => void) {
  if (what && what !== "untested")
    throw new UsageError(`/verify takes "untested" or nothing, not ${JSON.stringify(what)}.`);
  if (gate.plan().checks.length === 0) return showOrSetChecks(gate, "");
  const untested = what === "untested";
  const measured = await currentVerdict(gate, { due: true, asked: true, untested });
  const verification = await recordVerdict(gate, "/verify", measured);
  report(verification);
  if (untested && verification.changed_files.length === 0) {
    const text = 'This session has no change to take back. "gaffer verify --base HEAD" tries what is not committed.';
    gate.host.emit({ type: "notice", level: "info", text });
  }
  const outputs = verification.checks.flatMap(({ output }) => output || []);
  return [describeVerification(verification), ...outputs].join("\n\n");
}

export function showLedger({ host }: GateContext): string {
  const rows = ledgerOf(host.log.entries).map(({ claim, verification }, at) => {
    const { verdict, tree, changed_files, checks, shown_by = [] } = verification;
    const facts = [tree && `tree ${tree.slice(0, 10)}`, `${count(changed_files.length, "file")} changed`];
    const shown = shown_by.length > 0 && `shown by ${listOf(shown_by.map(describeTest))}`;
    const evidence = [...facts, ...checks.map(summaryOf), shown].filter(Boolean).join("; ");
    return `${at + 1}. ${JSON.stringify(oneLine(claim, 100))}\n   ${verdict}: ${evidence}`;
  });
  return rows.join("\n") || "Nothing has been claimed in this session.";
}

export async function acceptTests(gate: GateContext): Promise<string> {
  const last = gate.tracker.unproven()?.verification;
  if (!last || !VERDICTS[last.verdict].acceptable)
    return "There are no changed tests to accept, and no suspect code. /verify looks for both.";
  if (gate.host.promptId && gate.tracker.wrote) return "The turn is still at work. Accept the tests when it has ended.";
  if (!(await isCurrent(gate, last))) return "The files have changed since that verdict. Run /verify, and then accept.";
  const { reason: _, ...evidence } = last;
  return describeVerification(
    await recordVerdict(gate, "/accept-tests", { ...evidence, verdict: passingVerdict(last) }),
  );
}

export async function proof(gate: GateContext): Promise<Proof> {
  const measured = ledgerOf(gate.host.log.entries)
    .map((row) => row.verification)
    .filter(({ checks, tree }) => checks.length > 0 && tree !== "");
  if (measured.length === 0) return "unchecked";
  const trees = await gate.tracker.trees();
  const now = await workNow(gate, measured.at(-1));
  const latest = measured.findLast(({ tree }) => tree === now);
  if (latest?.attestation && (await convertedSince(trees, now, latest.attestation)).length > 0) return "stale";
  if (latest && !isProven(latest.verdict)) return latest.verdict === "suspect" ? "suspect" : "failed";
  // A later run that changed nothing only passes, and takes nothing away from the test that showed the work.
  if (latest)
    return measured.some(({ tree, verdict }) => tree === now && verdict === "verified") ? "verified" : "passed";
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

async function isCurrent(gate: GateContext, last: Verification): Promise<boolean> {
  return last.tree === (await workNow(gate, last));
}

/** The tree of the work as it is now. It is the last verdict's, if only files that are no part of the work differ. */
async function workNow({ host, options, tracker }: GateContext, last: Verification | undefined): Promise<string> {
  const trees = await tracker.trees();
  const fullTree = await trees.snapshot();
  if (!last) return fullTree;
  const git = gitIn(options.processes, trees.root);
  const query = { trees, git, cwd: host.identity.cwd, state: options.state, transcript: host.log.entries };
  const changed = await changedSinceProof(query, fullTree, last);
  if (changed?.length === 0) return last.tree;
  const tree = await without(trees, fullTree, last.ignore ?? []);
  return tree === last.tree ? fullTree : tree;
}
