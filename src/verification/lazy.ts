// All that index.ts loads on first use.
export { convertedSince } from "./attestation/exact-bytes.ts";
export { freshness } from "./attestation/freshness.ts";
export { attachNote, noteOn } from "./attestation/store.ts";
export { noteOwnFiles } from "./bystanders/own-files.ts";
export { changedSinceProof } from "./bystanders/since-proof.ts";
export { logInstalledFiles } from "./ignored-files/edits.ts";
export { logChildCall, writingCalls } from "./ignored-files/writing-calls.ts";
export { runProposedTests, whyNotProposable } from "./proposed-tests.ts";
export { packagesFor } from "./scratch/own-packages.ts";
export { changesCode } from "./test-changes/changes-code.ts";
export { decideWithUnaccepted, forgetUnaccepted, holdsUnaccepted, keepUnjudged } from "./unaccepted.ts";
export { decide, decideWithoutTree, needsComparison, record, runAsCheck, verify } from "./verify.ts";
