// Runs the checks on the work itself, again and again until no file changes while they run.
import { createHash } from "node:crypto";
import type { CheckSetting } from "../../config/types.ts";
import type { CheckResult, Verification } from "../../core/verification.ts";
import { matcher, without } from "../../platform/files/globs.ts";
import type { Change } from "../../platform/git/trees/index.ts";
import { convertedIds } from "../attestation/exact-bytes.ts";
import type { ResolvedRequest } from "../request.ts";
import { passed } from "../rounds.ts";
import { touchesTests } from "../test-changes/classify-changes.ts";
import { VERDICTS } from "../verdicts.ts";
import { globFor } from "./choose.ts";
import { recall, recallInPlace, rememberInPlace } from "./memory.ts";
import { type CheckRun, runCheck } from "./run-check.ts";

export interface Measurement {
  /** Including the files that `ignore` leaves out of `tree`. */
  fullTree: string;
  tree: string;
  runs: CheckRun[];
  /** The files that changed during the last try. */
  stillChanging: string[];
  /** The globs of `request.ignore`, and one for each log that was being written. */
  ignore: string[];
}

type EarlierRun = Pick<Verification, "tree" | "checks"> & Partial<Pick<Verification, "verdict">>;

const MAX_TRIES = 3;
const LOG_FILE = /\.log$|(^|\/)nohup\.out$/;

export async function measure(request: ResolvedRequest, start: string): Promise<Measurement> {
  const { trees } = request;
  const ignore = [...request.ignore];
  const history: EarlierRun[] = [...(request.earlier ?? [])];
  let tree = await without(trees, start, ignore);
  for (let tries = 1; ; tries++) {
    const runs: CheckRun[] = [];
    for (const check of request.checks) runs.push(await runOf(request, check, tree, history));
    const checks = runs.map(({ result }) => result);
    const fullTree = await trees.snapshot();
    const changes = await trees.changes(tree, await without(trees, fullTree, ignore));
    const logs = checks.every(passed) ? await untrackedLogs(request, changes) : [];
    ignore.push(...logs.map(globFor));
    tree = await without(trees, tree, logs.map(globFor));
    const after = await without(trees, fullTree, ignore);
    if (after === tree) rememberInPlace(request, tree, runs, await trees.ignored());
    if (after === tree || !checks.every(passed)) return { fullTree, tree, runs, stillChanging: [], ignore };
    const stillChanging = changes.map(({ path }) => path).filter((path) => !logs.includes(path));
    if (tries === MAX_TRIES) return { fullTree, tree: after, runs, stillChanging, ignore };
    history.push({ tree, checks });
    tree = after;
  }
}

/** A log that grows while the checks run, as `nohup.out` does, is no part of the work unless it is committed. */
async function untrackedLogs({ trees }: ResolvedRequest, changes: readonly Change[]): Promise<string[]> {
  const logs = changes.map(({ path }) => path).filter((path) => LOG_FILE.test(path));
  const head = logs.length > 0 && trees.inGit ? await trees.resolve("HEAD") : undefined;
  const committed = new Set(head ? (await trees.files(head)).map(({ path }) => path) : []);
  return logs.filter((path) => !committed.has(path));
}

async function runOf(
  request: ResolvedRequest,
  check: CheckSetting,
  tree: string,
  history: readonly EarlierRun[],
): Promise<CheckRun> {
  const own = (checks: CheckResult[]) => checks.filter(({ command }) => command === check.command);
  const inputs_sha256 = await digestOfInputs(request, check, tree);
  const last = inputs_sha256 && history.findLast(({ checks }) => own(checks)[0]?.inputs_sha256 === inputs_sha256);
  const [earlier] = last ? own(last.checks) : [];
  if (last && earlier && passed(earlier) && (await isReusable(request, last, tree))) {
    return { tests: [], launches: [], ...recall(request, check, last.tree), result: { ...earlier, reused: true } };
  }
  const remembered = await recallInPlace(request, check, tree);
  if (remembered) return remembered;

  const run = await runCheck(
    { ...request, root: request.trees.root, processes: request.checkProcesses },
    check,
    "work",
  );
  const { result } = run;
  const onSameTree = history.flatMap((past) => (past.tree === tree ? own(past.checks) : []));
  const flaky = passed(result) && !onSameTree.every(passed);
  // A result counts for its inputs only if they were the same before and after the check.
  const now = inputs_sha256 && (await without(request.trees, await request.trees.snapshot(), request.ignore));
  const inputsUnchanged = now && inputs_sha256 === (await digestOfInputs(request, check, now));
  return { ...run, result: { ...result, ...(inputsUnchanged && { inputs_sha256 }), ...(flaky && { flaky }) } };
}

/**
 * Whether an earlier pass can be reused. `inputs` seldom lists the tests or their script, so a check may have passed
 * only because those were weakened. Once they have been changed again, it must run again.
 */
async function isReusable(request: ResolvedRequest, past: EarlierRun, tree: string): Promise<boolean> {
  const traits = past.verdict && VERDICTS[past.verdict];
  if (traits?.proven) return true;
  if (traits?.acceptable || !(await request.trees.resolve(past.tree))) return false;
  return !(await touchesTests(request, past.tree, tree));
}

/** Undefined if `inputs` matches no file: that digest would never change, and the check would never run again. */
async function digestOfInputs(
  { trees }: ResolvedRequest,
  { inputs }: CheckSetting,
  tree: string,
): Promise<string | undefined> {
  if (!inputs?.length) return undefined;
  const isInput = matcher(inputs);
  const files = (await trees.files(tree)).filter(({ path }) => isInput(path));
  if (files.length === 0) return undefined;
  const converted = await convertedIds(trees, files);
  const exact = files.map((file) => ({ ...file, id: converted[file.path] ?? file.id }));
  return createHash("sha256").update(JSON.stringify(exact)).digest("hex");
}
