// The artifact gate: what the dispatcher measures for itself, whatever the worker said.
import { listOf } from "../../core/util/text.ts";
import type { Challenge, Verification } from "../../core/verification.ts";
import { matcher } from "../../platform/files/globs.ts";
import type { Change } from "../../platform/git/trees/index.ts";
import {
  type CheckPlan,
  DEFAULT_UNTESTED_SECONDS,
  decide,
  describeChallenge,
  feedbackOn,
  VERDICTS,
  type VerifyRequest,
  wasFailingBefore,
} from "../../verification/index.ts";
import { contractViolation } from "../contract.ts";
import { type AttemptResult, firstTryOf, latest } from "../job.ts";
import { WAY_OUT } from "../workers/prompt.ts";
import { checksAsWritten, throwIfCheckDidNotStart } from "./check-faults.ts";
import { type HookOutcome, runHooks } from "./commit-hooks.ts";
import { commitMessage } from "./commit-message.ts";
import { save, warnOfStrays } from "./content.ts";
import type { StepContext } from "./context.ts";
import { inVirtualenv } from "./detect-set-up.ts";
import { localLinksAmong } from "./local-links.ts";
import { holdToPeoplesTests } from "./peoples-tests.ts";
import { withSandbox } from "./processes.ts";
import { protectedAmong, protectedSourceOf } from "./protection.ts";
import { type Rebuilt, rebuild, suitsBase } from "./rebuild.ts";
import { throwIfLoginIsNeeded } from "./registry-logins.ts";
import { askForSecondTry } from "./second-try.ts";
import { setUpOf } from "./set-up.ts";
import { outdateStaleBuilds } from "./stale-builds.ts";
import type { Submission } from "./submission.ts";
import { type IssueWorkspace, isAsStamped, updateRecord, type Worktree, workingDirOf } from "./worktree.ts";

type Findings = {
  verification: Verification;
  /** The commit's message as the repository's hooks left it, if they ran and accepted it. */
  message?: string;
} & Pick<AttemptResult, "evidence" | "hopeless" | "redBefore" | "wantsSecondTry">;

interface Measured {
  measured: Verification;
  /** Sentences that can explain a failure. */
  explanation: string[];
  hooks?: HookOutcome;
}

const CONFLICT_MARKER = /^\+(<{7}|>{7}) /m;

/** A check is detected on the base, so that the work cannot replace it. */
export function checksOf(context: StepContext, worktree: Worktree): CheckPlan {
  const { checks, detected } = checksAsWritten(context, worktree);
  return { checks: checks.map((check) => ({ ...check, command: inVirtualenv(check.command, worktree) })), detected };
}

/** Afterwards the content's newest snapshot is the tree that the verdict is about. */
export async function gate(given: Submission, signal: AbortSignal): Promise<Findings> {
  const { workspace, worktree, content, report } = given;
  const { base, generated } = worktree;
  const { ignore = [], testFiles } = workspace.context.config.settings.verify ?? {};
  const isIgnored = matcher(ignore);
  const tree = await content.snapshot();
  const changes = await content.changes(base, tree);
  const ownChanges = changes.filter(({ path }) => !isIgnored(path) && !isAsStamped(workspace.path, generated, path));
  const own = ownChanges.map(({ path }) => path);
  if (report.end === "blocked") {
    const reason = report.reason ?? report.claim;
    return { verification: { verdict: "blocked", tree, changed_files: own, checks: [], reason } };
  }

  const changed = own.length > 0;
  const { measured, explanation, hooks } = await measureCommit(given, own, signal);
  await throwIfCheckDidNotStart(workspace, worktree, content, measured);
  const message = hooks?.message;
  const challenge = changed && !given.isRecheck ? challengeOf(given) : undefined;
  if (challenge) measured.challenge = challenge;
  // The checks run the worker's code, so the files are looked at as the checks left them.
  const last = await content.current();
  const refusals = await refusalsOf(given, last === tree ? changes : await content.changes(base, last), changed);
  if (hooks?.refusal) refusals.push(hooks.refusal);
  const failure = VERDICTS[measured.verdict].refuted ? measured : undefined;
  if (failure || refusals.length > 0) {
    const causes = failure ? explanation : [];
    const reason = [failure?.reason, ...causes, ...refusals].filter(Boolean).join(" ");
    const feedback = failure && (failure.checks.length > 0 ? feedbackOn(failure, WAY_OUT) : failure.reason);
    const challengersTests = challenge?.outcome === "unanswered" && challenge.patch;
    const evidence = [feedback, ...causes, ...refusals, challengersTests].filter(Boolean).join("\n\n");
    const wasRed = wasFailingBefore(measured.checks) && refusals.length === 0;
    // A check that failed on the base too is not retried, unless the worker's fix was left out of the commit. It is
    // told that once.
    const hopeless = wasRed && (causes.length === 0 || latest(given.job, "verification") !== undefined);
    const verification: Verification = { ...measured, verdict: "failed", reason };
    return { verification, message, evidence, ...(hopeless && { hopeless }), ...(wasRed && { redBefore: true }) };
  }
  if (!changed) return { verification: { ...measured, verdict: "unchanged", reason: "The worker changed nothing." } };
  const request = await askForSecondTry(measured, { claim: report.claim, changes: ownChanges, testFiles });
  return { verification: measured, message, ...request };
}

/** The worker's session holds the challenge. A dispute from the first try stays, as no second try settles it. */
function challengeOf({ workspace: { context }, job, report }: Submission): Challenge | undefined {
  if (!(context.options.challenge ?? context.config.settings.verify?.challenge)) return undefined;
  const earlier = firstTryOf(job)?.verification?.challenge;
  if (earlier?.outcome === "disputed" && !report.challenge?.patch) return earlier;
  return report.challenge ?? { outcome: "unfinished", tests: [], reason: "The worker's session held none." };
}

/**
 * Runs the repository's hooks and then the checks, with nothing but the commit's files, and what the set-up and the
 * installers make of them. The hooks come first, so that the checks see what a formatter makes of the work.
 */
async function measureCommit(given: Submission, own: string[], signal: AbortSignal): Promise<Measured> {
  const { workspace, worktree, content } = given;
  const changed = own.length > 0;
  const runsHooks = changed && !given.isRecheck && worktree.hooks !== undefined;
  if (checksOf(workspace.context, worktree).checks.length === 0 && !runsHooks)
    return { measured: await measure(given, changed, signal), explanation: [] };
  const rebuilding = { workspace, worktree, content, own, signal };
  const failedSetUp = async (reason: string) => {
    throwIfLoginIsNeeded(workspace, reason);
    const measured: Verification = {
      verdict: "failed",
      tree: await content.current(),
      changed_files: own,
      checks: [],
      reason,
    };
    return { measured };
  };
  async function measureAfter({ setUpFailure }: Rebuilt): Promise<Omit<Measured, "explanation">> {
    if (setUpFailure) return failedSetUp(setUpFailure);
    if (!runsHooks) return { measured: await measure(given, changed, signal) };
    const hooks = await runHooks(given, signal);
    // What a hook built or installed is not in the commit either.
    const again = await rebuild(rebuilding);
    if (again.setUpFailure) return failedSetUp(again.setUpFailure);
    const measured = await measure(given, changed, signal);
    const isAsAccepted = hooks.refusal !== undefined || (await content.current()) === hooks.tree;
    return { measured, hooks: isAsAccepted ? hooks : await runHooks(given, signal, { mayRewrite: false }) };
  }
  warnOfStrays(workspace, content);
  const first = await rebuild(rebuilding);
  const outcome = { ...(await measureAfter(first)), explanation: first.explanation };
  const isRefuted = VERDICTS[outcome.measured.verdict].refuted;
  if (!isRefuted || first.ranSetUp || first.missing.length === 0 || !(await setUpOf(workspace, { again: true })))
    return outcome;

  // Files that the worker made are missing. With the new code the set-up may generate them, so run it and check again.
  const second = await rebuild(rebuilding, { always: true });
  if (!first.missing.some((path) => worktree.prepared?.items[path])) return outcome;
  return { ...(await measureAfter(second)), explanation: [] };
}

async function measure(given: Submission, changed: boolean, signal: AbortSignal) {
  const { workspace, job, worktree, content, isRecheck = false } = given;
  const { context } = workspace;
  const { ignore, testFiles, allowTestChanges, untestedSeconds } = context.config.settings.verify ?? {};
  const { checks, detected } = checksOf(context, worktree);
  if (checks.length > 0) {
    // Checks such as `git diff --exit-code`, and those that go through `git ls-files`, need the work committed.
    await content.snapshot();
    await save(workspace, worktree, content, commitMessage(job), "none");
    updateRecord(workspace, worktree, { unsaved: true });
    await outdateStaleBuilds(workspace, worktree, content);
  }
  return withSandbox(workspace, async (confined, hints) => {
    const request: VerifyRequest = {
      cwd: workingDirOf(workspace),
      trees: content,
      state: workspace.sharedState,
      processes: context.repository.processes,
      checkProcesses: confined,
      signal,
      checks,
      detected: detected || isRecheck,
      ignore,
      testFiles,
      untestedSeconds: isRecheck ? 0 : (untestedSeconds ?? DEFAULT_UNTESTED_SECONDS),
      since: worktree.readyAt,
      base: changed ? worktree.base : undefined,
      skipStartingTree: !(changed && (await suitsBase(workspace, worktree, content))),
      allowTestChanges: context.options.allowTestChanges ?? allowTestChanges,
      earlier: job.attempts.flatMap(({ result }) => result?.verification ?? []),
      onCheck: ({ command }, _, result) => result || context.onActivity(job.issue.id, `checking: ${command}`),
    };
    const verification = await holdToPeoplesTests(await decide(request), request, context.repository.git, worktree);
    if (!VERDICTS[verification.verdict].refuted || hints.length === 0) return verification;
    return { ...verification, reason: [verification.reason, ...hints].join(" ") };
  });
}

async function refusalsOf(given: Submission, changes: Change[], changed: boolean): Promise<string[]> {
  const { workspace, job, worktree, content, report } = given;
  const sinceSource = await content.changes(protectedSourceOf(worktree), await content.current());
  const forbidden = (await protectedAmong(workspace.context, sinceSource)).map(({ path }) => path);
  const vendored = editedInSubmodules(workspace, worktree);
  const conflicted = await withMarkers(given, changes);
  const links = localLinksAmong(workspace, changes);
  const contract = workspace.context.contractFor(job.board);
  return [
    forbidden.length > 0 &&
      `Protected paths were changed, and are put back for the next attempt: ${listOf(forbidden)}.`,
    vendored.length > 0 && `Files of a submodule were changed, which this commit cannot hold: ${listOf(vendored)}.`,
    links.length > 0 &&
      `These links would be broken in another checkout: ${listOf(links)}. Link by a relative path within the repository.`,
    content.exposed().length > 0 &&
      `The commit would hold the plain text of an encrypted file, so it leaves out: ${listOf(content.exposed())}. ` +
        "Keep such text in files that .gitattributes encrypts, and leave those alone if they are locked here.",
    conflicted.length > 0 && `Conflict markers are left in ${listOf(conflicted)}.`,
    changed && report.unsatisfiedHook !== undefined && `A Stop hook was not satisfied: ${report.unsatisfiedHook}`,
    changed && report.challenge?.outcome === "unanswered" && describeChallenge(report.challenge),
    changed && report.skillsUsed && contractViolation(contract, report.skillsUsed),
  ].filter((refusal): refusal is string => Boolean(refusal));
}

export function editedInSubmodules({ path: top }: IssueWorkspace, { vendored }: Worktree): string[] {
  return Object.keys(vendored).filter((path) => !isAsStamped(top, vendored, path));
}

/** Only added lines count, since a file may have shown such a marker all along. */
async function withMarkers({ content, worktree }: Submission, changes: Change[]): Promise<string[]> {
  if (changes.length === 0) return [];
  const tree = await content.current();
  if (!CONFLICT_MARKER.test(await content.patch(worktree.base, tree))) return [];
  const markersIn = async (at: string, path: string) =>
    (await content.read(at, path))?.match(/^(<{7}|>{7}) /gm)?.length ?? 0;
  const paths: string[] = [];
  // Binary files too, since a very large text such as a lock file counts as one.
  for (const { path } of changes) {
    if ((await markersIn(tree, path)) > (await markersIn(worktree.base, path))) paths.push(path);
  }
  return paths;
}
