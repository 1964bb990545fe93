// Runs the checks on the work itself, until they have run on a tree that stood still.
import { createHash } from "node:crypto";
import { relative, resolve } from "node:path";
import type { CheckSetting } from "../../config/types.ts";
import type { CheckResult, Verification } from "../../core/verification.ts";
import type { Change } from "../../platform/git/trees/index.ts";
import { matcher, without } from "../../platform/globs.ts";
import { convertedIds } from "../attestation/exact-bytes.ts";
import type { ResolvedRequest } from "../request.ts";
import { touchesTests } from "../test-changes/classify-changes.ts";
import { passed, runCheck } from "./run-check.ts";

export interface Measurement {
  /** With nothing left out. */
  whole: string;
  tree: string;
  checks: CheckResult[];
  /** The files that changed during the last try. */
  moving: string[];
  /** The globs of `work.ignore`, and one for each log that was being written. */
  ignore: string[];
}

type Past = Pick<Verification, "tree" | "checks"> & Partial<Pick<Verification, "verdict">>;

const MAX_TRIES = 3;
const LOG_FILE = /\.log$|(^|\/)nohup\.out$/;

const globFor = (path: string) => `/${path.replace(/[*?[\]{}()]/g, "\\$&")}`;

/** A check rewrites its JUnit file each time, so that can be no part of what it proves. */
export function ignoreFor(root: string, cwd: string, checks: readonly CheckSetting[], ignore: readonly string[] = []) {
  const reports = checks.flatMap(({ junit }) => (junit ? relative(root, resolve(cwd, junit)) : []));
  const inside = reports.filter((path) => !path.startsWith("../"));
  return [...ignore, ...inside.map(globFor)];
}

export async function measure(work: ResolvedRequest, start: string): Promise<Measurement> {
  const { trees } = work;
  const ignore = [...work.ignore];
  const history: Past[] = [...(work.earlier ?? [])];
  let tree = await without(trees, start, ignore);
  for (let tries = 1; ; tries++) {
    const checks: CheckResult[] = [];
    for (const check of work.checks) checks.push(await resultOf(work, check, tree, history));
    const whole = await trees.snapshot();
    const changes = await trees.changes(tree, await without(trees, whole, ignore));
    const logs = checks.every(passed) ? await untrackedLogs(work, changes) : [];
    ignore.push(...logs.map(globFor));
    tree = await without(trees, tree, logs.map(globFor));
    const after = await without(trees, whole, ignore);
    if (after === tree || !checks.every(passed)) return { whole, tree, checks, moving: [], ignore };
    const moving = changes.map(({ path }) => path).filter((path) => !logs.includes(path));
    if (tries === MAX_TRIES) return { whole, tree: after, checks, moving, ignore };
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

async function resultOf(
  work: ResolvedRequest,
  check: CheckSetting,
  tree: string,
  history: readonly Past[],
): Promise<CheckResult> {
  const own = (checks: CheckResult[]) => checks.filter(({ command }) => command === check.command);
  const inputs_sha256 = await digestOfInputs(work, check, tree);
  const last = inputs_sha256 && history.findLast(({ checks }) => own(checks)[0]?.inputs_sha256 === inputs_sha256);
  const [earlier] = last ? own(last.checks) : [];
  if (last && earlier && passed(earlier) && (await wasHonest(work, last, tree))) return { ...earlier, reused: true };

  const runner = { ...work, processes: work.confined ?? work.processes };
  const tried = history.flatMap((past) => (past.tree === tree ? own(past.checks) : []));
  let result = await runCheck(runner, check, "work");
  if (!passed(result) && work.retryFailures && !result.timed_out) {
    tried.push(result);
    result = await runCheck(runner, check, "work");
  }
  const flaky = passed(result) && !tried.every(passed);
  // A result counts for its inputs only if they were the same before and after the check.
  const now = inputs_sha256 && (await without(work.trees, await work.trees.snapshot(), work.ignore));
  const heldStill = now && inputs_sha256 === (await digestOfInputs(work, check, now));
  return { ...result, ...(heldStill && { inputs_sha256 }), ...(flaky && { flaky }) };
}

/** `inputs` seldom lists the test script. A pass that was owed to a change of it must not outlive the undoing. */
async function wasHonest(work: ResolvedRequest, past: Past, tree: string): Promise<boolean> {
  if (past.verdict === "verified") return true;
  if (past.verdict === "tests_changed" || !(await work.trees.resolve(past.tree))) return false;
  return !(await touchesTests(work, past.tree, tree));
}

/** Inputs that match no file are a mistake, and must not make one pass count for ever. */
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
