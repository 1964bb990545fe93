// From a folder and its checks to a signed verdict. Start reading here.
import { UsageError } from "../core/errors.ts";
import type { Log } from "../core/log/log.ts";
import { listOf } from "../core/util/text.ts";
import type { CheckResult, Verification } from "../core/verification.ts";
import { matcher } from "../platform/files/globs.ts";
import type { Trees } from "../platform/git/trees/index.ts";
import type { State } from "../platform/state/state.ts";
import { attest } from "./attestation/store.ts";
import { type CheckPlan, ignoreFor, NO_CHECK_KNOWN } from "./checks/choose.ts";
import { measure } from "./checks/measure.ts";
import { type Runner, runCheck } from "./checks/run-check.ts";
import { collectEvidence } from "./evidence/collectors.ts";
import { ignoredEdits } from "./ignored-files/edits.ts";
import { describeFailures } from "./messages.ts";
import type { ResolvedRequest, VerifyRequest } from "./request.ts";
import { passed } from "./rounds.ts";
import { classifyChanges, touchesTests } from "./test-changes/classify-changes.ts";
import { withScratch } from "./test-changes/scratch-copy.ts";
import { addToLedger } from "./topics.ts";
import { VERDICTS } from "./verdicts.ts";

/** Where a verdict is recorded. */
export interface Destination {
  state: State;
  /** The checkout that an attestation is kept for. Only a proven verdict needs it. */
  trees?: Trees;
  /** The checkout is about to be removed, so its exact bytes need no record. */
  temporary?: boolean;
  /** A session's log, and the claim that the verdict answers. */
  ledger?: { log: Log; claim: string };
  /** With this, a verdict that cannot be signed is still recorded. */
  onSigningError?(error: unknown): void;
}

/** `decide`, then `record`. A caller that has more to do between the two calls them itself. */
export async function verify(request: VerifyRequest & Destination) {
  return record(await decide(request), request);
}

/** Runs the checks and, if they pass, collects the evidence about the change. With no change, a pass is `verified`. */
export async function decide(given: VerifyRequest): Promise<Verification> {
  const { trees, cwd } = given;
  const start = await trees.snapshot();
  const base = given.base === undefined ? start : await trees.resolve(given.base);
  if (!base) throw new UsageError(`There is no commit or tree ${given.base} in ${trees.root}.`);
  const request = { ...given, base, ignore: ignoreFor(trees.root, cwd, given.checks, given.ignore) };

  const { fullTree, tree, checks, stillChanging, ignore } = await measure(request, start);
  const isIgnored = matcher(ignore);
  const changes = given.base === undefined ? [] : await trees.changes(base, fullTree);
  const changed_files = changes.map(({ path }) => path).filter((path) => !isIgnored(path));
  const facts = { tree, changed_files, checks, ...(ignore.length > 0 && { ignore }) };

  if (checks.length === 0) {
    if (changed_files.length === 0) return { verdict: "unchanged", ...facts };
    return { verdict: "unchecked", ...facts, reason: NO_CHECK_KNOWN };
  }
  if (!checks.every(passed)) {
    const compares = request.detected && !request.skipStartingTree;
    const results = compares ? await markFailingBefore(request, checks, changed_files) : checks;
    return { verdict: "failed", ...facts, checks: results, reason: describeFailures(results) };
  }
  if (stillChanging.length > 0) {
    const reason =
      `The checks passed, but these files keep changing while they run: ${listOf(stillChanging)}. ` +
      "If they are no part of the work, add them to .gitignore or verify.ignore.";
    return { verdict: "failed", ...facts, reason };
  }
  if (given.base === undefined) return { verdict: "verified", ...facts };

  const classified = await classifyChanges(request, fullTree);
  const evidence = await withScratch(request, classified, (scratch) =>
    collectEvidence({ request, tree: fullTree, classified, scratch }),
  );
  return { verdict: "verified", ...facts, ...evidence };
}

/** Attests a verdict that is proven, and enters any verdict in the ledger. */
export async function record(given: Verification, destination: Destination) {
  const { state, trees, temporary, ledger, onSigningError } = destination;
  const verification = { ...given };
  let envelope: string | undefined;
  if (VERDICTS[given.verdict].proven && trees && state.durable) {
    try {
      const stored = await attest(given, state, trees.root, temporary ? undefined : trees);
      verification.attestation = stored.path;
      envelope = stored.envelope;
    } catch (error) {
      if (!onSigningError) throw error;
      onSigningError(error);
    }
  }
  if (ledger) addToLedger(ledger.log, ledger.claim, verification);
  return { verification, envelope };
}

/** For files of which no tree can be taken. A failure is still a failure, but a pass proves nothing. */
export async function decideWithoutTree(
  runner: Runner,
  planned: CheckPlan["checks"],
  problem: string,
): Promise<Verification> {
  const checks: CheckResult[] = [];
  for (const check of planned) checks.push(await runCheck(runner, check, "work"));
  const facts = { tree: "", changed_files: [], checks };
  if (!checks.every(passed)) return { verdict: "failed", ...facts, reason: describeFailures(checks) };
  const reason = `The files could not be fingerprinted, so nothing is proven. ${problem}`;
  return { verdict: "unchecked", ...facts, reason };
}

/** Whether passing checks would not settle the verdict, because tests or ignored files were changed. */
export async function needsComparison(request: VerifyRequest, tree: string): Promise<boolean> {
  if (request.base === undefined) return false;
  if (await touchesTests(request, request.base, tree)) return true;
  const { editedDependencies, handWritten } = await ignoredEdits(request, await request.trees.ignored());
  return editedDependencies.length + handWritten.length > 0;
}

async function markFailingBefore(request: ResolvedRequest, results: CheckResult[], changedFiles: string[]) {
  // Earlier rounds of this piece of work had the same starting tree, so what they found out about it still holds.
  const { earlier = [], trees, base } = request;
  const rounds = earlier.slice(earlier.findLastIndex(({ verdict }) => VERDICTS[verdict].endsWork) + 1);
  const known = rounds.flatMap(({ checks }) => checks).filter((check) => check.failing_before !== undefined);
  return withScratch(request, { ignored: await trees.ignored(), hidden: [], built: [] }, async (scratch) => {
    const marked: CheckResult[] = [];
    for (const [index, result] of results.entries()) {
      const failedBefore = async () =>
        known.findLast(({ command }) => command === result.command)?.failing_before ??
        (changedFiles.length === 0 || !(await scratch.passes(base, "starting tree", { only: index })));
      marked.push(passed(result) ? result : { ...result, failing_before: await failedBefore() });
    }
    return marked;
  });
}
