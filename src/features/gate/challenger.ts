// A blank child tries to write a test that the work fails. Only a test that Gaffer has seen fail reaches the worker.
import { join } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { textOf } from "../../core/model/message.ts";
import { clip, oneLine } from "../../core/util/text.ts";
import type { Challenge, Verification } from "../../core/verification.ts";
import { isFile } from "../../platform/files/files.ts";
import { without } from "../../platform/files/globs.ts";
import type { Trees } from "../../platform/git/trees/index.ts";
import {
  claimJudged,
  commandsIn,
  describeTest,
  isProven,
  type ProposedFile,
  runProposedTests,
  VERDICTS,
  type VerifyRequest,
  whyNotProposable,
} from "../../verification/index.ts";
import type { GateContext } from "./context.ts";
import type { ChallengeState, FailingProposal } from "./run-state.ts";
import { requestFor } from "./session-verdicts.ts";
import { backgroundChecks } from "./topics.ts";

/** The challenger cannot run anything, so it gets a second try if its test did not run. */
const TRIES = 2;
const MAX_TIMES_TOLD = 2;
const MAX_TASK_CHARS = 20_000;
const MAX_DIFF_CHARS = 60_000;
const MAX_TEST_CHARS = 20_000;
const MAX_REASON_CHARS = 1000;
const FILE_BLOCK = /^<file path="([^"\n]+)">\r?\n(.*?)^<\/file>/gms;

/** A verdict to record, or what the worker has to hear before there can be one. */
export type Judgement = { verification: Verification } | { feedback: string };

/** A challenge begins on a proven change. One that found a failing test is part of every later verdict whose checks pass. */
export async function withChallenge(
  gate: GateContext,
  state: ChallengeState,
  verification: Verification,
  canSendBack: () => boolean,
): Promise<Judgement> {
  const { proven, acceptable } = VERDICTS[verification.verdict];
  const isDue = state.open ? proven || acceptable : proven && verification.changed_files.length > 0;
  if (!isDue) return { verification };
  const step = await advanceChallenge(gate, state, verification, canSendBack);
  return "feedback" in step ? step : { verification: { ...verification, ...step } };
}

/** Takes the challenge one step further. Returns its outcome, or what to tell the worker. */
async function advanceChallenge(
  gate: GateContext,
  state: ChallengeState,
  verification: Verification,
  canSendBack: () => boolean,
): Promise<{ challenge: Challenge } | { feedback: string }> {
  const request = requestFor(gate, await gate.tracker.trees());
  if (!state.ended && !state.open) {
    const found = await seekFailingTest(gate, request, verification).catch((error) => {
      gate.host.signal.throwIfAborted();
      return unfinished(messageOf(error));
    });
    if ("outcome" in found) state.ended = found;
    else state.open = found;
  }
  if (!state.open) return { challenge: state.ended ?? unfinished("") };

  const { failed: tests, patch } = state.open;
  if (state.timesTold > 0 && (await isMended(request, state.open))) return { challenge: { outcome: "mended", tests } };
  if (state.dispute !== undefined) {
    const reason = oneLine(gate.host.redact(state.dispute), MAX_REASON_CHARS);
    return { challenge: { outcome: "disputed", tests, reason, patch } };
  }
  if (!canSendBack() || state.timesTold === MAX_TIMES_TOLD)
    return { challenge: { outcome: "unanswered", tests, patch } };
  state.timesTold++;
  return { feedback: state.timesTold === 1 ? feedbackOn(state.open, request.trees.root) : REMINDER };
}

const unfinished = (reason: string): Challenge => ({ outcome: "unfinished", tests: [], reason: oneLine(reason, 300) });

async function seekFailingTest(
  gate: GateContext,
  request: VerifyRequest,
  verification: Verification,
): Promise<Challenge | FailingProposal> {
  const { host, options } = gate;
  const { consult } = options.services;
  if (!consult) return unfinished("This session cannot start a child.");
  if (!verification.checks.some(({ tests }) => tests)) return unfinished("No check reports its tests by name.");
  let brief = await briefFor(gate, request.trees, verification);
  for (let tries = 1; ; tries++) {
    if (gate.inBackground) host.emit(backgroundChecks.note({ running: true, challenging: true }));
    const answer = await consult("challenger", { text: host.redact(brief), until: gate.inBackground && host.signal });
    const files = [...answer.matchAll(FILE_BLOCK)].map(([, path = "", content = ""]) => ({ path, content }));
    if (files.length === 0) return { outcome: "withstood", tests: [] };
    const results = await tryFiles(gate, request, files);
    if ("failed" in results) {
      const { failed, patch } = results;
      return failed.length > 0 ? { files, failed, patch: host.redact(patch) } : { outcome: "withstood", tests: [] };
    }
    if (tries === TRIES) return unfinished(results.problem.split("\n")[0] ?? "");
    brief += `\n\nAn earlier try was this:\n${blocksOf(files)}\nIt did not count. ${results.problem}`;
  }
}

/** Throws if the user's rules refuse a file: to run a test takes the same permission as to write it. */
async function tryFiles(gate: GateContext, request: VerifyRequest, files: ProposedFile[]) {
  if (blocksOf(files).length > MAX_TEST_CHARS) return { problem: `The test has over ${MAX_TEST_CHARS} characters.` };
  for (const file of files) {
    const problem = await whyNotProposable(request, file);
    if (problem) return { problem };
  }
  const asker = gate.inBackground && { from: "challenger", signal: gate.host.signal };
  for (const { path, content } of files) {
    const input = { file_path: join(request.trees.root, path), content };
    const refusal = await gate.host.permit("Write", input, asker);
    if (refusal !== undefined) throw new Error(`Writing ${path} was not allowed.`);
  }
  return runProposedTests(request, files);
}

/** The tests are run as the challenger wrote them, as the worker's copy may have been altered. */
async function isMended(request: VerifyRequest, { files, failed }: FailingProposal): Promise<boolean> {
  if (!files.every(({ path }) => isFile(join(request.trees.root, path)))) return false;
  const results = await runProposedTests(request, files);
  if ("problem" in results) return false;
  return failed.every(({ name, file }) => results.passed.some((test) => test.name === name && test.file === file));
}

async function briefFor(gate: GateContext, trees: Trees, verification: Verification): Promise<string> {
  return [
    "Another agent has done the task below, and the project's tests pass. Find a case in which its work does not do " +
      "what the task says, and write a test for that case. The test must be true to the task: it asserts only what " +
      "the task asks for, or what worked before. An opinion counts for nothing. The harness runs your test, and only " +
      "one that loads, runs and fails is passed on.",
    `You can only read. Look at the project's tests first, as ${commandsIn(gate.plan().checks)} must find and run ` +
      "yours. It goes in a new file, and changes no other file when it runs. End your last message with it, in this " +
      `form, with the path from ${trees.root}:`,
    blocksOf([{ path: "PATH", content: "CONTENT\n" }]),
    "If you find no such case, say so, and give no file.",
    `<task>\n${clip(taskOf(gate), MAX_TASK_CHARS)}\n</task>`,
    `<diff>\n${clip(await diffOf(gate, trees, verification), MAX_DIFF_CHARS)}\n</diff>`,
  ].join("\n\n");
}

/** What the user has written since the last proven change. Nothing of the worker's is in it. */
function taskOf({ host }: GateContext): string {
  const { entries } = host.log;
  const lastProof = entries.findLastIndex((entry) => {
    const past = claimJudged.read(entry)?.verification;
    return past !== undefined && isProven(past.verdict) && past.changed_files.length > 0;
  });
  const prompts = entries
    .slice(lastProof + 1)
    .flatMap((entry) => (entry.type === "user" && entry.source === "user" ? textOf(entry.message.content) : []));
  return prompts.join("\n\n");
}

/** Files that the model may not read are left out. */
async function diffOf({ host, options, tracker }: GateContext, trees: Trees, { tree, ignore = [] }: Verification) {
  const baseline = await tracker.latestBaseline();
  if ("problem" in baseline) throw new Error(baseline.problem);
  const base = await without(trees, baseline.base, ignore);
  const edits = [];
  for (const { path, after } of await trees.changes(base, tree)) {
    if (await options.mayCopy(join(trees.root, path))) edits.push(after ?? { path });
  }
  return host.redact(await trees.patch(base, await trees.edit(base, edits)));
}

const blocksOf = (files: readonly ProposedFile[]): string =>
  files.map(({ path, content }) => `<file path="${path}">\n${content}</file>`).join("\n");

const CHOICE =
  "If the test is true to the task, add it as it is, and fix the code so that it passes. " +
  "If it is not, leave it out, and call DisputeTest with the reason, which the reviewer will read.";
const REMINDER = `The challenger's test is not yet part of the work and passing as it was written. ${CHOICE}`;

function feedbackOn({ files, failed }: FailingProposal, root: string): string {
  const failures = failed.map((test) => `${describeTest(test)}\n${test.message ?? ""}`.trim());
  return [
    "A challenger wrote a test for your task. The harness ran it, and your work fails it:",
    ...failures,
    `The test, with its path from ${root}:\n${blocksOf(files)}`,
    CHOICE,
  ].join("\n\n");
}
