// The clean-up: finds what Gaffer no longer needs, and removes it. docs/clean-up.md gives the rules.
import { join } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { statAt } from "../../platform/checkpoints/file-state.ts";
import { entriesOf, writeAtomically } from "../../platform/files/files.ts";
import { tryLock } from "../../platform/files/lock.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { gafferHome, makePrivateDir } from "../../platform/state/state.ts";
import { workspacesIn } from "../../platform/state/workspaces.ts";
import { DAY_MS } from "../accounts.ts";
import type { Engine } from "../engine.ts";
import { compactArchive, supersededBytes } from "../engines/temporal/archive.ts";
import { isFinished } from "../job.ts";
import type { StepContext } from "../steps/context.ts";
import { recheckName } from "../steps/recheck.ts";
import { childWorktrees } from "./child-worktrees.ts";
import type { GcContext } from "./context.ts";
import type { Finding, Kind } from "./finding.ts";
import { issueRemains } from "./issues.ts";
import { openMerges } from "./merges.ts";
import { recheckRemains } from "./rechecks.ts";
import { refsBelow, savedRefs } from "./refs.ts";
import { sessionWorktrees } from "./session-worktrees.ts";
import { attestedTrees, sessionRemains } from "./sessions.ts";

export const KEEP_DAYS = 30;

/** Something that could not be examined. It stays. */
export interface Failure {
  kind: Kind;
  name: string;
  error: string;
}

type Findings = AsyncGenerator<Finding | Failure>;

/** A fault in one issue or folder does not stop the rest. */
async function* orFailure(kind: Kind, name: string, findings: Findings): Findings {
  try {
    yield* findings;
  } catch (error) {
    yield { kind, name, error: messageOf(error) };
  }
}

/** Call a finding's `remove` before you ask for the next one, or not at all. */
export async function* findingsInRepository(context: GcContext): Findings {
  const { repository, engine, home, signal } = context;
  const merges = await openMerges(context, signal);
  const refs = await refsBelow(repository.git, "refs/heads/gaffer/");
  const branches = new Set([...refs.keys()].map((ref) => ref.slice("refs/heads/".length)));
  const jobs = await engine.jobs();
  for (const job of jobs) {
    const { branch } = job;
    const hasBranch = branches.delete(branch);
    if (isFinished(job)) yield* orFailure("branch", branch, issueRemains(context, merges, job, hasBranch));
    else if (hasBranch) yield { kind: "branch", name: branch, reason: "its issue is being worked on" };
    if (!job.pullUrl) continue;
    const temporary = recheckName(branch);
    yield* orFailure("branch", temporary, recheckRemains(context, job, branches.delete(temporary)));
  }
  for (const name of branches) yield { kind: "branch", name, reason: "no job of this engine made it" };
  yield* savedRefs(repository.git, merges.trunks);
  for (const { name } of entriesOf(home).filter((entry) => /^fleet-\w+\.jsonl$/.test(entry.name)))
    yield* orFailure("archive", join(home, name), archiveRemains(join(home, name)));
}

async function* archiveRemains(path: string): Findings {
  const bytes = supersededBytes(path);
  if (bytes === 0) return;
  const remove = async () => {
    if (!compactArchive(path)) throw new Error("Another process is writing it.");
  };
  yield { kind: "archive", name: path, reason: "newer records replace these", bytes: async () => bytes, remove };
}

/** Covers every folder in which a session has run, since those include the workers' worktrees. */
export async function* findingsOfSessions(env: Environment, keepMs: number): Findings {
  const attested = attestedTrees(env);
  for (const workspace of workspacesIn(env)) {
    yield* orFailure("snapshots", workspace, sessionRemains(workspace, attested, keepMs));
    yield* orFailure("worktree", workspace, sessionWorktrees(env, workspace, keepMs));
    yield* orFailure("worktree", workspace, childWorktrees(env, workspace, keepMs));
  }
  const reason = "logs, transcripts, checkpoints, attestations, memory and queues are never removed";
  yield { kind: "records", name: gafferHome(env), reason };
}

/** One clean-up runs at a time, so that none removes what another is reading. */
export const tryGcLock = (env: Environment) => tryLock(join(makePrivateDir(join(gafferHome(env), "locks")), "gc"));

/**
 * Cleans up if this repository's last clean-up was over a day ago, and otherwise costs one `stat`. The first call for a
 * repository only starts that clock.
 */
export async function pruneIfDue(steps: StepContext, engine: Engine, signal: AbortSignal): Promise<void> {
  const stamp = join(steps.home, "pruned");
  const last = statAt(stamp)?.modifiedAt;
  if (last === undefined) return writeAtomically(stamp, "");
  if (Math.abs(Date.now() - last) < DAY_MS) return;
  const lock = tryGcLock(steps.hostEnv);
  if ("heldBy" in lock) return;
  const context = { ...steps, engine, signal, keepMs: KEEP_DAYS * DAY_MS, dryRun: false };
  const warn = (name: string, why: string) => steps.warn(`${name} could not be cleaned up: ${why}`);
  try {
    writeAtomically(stamp, "");
    for (const findings of [findingsInRepository(context), findingsOfSessions(steps.hostEnv, context.keepMs)]) {
      for await (const found of findings) {
        if (signal.aborted) return;
        if ("error" in found) warn(found.name, found.error);
        else await found.remove?.().catch((error) => warn(found.name, messageOf(error)));
      }
    }
  } finally {
    lock.release();
  }
}
