// A session's verdicts: what it has changed, what the checks say of that, and the record of both.
import { messageOf } from "../../core/errors.ts";
import { emitWarning } from "../../core/extension.ts";
import type { Verification } from "../../core/verification.ts";
import { without } from "../../platform/files/globs.ts";
import type { Trees } from "../../platform/git/trees/index.ts";
import {
  addToLedger,
  type CheckContext,
  checkEnded,
  checkStarted,
  claimJudged,
  decideWithoutTree,
  decideWithUnaccepted,
  forgetUnaccepted,
  ignoreFor,
  isProven,
  ledgerOf,
  noteOwnFiles,
  record,
  VERDICTS,
  type VerifyRequest,
} from "../../verification/index.ts";
import { whyChecksCannotRun } from "./check-plan.ts";
import type { GateContext } from "./context.ts";
import { hasJustRunChecks } from "./own-runs.ts";
import { workBegan } from "./unproven-work.ts";

type Facts = Omit<Verification, "verdict">;

const COVERS_STRAYS = "That may be your change or a check's, so it counts as part of the work.";

export interface Occasion {
  /** The checks are to run even if nothing was changed. */
  due: boolean;
  /** The user typed /verify. */
  asked?: boolean;
  /** The user typed /verify untested. */
  untested?: boolean;
  /** The caller has made sure that the checks may run. */
  isPermitted?: boolean;
  /** The run that made the claim ended with the model's own runs of the checks. */
  hasJustRun?: boolean;
}

/** The session's verdict on its files as they are. It runs the checks, unless they could tell nothing new. */
export async function currentVerdict(gate: GateContext, occasion: Occasion): Promise<Verification> {
  const { host, options, tracker } = gate;
  const plan = gate.plan();
  const hasWork = tracker.active || tracker.unproven() !== undefined;
  const baseline = await tracker.latestBaseline();
  if ("problem" in baseline) {
    if (tracker.unproven() && options.checks !== false) {
      throw new Error(`Unproven work cannot be judged: ${baseline.problem}`);
    }
    const checks = (await askToRunChecks(gate, occasion)) ? [] : plan.checks;
    return decideWithoutTree(checkContextOf(gate), checks, baseline.problem);
  }

  const known = await knownVerdict(gate, occasion);
  if (known) return known;
  await tracker.begin(plan);
  const refusal = await askToRunChecks(gate, occasion);
  if (refusal) return verdictWithoutChecks(gate, refusal);

  const { entries } = host.log;
  const lastProof = entries.findLastIndex((entry) => isProven(claimJudged.read(entry)?.verification.verdict));
  const provenWork = occasion.asked && !hasWork ? await workProvenOn(gate, baseline.trees) : undefined;
  const reuse = (occasion.hasJustRun ?? hasJustRunChecks(gate)) ? "all" : "passes";
  const request = {
    ...requestFor(gate, baseline.trees),
    base: hasWork ? baseline.base : undefined,
    since: baseline.since,
    transcript: entries.slice(lastProof + 1),
    earlier: ledgerOf(entries).map((row) => row.verification),
    reuse: occasion.asked && !occasion.untested ? "none" : reuse,
    untestedSeconds: options.untested || occasion.untested ? options.untestedSeconds : undefined,
    judgedAgain: options.judgedAgain,
    mayBeEdited: gate.inBackground,
    ...provenWork,
  } as const;
  const verification = await decideWithUnaccepted(request, baseline.base);
  if (occasion.untested && verification.changed_files.length === 0) {
    const text = 'This session has no change to take back. "gaffer verify --base HEAD" tries what is not committed.';
    host.emit({ type: "notice", level: "info", text });
  }
  return verification;
}

/** What all of a session's requests have in common. */
export function requestFor(gate: GateContext, trees: Trees) {
  const { state, processes, ignore, testFiles, allowTestChanges } = gate.options;
  const { processes: checkProcesses, ...context } = checkContextOf(gate);
  const settings = { state, processes, checkProcesses, ignore, testFiles, allowTestChanges };
  return { ...context, ...gate.plan(), ...settings, trees } satisfies VerifyRequest;
}

/** The finished work that made the files what they are, so that /verify measures it again. What was accepted stays so. */
async function workProvenOn(gate: GateContext, trees: Trees) {
  const { tree } = await factsOf(gate);
  let base: string | undefined;
  for (const entry of gate.host.log.entries) {
    base = workBegan.read(entry)?.base ?? base;
    const past = claimJudged.read(entry)?.verification;
    if (past?.tree !== tree || !isProven(past.verdict) || past.changed_files.length === 0) continue;
    if (!base || !(await trees.resolve(base))) return undefined;
    const allowTestChanges = gate.options.allowTestChanges || Boolean(past.changed_tests?.length);
    return { base, allowTestChanges, allowSuspect: Boolean(past.suspicions?.length) };
  }
  return undefined;
}

/** The cases in which no check needs to run. */
export async function knownVerdict(gate: GateContext, { due, asked }: Occasion): Promise<Verification | undefined> {
  const { host, tracker } = gate;
  if (due && !tracker.unproven()?.verification) return undefined;
  const facts = await factsOf(gate);
  const standing = standingVerdict(gate, facts);
  const onlyTalked = !due && !tracker.wrote;
  const awaitsPerson = standing !== undefined && VERDICTS[standing.verdict].acceptable;
  const notChecked = unchecked(facts, "Earlier changes are not checked. /verify does it.");

  // The first row that applies decides.
  const rows: [applies: boolean, verdict: Verification | undefined][] = [
    // These very files were refused, and this run has not touched them.
    [standing !== undefined && onlyTalked, standing],
    // The model was told what a person would have to accept, and kept it without another call.
    [awaitsPerson && !asked && nothingHappenedSince(gate, standing), standing],
    // The files are as they were when the work began.
    [!due && !standing && facts.changed_files.length === 0, { verdict: "unchanged", ...facts }],
    // An earlier turn's changes went unchecked. A person who only asks a question is not prompted about those again.
    [onlyTalked && host.attended && !tracker.active, notChecked],
  ];
  return rows.find(([applies]) => applies)?.[1];
}

/** The verdict when the checks cannot run. A failure on these very files still stands. */
export async function verdictWithoutChecks(gate: GateContext, reason: string): Promise<Verification> {
  const facts = await factsOf(gate);
  const isUnchanged = facts.tree !== "" && facts.changed_files.length === 0;
  return standingVerdict(gate, facts) ?? (isUnchanged ? { verdict: "unchanged", ...facts } : unchecked(facts, reason));
}

export async function factsOf({ host, options, tracker, plan }: GateContext): Promise<Facts> {
  const baseline = await tracker.latestBaseline();
  if ("problem" in baseline) return { tree: "", changed_files: [], checks: [] };
  const { trees, base, start } = baseline;
  const ignore = ignoreFor(trees.root, host.identity.cwd, plan().checks, options.ignore);
  const tree = await without(trees, tracker.active ? await trees.snapshot() : start, ignore);
  const changes = await trees.changes(await without(trees, base, ignore), tree);
  const changed_files = changes.map(({ path }) => path);
  await noteOwnFiles({ trees, cwd: host.identity.cwd, state: options.state, transcript: host.log.entries }, changes);
  // The last verdict's tree lacks the untracked files that are no part of the work.
  const last = tracker.unproven()?.verification;
  if (last?.left_out && last.tree === (await without(trees, tree, last.ignore ?? []))) {
    return { tree: last.tree, changed_files, checks: [], ignore: last.ignore, left_out: last.left_out };
  }
  return { tree, changed_files, checks: [], ...(ignore.length > 0 && { ignore }) };
}

/** Attests the verdict if it is proven, and enters it in the ledger beside the claim. */
export async function recordVerdict(gate: GateContext, claim: string, result: Verification): Promise<Verification> {
  const { host, options, tracker } = gate;
  const { state } = options;
  const strays = gate.inBackground && gate.strays.describe(result);
  if (strays) host.emit({ type: "notice", level: "info", text: `${strays} ${COVERS_STRAYS}` });
  if (VERDICTS[result.verdict].endsWork) gate.strays.clear();
  const trees = isProven(result.verdict) ? await tracker.trees() : undefined;
  if (trees) await forgetUnaccepted({ state, trees }, result.tree);
  const { verification } = await record(result, {
    state,
    trees,
    onSigningError: (error) => emitWarning(host, `The result could not be signed: ${messageOf(error)}`),
  });
  addToLedger(host.log, claim, verification, gate.inBackground);
  return verification;
}

const unchecked = (facts: Facts, reason: string): Verification => ({ verdict: "unchecked", ...facts, reason });

/** The last verdict, if it went against exactly these files. */
function standingVerdict({ tracker, options }: GateContext, { tree }: Facts): Verification | undefined {
  const last = tracker.unproven()?.verification;
  if (!last || last.tree !== tree || options.checks === false) return undefined;
  const { refuted, acceptable } = VERDICTS[last.verdict];
  const isAllowed = last.verdict === "tests_changed" && options.allowTestChanges;
  return refuted || (acceptable && !isAllowed) ? last : undefined;
}

/** Whether the checks are still those of the last verdict, and no call has run and no run has ended since. */
function nothingHappenedSince({ host, plan }: GateContext, { checks }: Verification): boolean {
  const { entries } = host.log;
  const since = entries.slice(entries.findLastIndex((entry) => claimJudged.read(entry)));
  const commands = (list: readonly { command: string }[]) => list.map(({ command }) => command).join("\0");
  return (
    commands(checks) === commands(plan().checks) && !since.some(({ type }) => type === "intent" || type === "terminal")
  );
}

/** Returns why they may not. A permission holds for the rest of the run. */
async function askToRunChecks({ host, options, plan, permitted }: GateContext, occasion: Occasion) {
  const { asked = false, isPermitted } = occasion;
  if (isPermitted) return undefined;
  const key = `${host.promptId} ${plan().checks[0]?.command}`;
  const refusal = permitted.has(key) ? undefined : await whyChecksCannotRun(plan(), host, options, asked);
  if (!refusal) permitted.add(key);
  return refusal;
}

function checkContextOf({ host, options, inBackground: background }: GateContext): CheckContext {
  return {
    processes: options.checkProcesses(),
    cwd: host.identity.cwd,
    signal: host.signal,
    onCheck: ({ command, name }, purpose, result) =>
      host.emit(
        result
          ? checkEnded.note({ ...result, purpose })
          : checkStarted.note({ command, name, purpose, ...(background && { background }) }),
      ),
  };
}
