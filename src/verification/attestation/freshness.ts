// Whether an attestation holds for the files as they are, or for a commit. It runs no check.
import type { KeyObject } from "node:crypto";
import { readFileSync } from "node:fs";
import { UsageError } from "../../core/errors.ts";
import { without } from "../../platform/files/globs.ts";
import { commitOf, type Git } from "../../platform/git/git.ts";
import type { Trees } from "../../platform/git/trees/index.ts";
import type { State } from "../../platform/state/state.ts";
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
}

interface Candidate {
  source: string;
  attestation?: Freshness["attestation"];
  fault?: "damaged" | "unknown key";
}

const CONVERTED = "These files differ in line ends or in what a git filter removes, which a commit would not show.";

export async function freshness({
  trees,
  git,
  state,
  rev,
  keys = [],
  checks = [],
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
  for (const { attestation } of candidates) {
    if (!attestation) continue;
    const { ignore } = attestation;
    const tree = filtered.get(JSON.stringify(ignore)) ?? (await without(trees, fullTree, ignore));
    filtered.set(JSON.stringify(ignore), tree);
    if (tree !== attestation.tree) continue;
    const converted = rev === undefined ? await convertedFiles(trees, tree, stored) : [];
    if (converted.length > 0)
      return { status: "stale", tree, changed_files: converted, reason: CONVERTED, attestation };
    const isCommitted = committed && tree === (await without(trees, committed, ignore));
    return { status: "fresh", tree, changed_files: [], attestation, ...(isCommitted && { commit }) };
  }

  const [latest] = candidates;
  if (latest) return latest.attestation ? stale(trees, fullTree, latest.attestation) : invalid(latest, fullTree);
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
      : `The attestation in ${source} is not signed by a trusted key. Name the signer's public key with --key.`;
  return { status: "invalid", tree, changed_files: [], reason };
}

async function stale(trees: Trees, fullTree: string, attestation: NonNullable<Freshness["attestation"]>) {
  const tree = await without(trees, fullTree, attestation.ignore);
  // A tree with ignored files left out is never pushed, so it is derived again from its commit.
  const ofCommit = attestation.noted && (await trees.resolve(attestation.noted));
  if (ofCommit) await without(trees, ofCommit, attestation.ignore);
  const attested = await trees.resolve(attestation.tree);
  const changed_files = attested ? (await trees.changes(attested, tree)).map(({ path }) => path) : [];
  const reason = attested ? undefined : "The attested content is not at hand, so the changed files cannot be listed.";
  return { status: "stale", tree, changed_files, reason, attestation } satisfies Freshness;
}
