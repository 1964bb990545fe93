// Runs the repository's hooks on the work, by a real `git commit` in the sandbox. That commit is thrown away. What counts
// is whether the hooks accepted it, and what they made of the files and of the message.
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { clip, listOf, printable } from "../../core/util/text.ts";
import { removeTree } from "../../platform/files/files.ts";
import { realPath } from "../../platform/files/real-path.ts";
import { fields, gitIn, joined } from "../../platform/git/git.ts";
import { GIVE_SUBJECT } from "../workers/prompt.ts";
import { commitMessage, draftMessage } from "./commit-message.ts";
import { changeFiles, save, swapBack } from "./content.ts";
import { editsToBaseHooks, keptHooks } from "./hook-files.ts";
import { discard } from "./inventory.ts";
import { type Confined, confinedWithPrivateGit } from "./private-git.ts";
import type { Submission } from "./submission.ts";
import { type CommitHooks, type IssueWorkspace, updateRecord } from "./worktree.ts";

export interface HookOutcome {
  /** The snapshot after the hooks. */
  tree: string;
  /** Why they did not accept the commit, if they did not. */
  refusal?: string;
  /** The message as they left it, if they did. */
  message?: string;
}

const HOOKS_MS = 600_000;
const MAX_OUTPUT_CHARS = 3000;

/** Afterwards the content's newest snapshot has what the hooks rewrote. Without `mayRewrite`, that is a refusal. */
export async function runHooks(
  given: Submission,
  signal: AbortSignal,
  { mayRewrite = true } = {},
): Promise<HookOutcome> {
  const { content } = given;
  const before = await content.snapshot();
  const first = await runOnce(given, signal);
  if (first.tree === before) return first;
  // Some formatters refuse the commit that they have mended, and a person would then commit again.
  if (mayRewrite) return first.refusal ? runOnce(given, signal) : first;
  const paths = (await content.changes(before, first.tree)).map(({ path }) => path);
  return {
    tree: first.tree,
    refusal: `The checks and the repository's hooks both rewrite files, so no commit suits both: ${listOf(paths)}.`,
  };
}

async function runOnce(given: Submission, signal: AbortSignal): Promise<HookOutcome> {
  const { workspace, job, worktree, content } = given;
  const { hooks, base } = worktree;
  const work = await content.current();
  if (!hooks) return { tree: work };
  await save(workspace, worktree, content, commitMessage(job), "none");
  // Work that only takes over earlier commits makes no new one.
  if (worktree.parents.includes(worktree.head)) return { tree: work };
  workspace.context.onActivity(job.issue.id, "running the repository's hooks");
  const edits = await editsToBaseHooks(content, await content.changes(base, work), hooks, { base, work });
  const shown = await content.edit(work, edits);
  // Recorded first, so that the work's own files return even after a crash.
  updateRecord(workspace, worktree, { unsaved: true, swapped: { shown, work } });
  let outcome: Awaited<ReturnType<typeof commit>>;
  try {
    await changeFiles(workspace, content, work, shown);
    const swapped = edits.map(({ path }) => path);
    outcome = await withHooksInPlace(workspace, hooks, (folder) =>
      confinedWithPrivateGit(workspace, worktree, {}, (confined) =>
        commit(given, confined, { folder, swapped, signal }),
      ),
    );
  } finally {
    await swapBack(workspace, worktree, content);
  }
  // A new file that a hook did not stage, such as its log, is no part of the commit.
  const { staged, ...verdict } = outcome;
  const changes = await content.changes(work, await content.snapshot());
  const unstaged = changes.filter(({ path, before }) => !before && !staged.includes(path)).map(({ path }) => path);
  discard(workspace, unstaged);
  return { ...verdict, tree: unstaged.length > 0 ? await content.snapshot() : await content.current() };
}

/** Hooks find their helpers by their own path, so the copy lies as deep as their folder, and beside it. */
async function withHooksInPlace<Result>(
  workspace: IssueWorkspace,
  { folder }: CommitHooks,
  use: (place: () => string) => Promise<Result>,
): Promise<Result> {
  if (isAbsolute(folder)) return use(() => folder);
  const copy = folder === ".git/hooks" ? folder : join(dirname(folder), ".gaffer-hooks");
  const path = join(workspace.path, copy);
  function place(): string {
    if (realPath(dirname(path)) !== dirname(path))
      throw new Error(`The folder of the hooks, ${folder}, lies behind a link.`);
    removeTree(path);
    mkdirSync(dirname(path), { recursive: true });
    cpSync(keptHooks(workspace), path, { recursive: true, verbatimSymlinks: true });
    removeTree(join(path, ".gitignore"));
    writeFileSync(join(path, ".gitignore"), "*\n");
    return path;
  }
  return use(place).finally(() => discard(workspace, [copy]));
}

async function commit(
  { workspace, job, worktree, report }: Submission,
  { processes, hints }: Confined,
  { folder, swapped, signal }: { folder: () => string; swapped: string[]; signal: AbortSignal },
) {
  const { context, path } = workspace;
  const [parent = worktree.base, ...merged] = worktree.parents;
  const draft = context.redactor.redact(draftMessage(job, report.claim));
  const hooksPath = folder();
  if (merged.length > 0) writeFileSync(join(path, ".git/MERGE_HEAD"), `${merged.join("\n")}\n`);
  const git = gitIn(processes, path);
  const env = { ...(await context.repository.identity()), LC_ALL: context.env.LC_ALL, NO_COLOR: "1" };
  const options = { env, signal, timeoutMs: HOOKS_MS };
  const quietly = ["-c", "core.hooksPath=/dev/null"];
  await git.run([...quietly, "update-ref", "HEAD", parent], options);
  if (swapped.length > 0)
    await git.run([...quietly, "update-index", "--add", "--remove", "-z", "--stdin"], {
      ...options,
      input: joined(swapped),
    });
  const flags = ["--quiet", "--allow-empty", "--no-gpg-sign", "--cleanup=whitespace", "--file=-"];
  // With `-c`, the setting would reach every repository that a hook's tests make.
  if (resolve(path, await git.run(["rev-parse", "--git-path", "hooks"], options)) !== hooksPath)
    await git.run(["config", "--replace-all", "core.hooksPath", hooksPath], options);
  const ending = await git.attempt(["commit", ...flags], {
    ...options,
    input: draft,
  });
  signal.throwIfAborted();
  const staged = fields(
    (await git.attempt(["diff-index", "--cached", "-z", "--name-only", worktree.tree], options)).stdout,
  );
  if (ending.code === 0) {
    const raw = await git.run(["cat-file", "commit", "HEAD"], options);
    return { staged, message: context.redactor.redact(raw.slice(raw.indexOf("\n\n") + 2)) };
  }
  const output = clip(context.redactor.redact(printable(ending.stdout + ending.stderr)), MAX_OUTPUT_CHARS).trim();
  const refusal = [
    ending.stopped
      ? "The repository's git hooks ran for over 10 minutes."
      : "The repository's git hooks refused the commit.",
    output,
    ...hints,
    `The commit's subject was: ${draft.split("\n")[0]}`,
    `The worker's report is the body of the message. ${GIVE_SUBJECT}`,
  ];
  return { staged, refusal: refusal.filter(Boolean).join("\n") };
}
