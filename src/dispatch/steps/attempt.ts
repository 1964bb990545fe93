// One attempt: prepare, work, gate, commit, attest. What is done is stored, so it can be entered again after a crash.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { messageOf, UsageError } from "../../core/errors.ts";
import { listOf } from "../../core/util/text.ts";
import { without } from "../../platform/files/globs.ts";
import { isProven, record as recordVerdict } from "../../verification/index.ts";
import { withoutCommittedSecrets } from "../committed-secrets.ts";
import { progressFile, readStored, store, transcriptPathFile, transcriptPathOf } from "../folders.ts";
import { type Attempt, type AttemptResult, budgetLeft, firstTryOf, type Job, latest, standing } from "../job.ts";
import { redactResult, redactVerification } from "../redacting.ts";
import type { WorkerReport } from "../worker.ts";
import { runWorker } from "../workers/index.ts";
import { useBaseSettings } from "./base-settings.ts";
import { commitMessage, draftMessage } from "./commit-message.ts";
import { commitIn, contentOf, moveTo, save, type WorktreeContent } from "./content.ts";
import { boardFaultIn, NonRetryableError } from "./context.ts";
import { checksOf, gate } from "./gate.ts";
import { withLateSkillMarked } from "./late-skills.ts";
import { prepare } from "./prepare.ts";
import { withProcesses } from "./processes.ts";
import { openProgress, type ProgressRecord } from "./progress.ts";
import { protectedGlobs } from "./protection.ts";
import { attemptFilesOf, hasBaseMoved, meterWorker, prepareOnNewBase } from "./resumption.ts";
import { takesUnpublishedWork } from "./starting-point.ts";
import { isUnconfined, markConfinement } from "./unconfined.ts";
import { adoptNotes, memoryRules, notesOf } from "./worker-memory.ts";
import { type IssueWorkspace, updateRecord, type Worktree, workingDirOf, worktreeOf } from "./worktree.ts";

const TIME_LIMIT_S = 3600;
/** Longer than a command may run without a word. */
const SILENCE_LIMIT_S = 900;
const COST_LIMIT_USD = 20;
/** A limit must be above zero, also for a follow-up that starts again with its budget spent. */
const MIN_COST_LIMIT_USD = 0.01;

export async function attempt(workspace: IssueWorkspace, job: Job, signal: AbortSignal): Promise<AttemptResult> {
  // `workspace.context` gets the base's settings during the attempt, but these stay the same.
  const { repository, redactor, home, onActivity, warn } = workspace.context;
  const current = job.attempts.at(-1) as Attempt;
  const files = attemptFilesOf(workspace, current);
  const known = readStored<AttemptResult>(files.result);
  if (known) return known;

  const progress = openProgress(home, job.issue.id, current);
  const found = worktreeOf(workspace);
  const isProbe = existsSync(files.faulted);
  let worktree = found?.claim === job.claim && existsSync(files.started) ? found : undefined;
  let report = worktree || isProbe ? readStored<WorkerReport>(files.report) : undefined;
  const { machine, worker } = progress.current();
  const isHere = worktree || isProbe || (!worker && existsSync(progressFile(home, job.issue.id, current)));
  if (current.resumptions && !isHere && !job.fault)
    return { end: "lost", machine, reason: `The machine ${machine} stopped answering.` };

  let result: AttemptResult;
  const needsWorker = !report && (isProbe || !worktree);
  // Otherwise its worker was cut off, and the attempt ended then.
  if (report || needsWorker) progress.start();
  try {
    const isOutdated = isProbe && worktree && (await hasBaseMoved(workspace, job, worktree, signal));
    if (needsWorker || isOutdated || !worktree) {
      onActivity(job.issue.id, "preparing the worktree");
      worktree = undefined;
      worktree = await (isOutdated ? prepareOnNewBase : prepare)(workspace, job, signal);
      progress.record({ base: worktree.base });
    } else {
      await useBaseSettings(workspace, worktree.fetched ?? worktree.base);
      for (const path of Object.keys(worktree.installed)) redactor.learnFile(join(repository.root, path));
    }
    if (needsWorker) {
      report = store(files.report, redactor.redact(await work(workspace, job, worktree, progress, signal)));
      progress.record({ worker: "finished" });
    }
    const contract = workspace.context.contractFor(job.board);
    report &&= await withLateSkillMarked(workspace, worktree, contract, report);
    if (report) store(files.report, report);
    result = await conclude(workspace, job, worktree, report, signal);
  } catch (error) {
    // If saving fails too, the worktree remains marked as unsaved, so clean-up will not delete it.
    if (worktree) await saveUnfinished(workspace, job, worktree).catch((cause) => warn(messageOf(cause)));
    signal.throwIfAborted();
    const fault = await boardFaultIn(error);
    if (fault) {
      writeFileSync(files.faulted, "");
      return { end: "fault", reason: fault };
    }
    const hopeless = error instanceof NonRetryableError || error instanceof UsageError;
    result = { end: "error", reason: messageOf(error), ...(hopeless && { hopeless }) };
  } finally {
    progress.stop(worktree ? { commit: commitIn(worktree) } : {});
  }
  const { costUsd, sentBack, model } = progress.current();
  const where = worktree && {
    base: worktree.base,
    fetched: worktree.fetched,
    pushed: worktree.pushed,
    parents: worktree.parents,
    commit: commitIn(worktree),
    untouched: worktree.tree === worktree.startTree || undefined,
    unconfined: isUnconfined(workspace) || undefined,
  };
  const whole: AttemptResult = {
    ...result,
    ...where,
    claim: report?.claim,
    sentBack: report?.sentBack ?? sentBack,
    notes: notesOf(workspace),
    costUsd: costUsd === undefined ? report?.costUsd : costUsd,
    model,
    transcriptPath: transcriptPathOf(home, job.issue.id, current),
    machine: hostname(),
  };
  const publishable = await withoutCommittedSecrets(whole, repository.git, redactor);
  return store(files.result, redactResult(publishable, redactor));
}

async function work(
  workspace: IssueWorkspace,
  job: Job,
  worktree: Worktree,
  progress: ProgressRecord,
  signal: AbortSignal,
): Promise<WorkerReport> {
  const { context } = workspace;
  const { dispatch: settings = {}, models } = context.config.settings;
  const { issue } = job;
  const current = job.attempts.at(-1) as Attempt;
  const big = current.bigContext ? models?.bigContext : undefined;
  const { timeLimitMs = (settings.timeLimit ?? TIME_LIMIT_S) * 1000, ...options } = context.options;
  const { checks, detected } = checksOf(context, worktree);
  // A session that finds the check itself can tell a failure that was there before, if it starts from the base.
  const ownChecks = detected && !commitIn(worktree) ? undefined : checks.length > 0 && checks;
  const protectedPaths = await protectedGlobs(context);
  const ownLimit = options.maxBudgetUsd ?? ((settings.costLimit ?? COST_LIMIT_USD) || Number.POSITIVE_INFINITY);
  const costLimitUsd = Math.min(ownLimit, Math.max(budgetLeft(job), MIN_COST_LIMIT_USD));
  signal.throwIfAborted();
  updateRecord(workspace, worktree, { unsaved: true, rebuilt: false });
  adoptNotes(workspace, job);
  markConfinement(workspace, job, worktree);
  const files = attemptFilesOf(workspace, current);
  writeFileSync(files.started, "");
  rmSync(files.faulted, { force: true });
  const meter = meterWorker(progress, files);
  context.onActivity(issue.id, "starting the worker");
  const report = await withProcesses(workspace, (processes) =>
    runWorker(context.worker, {
      issue,
      folder: files.folder,
      processes,
      signal,
      timeLimitMs,
      cwd: workingDirOf(workspace),
      contract: context.contractFor(job.board),
      evidence: evidenceFor(job, worktree),
      brief: [job.followUp?.brief, job.revision?.brief].filter(Boolean).join("\n\n") || undefined,
      protectedPaths,
      checks: checks.map(({ command }) => command),
      options: {
        ...options,
        ...(options.maxBudgetUsd !== undefined && { maxBudgetUsd: costLimitUsd }),
        sandbox: context.sandbox,
        checks: ownChecks,
        disallowedTools: [...(options.disallowedTools ?? []), ...memoryRules(context.env)],
        ...(big && { model: big, contextWindow: undefined }),
      },
      overflowEnds: models?.bigContext !== undefined && job.policy?.bigContext !== false && !big,
      silenceLimitMs: (settings.silenceLimit ?? SILENCE_LIMIT_S) * 1000,
      costLimitUsd: Number.isFinite(costLimitUsd) ? costLimitUsd : undefined,
      onProgress: meter.onProgress,
      onTranscript: (path) => store(transcriptPathFile(context.home, issue.id, current), path),
      onActivity: (text) => context.onActivity(issue.id, text),
      // The worktree's settings are copies, and a fault is to be mended in the originals.
      warn: (text) => context.warn(text.replaceAll(workspace.path, context.repository.root), issue.id),
    }),
  );
  return meter.settle(report);
}

/** What a worker must know of the work that is there already. That is committed, so a plain diff would not show it. */
function evidenceFor(job: Job, worktree: Worktree): string | undefined {
  const { base, conflicts } = worktree;
  const hasWork = commitIn(worktree) !== undefined;
  const merge =
    conflicts.length > 0 &&
    `The base has moved on. Merging it left conflict markers to resolve in ${listOf(conflicts)}. ` +
      "A binary file, or one that a side deleted, has no markers: compare it with the base, and decide.";
  const { evidence, reason } = (hasWork && takesUnpublishedWork(job) && standing(job.earlier).at(-1)?.result) || {};
  const found = latest(job, "evidence") ?? (merge || evidence || reason);
  return (
    [found, worktree.setUpFailure, hasWork && `\`git diff ${base}\` shows the work so far.`]
      .filter(Boolean)
      .join("\n\n") || undefined
  );
}

/** Without a report, the dispatcher died while the worker ran. */
async function conclude(
  workspace: IssueWorkspace,
  job: Job,
  worktree: Worktree,
  report: WorkerReport | undefined,
  signal: AbortSignal,
): Promise<AttemptResult> {
  if (report?.end !== "finished" && report?.end !== "blocked") {
    await saveUnfinished(workspace, job, worktree);
    if (!report) return { end: "lost", reason: "The dispatcher stopped while the worker ran." };
    const { end, reason, resetsAt } = report;
    return { end, reason, resetsAt, ...(end === "error" && reason && { evidence: `It did not finish: ${reason}` }) };
  }
  const content = await contentOf(workspace, worktree);
  const first = firstTryOf(job);
  if (first && report.end === "finished" && (await isStillAt(first.commit, worktree, content))) {
    // The verdict is about the tree, so it holds without another run of the checks.
    const { verification, envelope } = first;
    await moveTo(workspace, worktree, content, worktree);
    return { end: "judged", verification, envelope };
  }
  const { verification, message, ...findings } = await gate({ workspace, job, worktree, content, report }, signal);
  signal.throwIfAborted();
  if (isUnconfined(workspace)) verification.unconfined = true;
  await save(
    workspace,
    worktree,
    content,
    commitMessage(job, verification, message ?? draftMessage(job, report.claim)),
    "required",
  );
  if (!isProven(verification.verdict)) return { end: "judged", verification, ...findings };

  if ((await without(content, worktree.tree, verification.ignore ?? [])) !== verification.tree)
    throw new Error(
      `Files in ${workspace.path} changed after the checks passed, so the commit is not what was checked.`,
    );
  // The statement is pushed, and cannot be redacted once it is signed.
  const redacted = redactVerification(verification, workspace.context.redactor);
  const recorded = await recordVerdict(redacted, { state: workspace.state, trees: content, temporary: true });
  return { end: "judged", ...recorded, ...findings };
}

async function isStillAt(commit: string | undefined, worktree: Worktree, content: WorktreeContent): Promise<boolean> {
  return worktree.head === commit && (await content.snapshot()) === worktree.tree;
}

async function saveUnfinished(workspace: IssueWorkspace, job: Job, worktree: Worktree): Promise<void> {
  await save(workspace, worktree, await contentOf(workspace, worktree), commitMessage(job));
}
