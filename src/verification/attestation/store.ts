// Where signed statements are kept: in the user's state, and as git notes, one envelope a line.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { hashOf } from "../../core/util/hash.ts";
import type { Verification } from "../../core/verification.ts";
import { writeAtomically } from "../../platform/files/files.ts";
import { withLock } from "../../platform/files/lock.ts";
import { type Git, OWN_IDENTITY } from "../../platform/git/git.ts";
import type { Trees } from "../../platform/git/trees/index.ts";
import { keyLineOf, signingKey } from "../../platform/secrets/signing-key.ts";
import type { State } from "../../platform/state/state.ts";
import { NOTES_REF } from "../topics.ts";
import { isProven } from "../verdicts.ts";
import { seal, unseal } from "./envelope.ts";
import { exactBytesPath, recordExactBytes } from "./exact-bytes.ts";
import { trustedKeys } from "./keys.ts";
import { statementOf } from "./statement.ts";

const MAX_KEPT = 200;
const MAX_ANCESTORS = 10_000;

/**
 * Signs a proven verdict, and keeps the envelope for the checkout whose top folder is `root`.
 * Pass its `trees` if people go on working there, so that a change of bytes that git does not see makes it stale too.
 */
export async function attest(verification: Verification, state: State, root: string, trees?: Trees) {
  if (!isProven(verification.verdict)) throw new Error(`A result of ${verification.verdict} cannot be attested.`);
  const key = await signingKey(state);
  const envelope = seal(statementOf(verification, keyLineOf(key)), key);
  const path = join(state.dir("user", "attestations", hashOf(root)), `${Date.now()}-${verification.tree}.json`);
  if (trees) await recordExactBytes(trees, verification.tree, path);
  writeAtomically(path, `${envelope}\n`);
  for (const old of storedAttestations(state, root).slice(MAX_KEPT)) {
    rmSync(old, { force: true });
    rmSync(exactBytesPath(old), { force: true });
  }
  return { envelope, path };
}

/** Paths, newest first. */
export function storedAttestations(state: State, root: string): string[] {
  const folder = state.path("user", "attestations", hashOf(root));
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".json")) : [];
  return names
    .sort()
    .reverse()
    .map((name) => join(folder, name));
}

/** Puts an envelope in a commit's note, in place of this user's earlier one. Other signers' envelopes stay. */
export function attachNote(git: Git, commit: string, envelope: string, state: State): Promise<void> {
  // git gives up, or loses a note, when two writers move the ref at once.
  return withLock(join(state.dir("user", "attestations"), "notes.lock"), async () => {
    const own = trustedKeys(state, []);
    const others = (await noteOn(git, commit)).filter((line) => {
      const opened = unseal(line, own);
      return "fault" in opened && opened.fault === "unknown key";
    });
    // A machine that publishes for another may find that one's envelope there already.
    const input = [...new Set([envelope, ...others])].join("\n");
    await git.run(["notes", "--ref", NOTES_REF, "add", "--force", "--file=-", commit], { input, env: OWN_IDENTITY });
  });
}

export async function noteOn(git: Git, commit: string): Promise<string[]> {
  const { code, stdout } = await git.attempt(["notes", "--ref", NOTES_REF, "show", commit]);
  return code === 0 ? stdout.split(/\r?\n/).filter((line) => line.trim()) : [];
}

/** The commit itself if it has a note, else its nearest ancestor that has. */
export async function nearestNoted(git: Git, commit: string): Promise<string | undefined> {
  const { stdout } = await git.attempt(["notes", "--ref", NOTES_REF, "list"]);
  if (!stdout) return undefined;
  const noted = new Set(stdout.split("\n").map((line) => line.split(" ")[1]));
  const ancestors = await git.run(["rev-list", `--max-count=${MAX_ANCESTORS}`, commit, "--"]);
  return ancestors.split("\n").find((ancestor) => noted.has(ancestor));
}
