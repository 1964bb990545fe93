// `gaffer verify --base`: the whole gate on the checkout, whoever did the work. It needs no model.
import { UsageError } from "../../core/errors.ts";
import { commitOf } from "../../platform/git/git.ts";
import { DEFAULT_UNTESTED_SECONDS, decide, forgetUnaccepted, isProven, record } from "../../verification/index.ts";
import { EXIT } from "../exit-code.ts";
import { inform, printJson, printVerdict } from "../output.ts";
import { changedRules, checkOfBase, withOwnRules } from "./base-rules.ts";
import { type Checkout, type VerifyFlags, withChecks } from "./checkout.ts";

export async function verifyAgainstBase(checkout: Checkout, rev: string, flags: VerifyFlags): Promise<number> {
  const { trees } = checkout;
  const base = await branchPoint(checkout, rev);
  const tree = await trees.snapshot();
  const detected = await checkOfBase(checkout, base, tree);
  const ownRules = await changedRules(checkout, base, tree);

  let lastLine = "";
  const { verification } = await withChecks({ ...checkout, detected }, flags, async (project) => {
    const measured = await decide({
      ...project,
      base,
      since: Date.now(),
      reuse: flags.rerun ? "none" : "passes",
      allowTestChanges: flags.accept || flags.allowTestChanges || project.allowTestChanges,
      allowSuspect: flags.accept,
      untestedSeconds: project.untestedSeconds ?? DEFAULT_UNTESTED_SECONDS,
      onCheck({ command }, purpose, result) {
        // One comparison takes several runs, and is announced once.
        const line = purpose === "work" ? `Running ${command}` : `Running ${command} (${purpose})`;
        if (result || line === lastLine) return;
        inform(line, "dim");
        lastLine = line;
      },
    });
    return record(withOwnRules(measured, ownRules, flags), project);
  });

  if (flags.accept && isProven(verification.verdict)) await forgetUnaccepted(checkout, verification.tree);
  if (flags.json) printJson({ base, verification });
  else printVerdict(verification);
  return isProven(verification.verdict) ? EXIT.ok : EXIT.unproven;
}

/** What a branch has gained since the work left it is not part of the work, so this is the tree of the merge base. */
async function branchPoint({ trees, git }: Checkout, rev: string): Promise<string> {
  if (!trees.inGit)
    throw new UsageError(`--base compares with a commit, and ${trees.root} is not in a git repository.`);
  const commit = await commitOf(git, rev);
  if (!commit) throw new UsageError(`There is no commit ${rev} in ${trees.root}. ${await howToFind(git, rev)}`);
  const { stdout } = await git.attempt(["merge-base", commit, "HEAD"]);
  const tree = stdout.trim() && (await trees.resolve(stdout.trim()));
  if (tree) return tree;
  throw new UsageError(
    `${rev} and HEAD have no commit in common here. In a shallow clone, run "git fetch --unshallow".`,
  );
}

/** A clone in CI mostly has one commit, and no local branch for the base. */
async function howToFind(git: Checkout["git"], rev: string): Promise<string> {
  if (await commitOf(git, `origin/${rev}`)) return `Did you mean "origin/${rev}"?`;
  const { stdout } = await git.attempt(["rev-parse", "--is-shallow-repository"]);
  const history = stdout.trim() === "true" ? ' This clone is shallow: "git fetch --unshallow" gets its history.' : "";
  return `If it is on a remote, fetch it first.${history}`;
}
