import { UsageError } from "../../core/errors.ts";
import { listOf } from "../../core/util/text.ts";
import type { Verification } from "../../core/verification.ts";
import { without } from "../../platform/files/globs.ts";
import { commitOf } from "../../platform/git/git.ts";
import {
  attachNote,
  describeFreshness,
  type Freshness,
  freshness,
  isProven,
  NOTES_REF,
  noteOn,
  verify,
} from "../../verification/index.ts";
import { EXIT } from "../exit-code.ts";
import { inform, print, printJson, printVerdict, warn } from "../output.ts";
import { type Checkout, type VerifyFlags, withCheckout, withChecks } from "../verify/checkout.ts";
import { keysOfBase, printKey } from "../verify/keys.ts";

export async function verifyCommand(rev: string | undefined, flags: VerifyFlags): Promise<number> {
  const { base } = flags;
  if (flags.printKey) return printKey(rev, flags);
  if (base !== undefined && (rev !== undefined || flags.hook || flags.key || flags.keysFrom !== undefined)) {
    throw new UsageError(
      "--base measures the files as they are now, so it takes no revision, --key, --keys-from or --hook.",
    );
  }
  if (base === undefined && (flags.accept || flags.allowTestChanges)) {
    throw new UsageError("--accept and --allow-test-changes accept what --base finds. Name the base with --base.");
  }
  if (base !== undefined) {
    const { verifyAgainstBase } = await import("../verify/against-base.ts");
    return withCheckout(process.cwd(), (checkout) => verifyAgainstBase(checkout, base, flags));
  }
  if (flags.hook) return (await import("../verify/stop-hook.ts")).stopHook(flags);
  return withCheckout(process.cwd(), (checkout) => report(checkout, rev, flags), { hashesOnly: true });
}

async function report(checkout: Checkout, rev: string | undefined, flags: VerifyFlags): Promise<number> {
  const listed = await keysOfBase(checkout, flags.keysFrom);
  const verification = flags.rerun ? await rerun(checkout, rev, flags) : undefined;
  const checks = verification?.checks.map(({ command }) => command) ?? flags.check;
  let found = await freshness({ ...checkout, rev, keys: [...(flags.key ?? []), ...listed], checks });
  const failed = verification !== undefined && !isProven(verification.verdict);
  // What was measured just now outweighs an earlier pass.
  if (failed && found.status === "fresh") found = { status: "missing", tree: found.tree, changed_files: [] };
  if (failed) found.reason = verification.reason;
  await noteCommit(checkout, found);

  if (flags.json) printJson({ ...found, verification });
  else if (failed) printFailure(verification);
  else printFreshness(found);
  return found.status === "fresh" ? EXIT.ok : EXIT.unproven;
}

function rerun(checkout: Checkout, rev: string | undefined, flags: VerifyFlags): Promise<Verification> {
  return withChecks(checkout, flags, async (project) => {
    if (rev !== undefined) await requireCheckedOut(checkout, rev, project.ignore ?? []);
    const { verification, envelope } = await verify({
      ...project,
      skipStartingTree: true,
      reuse: "none",
      onCheck: ({ command }, _, result) => !result && inform(`Running ${command}`, "dim"),
    });
    if (!envelope) return verification;
    // A damaged note would hide the new attestation, so it is replaced before the status is read.
    const head = checkout.trees.inGit && (await commitOf(checkout.git, "HEAD"));
    const committed = head && (await checkout.trees.resolve(head));
    if (committed && (await without(checkout.trees, committed, verification.ignore ?? [])) === verification.tree) {
      await share(checkout, head, envelope);
    }
    return verification;
  });
}

/** Checks run on the files as they are, which must then be those of the revision. */
async function requireCheckedOut({ trees, git }: Checkout, rev: string, ignore: readonly string[]): Promise<void> {
  const now = await without(trees, await trees.snapshot(), ignore);
  const wanted = trees.inGit && (await commitOf(git, rev)) && (await trees.resolve(rev));
  if (!wanted) throw new UsageError(`There is no commit ${rev} in ${trees.root}.`);
  const files = (await trees.changes(await without(trees, wanted, ignore), now)).map(({ path }) => path);
  if (files.length === 0) return;
  throw new UsageError(
    `--rerun checks the working tree, which differs from ${rev} in ${listOf(files)}. Check out ${rev}, or leave it out.`,
  );
}

/** Work is attested before it is committed. The first `gaffer verify` after the commit attaches the note. */
async function noteCommit(checkout: Checkout, { commit, attestation }: Freshness): Promise<void> {
  if (commit && attestation && !attestation.noted) await share(checkout, commit, attestation.envelope);
}

async function share({ git, state }: Checkout, commit: string, envelope: string): Promise<void> {
  if ((await noteOn(git, commit)).join("\n") === envelope) return;
  await attachNote(git, commit, envelope, state).then(
    () => inform(`Noted on ${commit.slice(0, 10)}. Share it with "git push origin ${NOTES_REF}".`, "dim"),
    (error) => warn(`The attestation could not be noted on ${commit.slice(0, 10)}: ${error.message}`),
  );
}

function printFailure(verification: Verification): void {
  for (const { output } of verification.checks) if (output) print(`${output}\n`);
  printVerdict(verification);
}

function printFreshness(found: Freshness): void {
  const [headline, ...details] = describeFreshness(found).split("\n");
  print(headline, found.status === "fresh" ? "green" : found.status === "invalid" ? "red" : "yellow");
  for (const line of details) print(line);
}
