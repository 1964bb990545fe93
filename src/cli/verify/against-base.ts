// `gaffer verify --base`: the whole gate on the checkout, whoever did the work. It needs no model.
import { existsSync, mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, posix, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parse } from "jsonc-parser";
import { UsageError } from "../../core/errors.ts";
import { listOf } from "../../core/util/text.ts";
import type { Verification } from "../../core/verification.ts";
import { removeTree } from "../../platform/files/files.ts";
import { commitOf } from "../../platform/git/git.ts";
import { DEFAULT_UNTESTED_SECONDS, decide, detectCheck, isProven, record } from "../../verification/index.ts";
import { EXIT } from "../exit-code.ts";
import { inform, printJson } from "../output.ts";
import { printVerdict } from "../verdict.ts";
import { type Checkout, type VerifyFlags, withChecks } from "./checkout.ts";

const PROJECT_SETTINGS = /(^|\/)\.(gaffer|claude)\/settings(\.local)?\.json$/;

export async function verifyAgainstBase(checkout: Checkout, rev: string, flags: VerifyFlags): Promise<number> {
  const { trees } = checkout;
  const base = await branchPoint(checkout, rev);
  const tree = await trees.snapshot();
  const changed = (await trees.changes(base, tree)).map(({ path }) => path);
  const detected = await checkOfBase(checkout, base, tree, changed);
  const ownRules = await changedRules(checkout, base, tree, changed);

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
        if (!result) inform(purpose === "work" ? `Running ${command}` : `Running ${command} (${purpose})`, "dim");
      },
    });
    return record(withOwnRules(measured, ownRules, flags), project);
  });

  if (flags.json) printJson({ base, verification });
  else printVerdict(verification);
  return isProven(verification.verdict) ? EXIT.ok : EXIT.unproven;
}

/** What a branch has gained since the work left it is not part of the work, so this is the tree of the merge base. */
async function branchPoint({ trees, git }: Checkout, rev: string): Promise<string> {
  if (!trees.inGit)
    throw new UsageError(`--base compares with a commit, and ${trees.root} is not in a git repository.`);
  const commit = await commitOf(git, rev);
  if (!commit)
    throw new UsageError(`There is no commit ${rev} in ${trees.root}. If it is on a remote, fetch it first.`);
  const { stdout } = await git.attempt(["merge-base", commit, "HEAD"]);
  const tree = stdout.trim() && (await trees.resolve(stdout.trim()));
  if (tree) return tree;
  throw new UsageError(
    `${rev} and HEAD have no commit in common here. In a shallow clone, run "git fetch --unshallow".`,
  );
}

/** The base's test command, if the change would make Gaffer detect another. Work must not choose its own check. */
async function checkOfBase({ trees, cwd, processes }: Checkout, base: string, tree: string, changed: string[]) {
  const folder = relative(trees.root, cwd) || ".";
  if (!changed.some((path) => posix.dirname(path) === folder)) return undefined;
  // What a sparse checkout leaves out stays out, since a partial clone would have to fetch it.
  const isAtHand = ({ path }: { path: string }) => changed.includes(path) || existsSync(join(trees.root, path));
  async function detectIn(version: string) {
    const copy = mkdtempSync(join(processes.env.TMPDIR || tmpdir(), "gaffer-base-"));
    try {
      await trees.checkout(version, (await trees.files(version)).filter(isAtHand), copy);
      mkdirSync(join(copy, ".git"));
      return detectCheck(join(copy, folder));
    } finally {
      removeTree(copy);
    }
  }
  const before = await detectIn(base);
  return before === (await detectIn(tree)) ? undefined : before;
}

/** The settings files in which the change alters what is checked, or with which variables. */
async function changedRules({ trees }: Checkout, base: string, tree: string, changed: string[]): Promise<string[]> {
  async function rulesIn(at: string, path: string) {
    const settings = parse((await trees.read(at, path)) ?? "");
    return [settings?.verify, settings?.env];
  }
  const files: string[] = [];
  for (const path of changed.filter((one) => PROJECT_SETTINGS.test(one))) {
    if (!isDeepStrictEqual(await rulesIn(base, path), await rulesIn(tree, path))) files.push(path);
  }
  return files;
}

/** The checks ran under the new settings, so those settings cannot be what accepts them. */
function withOwnRules(measured: Verification, files: string[], flags: VerifyFlags): Verification {
  if (files.length === 0 || !isProven(measured.verdict)) return measured;
  const changed_tests = [...(measured.changed_tests ?? []), ...files];
  if (flags.accept || flags.allowTestChanges) return { ...measured, changed_tests };
  const reason = `A person should look at the change to ${listOf(files)}. It alters the settings that the checks ran under.`;
  return { ...measured, verdict: "tests_changed", changed_tests, reason };
}
