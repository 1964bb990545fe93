// Runs the checks on the work itself, again and again until no file changes while they run.
import type { CheckSetting } from "../../config/types.ts";
import type { CheckResult, Verification } from "../../core/verification.ts";
import { matcher, without } from "../../platform/files/globs.ts";
import { bystanderFinder } from "../bystanders/leave-out.ts";
import type { ResolvedRequest } from "../request.ts";
import { passed } from "../rounds.ts";
import { touchesTests } from "../test-changes/classify-changes.ts";
import { VERDICTS } from "../verdicts.ts";
import { globFor } from "./choose.ts";
import { digestOfInputs } from "./inputs.ts";
import { recall, recallInPlace, remember, rememberInPlace } from "./memory.ts";
import { type CheckRun, runCheck } from "./run-check.ts";

export interface Measurement {
  /** Including the files that `ignore` leaves out of `tree`. */
  fullTree: string;
  tree: string;
  runs: CheckRun[];
  /** The files that changed during the last try. */
  stillChanging: string[];
  /** The globs of `request.ignore`, and one for each file in `leftOut`. */
  ignore: string[];
  leftOut: NonNullable<Verification["left_out"]>;
}

type EarlierRun = Pick<Verification, "tree" | "checks" | "ignore"> & Partial<Pick<Verification, "verdict">>;

const MAX_TRIES = 3;

export async function measure(request: ResolvedRequest, start: string): Promise<Measurement> {
  const { trees } = request;
  const bystanders = await bystanderFinder(request, start);
  const leftOut: string[] = [];
  const ignore = () => [...request.ignore, ...leftOut.map(globFor)];
  const history: EarlierRun[] = [...(request.earlier ?? [])];
  let tree = await without(trees, start, ignore());
  for (let tries = 1; ; tries++) {
    const runs: CheckRun[] = [];
    for (const check of request.checks) runs.push(await runOf(request, check, tree, history));
    const checks = runs.map(({ result }) => result);
    const fullTree = await trees.snapshot();
    const changed = (await trees.changes(tree, await without(trees, fullTree, ignore()))).map(({ path }) => path);
    const changing = await bystanders.amongChanging(changed, fullTree, runs, tries > 1);
    leftOut.push(...changing);
    tree = await without(trees, tree, changing.map(globFor));
    const after = await without(trees, fullTree, ignore());
    if (after === tree) await rememberInPlace(request, tree, runs);
    const failureStands = !request.mayBeEdited || tries === MAX_TRIES;
    const isSettled = after === tree || (failureStands && !checks.every(passed));
    if (!isSettled && tries < MAX_TRIES) {
      history.push({ tree, checks });
      tree = after;
      continue;
    }
    const measured = isSettled ? tree : after;
    const files = await trees.files(fullTree);
    const isIgnored = matcher(ignore());
    const paths = files.map(({ path }) => path).filter((path) => !isIgnored(path));
    const still = await bystanders.amongStill(paths, fullTree, runs);
    leftOut.push(...still);
    return {
      fullTree,
      tree: await without(trees, measured, still.map(globFor)),
      runs,
      stillChanging: isSettled ? [] : changed.filter((path) => !leftOut.includes(path)),
      ignore: ignore(),
      leftOut: leftOut.map((file) => ({ file, id: files.find(({ path }) => path === file)?.id ?? "" })),
    };
  }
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
    const known = recall(request, check, last.tree);
    // This tree may be where the next piece of work starts.
    if (known && !recall(request, check, tree)) remember(request, check, tree, known);
    return { tests: [], launches: [], ...known, result: { ...earlier, reused: true } };
  }
  const remembered = await recallInPlace(request, check, tree);
  if (remembered) return remembered;

  const run = await runCheck(
    { ...request, root: request.trees.root, processes: request.checkProcesses },
    check,
    "work",
  );
  const { result } = run;
  const failures = history.filter((past) => !own(past.checks).every(passed));
  const flaky = passed(result) && (await includesTree(request, failures, tree));
  // A result counts for its inputs only if they were the same before and after the check.
  const now = inputs_sha256 && (await without(request.trees, await request.trees.snapshot(), request.ignore));
  const inputsUnchanged = now && inputs_sha256 === (await digestOfInputs(request, check, now));
  return { ...run, result: { ...result, ...(inputsUnchanged && { inputs_sha256 }), ...(flaky && { flaky }) } };
}

async function includesTree({ trees }: ResolvedRequest, history: readonly EarlierRun[], tree: string) {
  for (const past of history) if (past.tree === (await without(trees, tree, past.ignore ?? []))) return true;
  return false;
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
