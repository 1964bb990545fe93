// The verification layer, as the session's gate, the dispatcher and `gaffer verify` use it.
// Every start loads this file. What runs checks, compares tests or signs is loaded on first use, from lazy.ts.
export type { Freshness } from "./attestation/freshness.ts";
export { trustedKeys } from "./attestation/keys.ts";
export { type CheckPlan, chooseChecks, ignoreFor, NO_CHECK_KNOWN } from "./checks/choose.ts";
export { detectCheck } from "./checks/detect.ts";
export type { CheckContext } from "./checks/run-check.ts";
export { describeChallenge, describeTest, remarksOn } from "./evidence/kinds.ts";
export {
  assertionDetails,
  commandsIn,
  type Detail,
  describeFreshness,
  describeVerification,
  failureDetails,
  feedbackOn,
  summaryOf,
} from "./messages.ts";
export type { ProposedFile } from "./proposed-tests.ts";
export { DEFAULT_UNTESTED_SECONDS, type VerifyRequest } from "./request.ts";
export { DEFAULT_ROUNDS, deservesAnotherRound, passed, type Rounds, wasFailingBefore } from "./rounds.ts";
export type { OwnPackages } from "./scratch/own-packages.ts";
export { addToLedger, checkEnded, checkStarted, claimJudged, ledgerOf, logMerge, NOTES_REF } from "./topics.ts";
export { isProven, passingVerdict, traitsOf, VERDICTS, type VerdictTone } from "./verdicts.ts";

const load = () => import("./lazy.ts");
type Lazy = Awaited<ReturnType<typeof load>>;

export const verify: Lazy["verify"] = async (...args) => (await load()).verify(...args);
export const decide: Lazy["decide"] = async (...args) => (await load()).decide(...args);
export const record: Lazy["record"] = async (...args) => (await load()).record(...args);
export const runAsCheck: Lazy["runAsCheck"] = async (...args) => (await load()).runAsCheck(...args);
export const decideWithoutTree: Lazy["decideWithoutTree"] = async (...args) =>
  (await load()).decideWithoutTree(...args);
export const needsComparison: Lazy["needsComparison"] = async (...args) => (await load()).needsComparison(...args);
export const writingCalls: Lazy["writingCalls"] = async (...args) => (await load()).writingCalls(...args);
export const logInstalledFiles: Lazy["logInstalledFiles"] = async (...args) =>
  (await load()).logInstalledFiles(...args);
export const logChildCall: Lazy["logChildCall"] = async (...args) => (await load()).logChildCall(...args);
export const noteOwnFiles: Lazy["noteOwnFiles"] = async (...args) => (await load()).noteOwnFiles(...args);
export const changedSinceProof: Lazy["changedSinceProof"] = async (...args) =>
  (await load()).changedSinceProof(...args);
export const freshness: Lazy["freshness"] = async (...args) => (await load()).freshness(...args);
export const convertedSince: Lazy["convertedSince"] = async (...args) => (await load()).convertedSince(...args);
export const attachNote: Lazy["attachNote"] = async (...args) => (await load()).attachNote(...args);
export const noteOn: Lazy["noteOn"] = async (...args) => (await load()).noteOn(...args);
export const changesCode: Lazy["changesCode"] = async (...args) => (await load()).changesCode(...args);
export const decideWithUnaccepted: Lazy["decideWithUnaccepted"] = async (...args) =>
  (await load()).decideWithUnaccepted(...args);
export const forgetUnaccepted: Lazy["forgetUnaccepted"] = async (...args) => (await load()).forgetUnaccepted(...args);
export const holdsUnaccepted: Lazy["holdsUnaccepted"] = async (...args) => (await load()).holdsUnaccepted(...args);
export const keepUnjudged: Lazy["keepUnjudged"] = async (...args) => (await load()).keepUnjudged(...args);
export const packagesFor: Lazy["packagesFor"] = async (...args) => (await load()).packagesFor(...args);
export const runProposedTests: Lazy["runProposedTests"] = async (...args) => (await load()).runProposedTests(...args);
export const whyNotProposable: Lazy["whyNotProposable"] = async (...args) => (await load()).whyNotProposable(...args);
