// What the gate's slash commands do.
import { UsageError } from "../../core/errors.ts";
import { count, listOf, oneLine } from "../../core/util/text.ts";
import type { Verification } from "../../core/verification.ts";
import { without } from "../../platform/files/globs.ts";
import { gitIn } from "../../platform/git/git.ts";
import {
  changedSinceProof,
  convertedSince,
  describeTest,
  describeVerification,
  isProven,
  ledgerOf,
  passingVerdict,
  summaryOf,
  VERDICTS,
} from "../../verification/index.ts";
import { describeChecks } from "./checks-command.ts";
import type { GateContext } from "./context.ts";
import { currentVerdict, type Occasion, recordVerdict } from "./session-verdicts.ts";

type Proof = "verified" | "passed" | "suspect" | "failed" | "stale" | "unchecked";

/** What becomes of the checks that /verify asks for. */
export interface VerifyOutcome {
  /** Makes a verdict the outcome of the run. */
  report(verification: Verification): void;
  /** Leaves the checks to the background. */
  defer(claim: string, occasion: Occasion): Promise<void>;
}

export async function verifyNow(gate: GateContext, what: string, { report, defer }: VerifyOutcome) {
  if (what && what !== "untested")
    throw new UsageError(`/verify takes "untested" or nothing, not ${JSON.stringify(what)}.`);
  if (gate.plan().checks.length === 0) return describeChecks(gate);
  const occasion = { due: true, asked: true, untested: what === "untested" };
  if (gate.background?.isChecking && !occasion.untested) return "The checks are running already.";
  if (gate.options.background) return void (await defer("/verify", occasion));
  const verification = await recordVerdict(gate, "/verify", await currentVerdict(gate, occasion));
  report(verification);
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
  if (gate.background?.isChecking) return "The checks are running. Accept the tests when they have ended.";
  if (!(await isCurrent(gate, last))) return "The files have changed since that verdict. Run /verify, and then accept.";
  // The objection may be on its way to the model.
  await gate.background?.stop();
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
