// A test that a person pushed to the branch is not on the base, so a comparison with the base cannot protect it.
import type { Verification } from "../../core/verification.ts";
import { fields, type Git } from "../../platform/git/git.ts";
import type { TreeFile } from "../../platform/git/trees/index.ts";
import { decide, isProven, needsComparison, type VerifyRequest } from "../../verification/index.ts";
import { ISSUE_TRAILER } from "./commit-message.ts";
import type { Worktree } from "./worktree.ts";

/** Compares passing work once more, with the files as people last left them. An objection replaces the verdict. */
export async function holdToPeoplesTests(
  verification: Verification,
  request: VerifyRequest,
  git: Git,
  { base, pushed }: Worktree,
): Promise<Verification> {
  if (!pushed || !isProven(verification.verdict)) return verification;
  const files = await peoplesFiles(git, base, pushed);
  if (files.length === 0) return verification;
  const tree = await request.trees.snapshot();
  const theirs = await request.trees.edit(tree, files);
  const comparison = { ...request, base: theirs, untestedSeconds: 0 };
  if (theirs === tree || !(await needsComparison(comparison, tree))) return verification;
  const { verdict, reason, changed_tests, changed_assertions, not_run, suspicions } = await decide(comparison);
  if (isProven(verdict)) return verification;
  const why = `Compared with what people pushed to the branch: ${reason}`;
  return { ...verification, verdict, reason: why, changed_tests, changed_assertions, not_run, suspicions };
}

/** Each file that commits other than Gaffer's wrote on the branch, as the newest of them left it. */
async function peoplesFiles(git: Git, base: string, pushed: string): Promise<TreeFile[]> {
  const which = ["--no-merges", "--topo-order", "--invert-grep", `--grep=^${ISSUE_TRAILER}: `];
  const commits = await git.run(["rev-list", ...which, pushed, "--not", base]);
  if (!commits) return [];
  const shown = ["--stdin", "-r", "-z", "--no-commit-id", "--no-renames"];
  const entries = fields(await git.run(["diff-tree", ...shown], { input: `${commits}\n` }));
  const newest = new Map<string, TreeFile | undefined>();
  for (let at = 0; at < entries.length; at += 2) {
    const [, mode = "", , id = "", status] = entries[at]?.split(" ") ?? [];
    const path = entries[at + 1] ?? "";
    if (!newest.has(path)) newest.set(path, status === "D" ? undefined : { path, mode, id });
  }
  return [...newest.values()].filter((file) => file !== undefined);
}
