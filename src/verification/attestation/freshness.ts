// Whether an attestation holds for the files as they are, or for a commit. It runs no check.
import type { KeyObject } from "node:crypto";
import { readFileSync } from "node:fs";
import { KEY_LIST } from "../../config/trust/listed-keys.ts";
import { UsageError } from "../../core/errors.ts";
import type { Entry } from "../../core/log/log.ts";
import { listOf } from "../../core/util/text.ts";
import { without } from "../../platform/files/globs.ts";
import { commitOf, type Git } from "../../platform/git/git.ts";
import type { Trees } from "../../platform/git/trees/index.ts";
import type { State } from "../../platform/state/state.ts";
import { dataFinder, trackedFiles } from "../bystanders/data-files.ts";
import { changedSinceProof, type ProofQuery } from "../bystanders/since-proof.ts";
import { fromSignedNames } from "../evidence/kinds.ts";
import { NOTES_REF } from "../topics.ts";
import { unseal } from "./envelope.ts";
import { convertedSince } from "./exact-bytes.ts";
import { trustedKeys } from "./keys.ts";
import { type Attested, readStatement } from "./statement.ts";
import { nearestNoted, noteOn, storedAttestations } from "./store.ts";

export interface Freshness {
  status: "fresh" | "stale" | "missing" | "invalid";
  /** The content in question, less the attestation's ignore globs. */
  tree: string;
  /** For `stale`: what differs from the attested content. */
  changed_files: string[];
  reason?: string;
  /** HEAD or `rev`, if that commit has exactly this content. */
  commit?: string;
  /** `noted` is the commit in whose note it was found. */
  attestation?: Attested & { keyid: string; source: string; envelope: string; noted?: string };
}

interface FreshnessQuery {
  trees: Trees;
  git: Git;
  state: State;
  /** By default, the working tree. */
  rev?: string;
  /** Public keys to trust besides the user's own. */
  keys?: readonly string[];
  /** Commands that an attestation must hold in order to count. */
  checks?: readonly string[];
  /** The log of an agent that is at work here. A file that it wrote is part of the work. */
  transcript?: readonly Entry[];
}

type Attestation = NonNullable<Freshness["attestation"]>;

interface Candidate {
  source: string;
  attestation?: Freshness["attestation"];
  fault?: "damaged" | "unknown key";
}

/** Older attestations count only for exactly their tree, since a comparison takes time. */
const MAX_COMPARED = 5;
const NOT_AT_HAND = "The attested content is not at hand, so the changed files cannot be listed.";
const CONVERTED = "These files differ in line ends or in what a git filter removes, which a commit would not show.";

export async function freshness({
  trees,
  git,
  state,
  rev,
  keys = [],
  checks = [],
  transcript,
}: FreshnessQuery): Promise<Freshness> {
  const trusted = trustedKeys(state, keys);
  // A snapshot also finds the submodules, whose files a commit's tree only links to.
  const working = await trees.snapshot();
  const commit = trees.inGit ? await commitOf(git, rev ?? "HEAD") : undefined;
  if (rev !== undefined && !commit) throw new UsageError(`There is no commit ${rev} in ${trees.root}.`);
  const committed = commit && (await trees.resolve(commit));
  const fullTree = (rev !== undefined && committed) || working;

  const noted = commit && (await nearestNoted(git, commit));
  const lines = noted ? await noteOn(git, noted) : [];
  const notes = lines.map((line) => examine(line, `the note on ${noted}`, trusted, noted));
  const stored = storedAttestations(state, trees.root).map((path) =>
    examine(readFileSync(path, "utf8"), path, trusted),
  );
  const notesApply = fullTree === committed && noted === commit;
  notes.sort((a, b) => Number(!a.attestation) - Number(!b.attestation));
  const all = notesApply || rev !== undefined ? [...notes, ...stored] : [...stored, ...notes];
  const candidates = all.filter(
    ({ attestation }) => !attestation || checks.every((one) => attestation.checks.some((has) => has.command === one)),
  );

  // A damaged note is what others would be given, so a good copy on this machine does not make up for it.
  const damaged = notesApply && notes.find(({ fault }) => fault === "damaged");
  if (damaged) return invalid(damaged, fullTree);
  const filtered = new Map<string, string>();
  const query = { trees, git, state, transcript, cwd: trees.root, isCommit: rev !== undefined };
  for (const [at, { attestation }] of candidates.entries()) {
    if (!attestation) continue;
    const { ignore } = attestation;
    const now = filtered.get(JSON.stringify(ignore)) ?? (await without(trees, fullTree, ignore));
    filtered.set(JSON.stringify(ignore), now);
    const { tree } = attestation;
    if (now !== tree && (at >= MAX_COMPARED || query.isCommit)) continue;
    if ((await changedSince(query, fullTree, attestation))?.length !== 0) continue;
    const converted = rev === undefined ? await convertedFiles(trees, tree, stored) : [];
    if (converted.length > 0)
      return { status: "stale", tree, changed_files: converted, reason: CONVERTED, attestation };
    const isCommitted = committed && tree === (await without(trees, committed, ignore));
    return {
      status: "fresh",
      tree,
      changed_files: [],
      attestation: shownBest(attestation, candidates),
      ...(isCommitted && { commit }),
    };
  }

  const [latest] = candidates;
  if (latest) return latest.attestation ? stale(query, fullTree, latest.attestation) : invalid(latest, fullTree);
  const fetch = trees.inGit ? `, or fetch the notes with "git fetch origin ${NOTES_REF}:${NOTES_REF}"` : "";
  const reason = `${all.length > 0 ? "Only other checks are" : "Nothing is"} attested here. Run "gaffer verify --rerun"${fetch}.`;
  return { status: "missing", tree: fullTree, changed_files: [], reason };
}

/** Empty if the bytes on disk are those of one of this checkout's own attestations of the tree, or it has none. */
async function convertedFiles(trees: Trees, tree: string, stored: readonly Candidate[]): Promise<string[]> {
  let latest: string[] | undefined;
  for (const { source } of stored.filter(({ attestation }) => attestation?.tree === tree)) {
    const files = await convertedSince(trees, tree, source);
    if (files.length === 0) return [];
    latest ??= files;
  }
  return latest ?? [];
}

function examine(text: string, source: string, trusted: readonly KeyObject[], noted?: string): Candidate {
  const opened = unseal(text, trusted);
  if ("fault" in opened) return { source, fault: opened.fault };
  const attested = readStatement(opened.body);
  if (!attested) return { source, fault: "damaged" };
  return { source, attestation: { ...attested, keyid: opened.keyid, source, envelope: text.trim(), noted } };
}

function invalid({ source, fault }: Candidate, tree: string): Freshness {
  const reason =
    fault === "damaged"
      ? `The attestation in ${source} is damaged or was altered. "gaffer verify --rerun" makes a new one.`
      : `The attestation in ${source} is not signed by a trusted key. Name the signer's public key with --key, or list it in ${KEY_LIST} on the base branch.`;
  return { status: "invalid", tree, changed_files: [], reason };
}

/** A later run on the same content, such as `--rerun`, takes nothing away from the tests that showed the work. */
function shownBest(found: Attestation, candidates: readonly Candidate[]): Attestation {
  const commands = ({ checks }: Attestation) => JSON.stringify(checks.map(({ command }) => command));
  const terms = (one: Attestation) => JSON.stringify([one.tree, one.ignore, commands(one)]);
  const alike = candidates.flatMap(({ attestation }) =>
    attestation && terms(attestation) === terms(found) ? attestation : [],
  );
  return alike.find(({ verdict }) => verdict === "verified") ?? found;
}

async function changedSince(query: ProofQuery, fullTree: string, attestation: Attestation) {
  const { trees } = query;
  // A tree with ignored files left out is never pushed, so it is derived again from its commit.
  const ofCommit = attestation.noted && (await trees.resolve(attestation.noted));
  if (ofCommit) await without(trees, ofCommit, attestation.ignore);
  return changedSinceProof(query, fullTree, { ...attestation, left_out: fromSignedNames(attestation).left_out });
}

async function stale(query: ProofQuery, fullTree: string, attestation: Attestation) {
  const tree = await without(query.trees, fullTree, attestation.ignore);
  const changed = await changedSince(query, fullTree, attestation);
  const reason = changed ? await adviceOn(query, changed) : NOT_AT_HAND;
  return { status: "stale", tree, changed_files: changed ?? [], reason, attestation } satisfies Freshness;
}

/** If only data has changed, a program may keep its state there. */
async function adviceOn({ trees, git }: ProofQuery, changed: readonly string[]): Promise<string | undefined> {
  if (!changed.every(dataFinder())) return undefined;
  const tracked = await trackedFiles(trees, git);
  const why = changed.every((path) => tracked.has(path)) ? "git tracks what changed, so it counts. " : "";
  return `${why}If ${listOf(changed)} is no part of the work, add it to the setting verify.ignore and run the checks again.`;
}
