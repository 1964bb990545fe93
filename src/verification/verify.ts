// From a folder and its checks to a signed verdict. Start reading here.
import type { CheckSetting } from "../config/types.ts";
import { UsageError } from "../core/errors.ts";
import type { Log } from "../core/log/log.ts";
import { listOf } from "../core/util/text.ts";
import type { CheckResult, Verification } from "../core/verification.ts";
import { matcher, without } from "../platform/files/globs.ts";
import { cachedTrees } from "../platform/git/trees/cached.ts";
import type { Trees } from "../platform/git/trees/index.ts";
import type { State } from "../platform/state/state.ts";
import { attest } from "./attestation/store.ts";
import { type CheckPlan, ignoreFor, NO_CHECK_KNOWN } from "./checks/choose.ts";
import { measure } from "./checks/measure.ts";
import { forgetResults, rememberInPlace } from "./checks/memory.ts";
import { comparedWithStart } from "./checks/red-before.ts";
import { type CheckContext, type CheckRun, runCheck } from "./checks/run-check.ts";
import { collectEvidence } from "./evidence/collectors.ts";
import { ignoredEdits } from "./ignored-files/edits.ts";
import { describeFailures } from "./messages.ts";
import type { ResolvedRequest, VerifyRequest } from "./request.ts";
import { passed } from "./rounds.ts";
import { withScratch } from "./scratch/scratch-copy.ts";
import { classifyChanges, filesOf, touchesTests } from "./test-changes/classify-changes.ts";
import { addToLedger } from "./topics.ts";
import { createTrials } from "./trials.ts";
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

/** Runs the checks and, if they pass, collects the evidence about the change. With no change, a pass is `passed`. */
export async function decide(given: VerifyRequest): Promise<Verification> {
  const start = await given.trees.snapshot();
  const request = await resolved(given, start);
  const { trees } = request;

  const { fullTree, tree, runs, stillChanging, ignore, leftOut } = await measure(request, start);
  const checks = runs.map(({ result }) => result);
  const isIgnored = matcher(ignore);
  const changes = given.base === undefined ? [] : await trees.changes(request.base, fullTree);
  const changed_files = changes.map(({ path }) => path).filter((path) => !isIgnored(path));
  const facts = {
    tree,
    changed_files,
    checks,
    ...(ignore.length > 0 && { ignore }),
    ...(leftOut.length > 0 && { left_out: leftOut }),
  };

  if (checks.length === 0) {
    if (changed_files.length === 0) return { verdict: "unchanged", ...facts };
    return { verdict: "unchecked", ...facts, reason: NO_CHECK_KNOWN };
  }
  if (!checks.every(passed)) {
    const results = request.skipStartingTree ? checks : await markRedBefore(request, fullTree, runs, changed_files);
    return { verdict: "failed", ...facts, checks: results, reason: describeFailures(results) };
  }
  if (stillChanging.length > 0) {
    const reason =
      `The checks passed, but these files keep changing while they run: ${listOf(stillChanging)}. ` +
      "If they are no part of the work, add them to .gitignore or verify.ignore.";
    // A person who keeps saving is no fault of the work. No check has run on this last tree.
    if (request.mayBeEdited) return { verdict: "unchecked", ...facts, checks: [], reason };
    return { verdict: "failed", ...facts, reason };
  }
  if (given.base === undefined) return { verdict: "passed", ...facts };

  const classified = await classifyChanges(request, fullTree, filesOf(runs.flatMap(({ tests }) => tests)));
  if (classified.editedDependencies.length > 0) forgetResults(request, tree);
  const { verdict, ...evidence } = await withScratch(request, classified, (scratch) =>
    collectEvidence({ request, tree: fullTree, classified, trials: createTrials(request, fullTree, runs, scratch) }),
  );
  // Evidence quotes the project's files, and goes into the signed statement.
  return { verdict, ...facts, ...request.checkProcesses.redactor.redact(evidence) };
}

/** Runs one of the request's checks for an agent that asked for its command. A later `decide` counts the result. */
export async function runAsCheck(given: VerifyRequest, check: CheckSetting): Promise<CheckResult> {
  const { trees, checkProcesses } = given;
  const start = await trees.snapshot();
  const request = { ...(await resolved(given, start)), checks: [check] };
  const run = await runCheck({ ...request, root: trees.root, processes: checkProcesses }, check, "work");
  // The agent went on meanwhile, and may have changed a file and changed it back.
  if (given.detached?.aborted) return run.result;
  const tree = await without(trees, start, request.ignore);
  const after = await without(trees, await trees.snapshot(), request.ignore);
  if (after === tree) await rememberInPlace(request, tree, [run]);
  return run.result;
}

export async function resolved(given: VerifyRequest, current: string): Promise<ResolvedRequest> {
  const { trees, cwd } = given;
  const base = given.base === undefined ? current : await trees.resolve(given.base);
  if (!base) throw new UsageError(`There is no commit or tree ${given.base} in ${trees.root}.`);
  const ignore = ignoreFor(trees.root, cwd, given.checks, given.ignore);
  return { ...given, trees: cachedTrees(trees, [base, current]), base, checkedAt: Date.now(), ignore };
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
  context: CheckContext,
  planned: CheckPlan["checks"],
  problem: string,
): Promise<Verification> {
  const checks: CheckResult[] = [];
  for (const check of planned) checks.push((await runCheck(context, check, "work")).result);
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

async function markRedBefore(request: ResolvedRequest, tree: string, runs: CheckRun[], changedFiles: string[]) {
  const ignored = await request.trees.ignored();
  return withScratch(request, { ignored, hidden: [], built: [] }, async (scratch) => {
    const trials = createTrials(request, tree, runs, scratch);
    const marked: CheckResult[] = [];
    for (const suite of trials.suites) {
      const { work } = suite;
      const isWorthComparing = !passed(work.result) && (request.detected || work.tests.length > 0);
      const start = async () => (changedFiles.length === 0 ? work : trials.start(suite));
      marked.push(isWorthComparing ? comparedWithStart(work, await start(), request.detected) : work.result);
    }
    return marked;
  });
}
