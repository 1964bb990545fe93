// A child's own worktree: a copy of the checkout as it is now, whose change is applied back when the child is done.

import { existsSync, mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, relative, resolve } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { emitWarning } from "../../core/extension.ts";
import { newId } from "../../core/log/log.ts";
import type { PermissionDecision } from "../../core/tools/call.ts";
import { createMutex } from "../../core/util/mutex.ts";
import { listOf } from "../../core/util/text.ts";
import { openCopy } from "../../platform/checkpoints/copy.ts";
import { versionOf } from "../../platform/checkpoints/file-state.ts";
import { readableName } from "../../platform/files/file-names.ts";
import { isInside, isInsideAny, removeTree } from "../../platform/files/files.ts";
import { CHILD_WORKTREES, markPackagesCopied, untouchedPackages } from "../../platform/git/child-worktree.ts";
import { gitIn } from "../../platform/git/git.ts";
import type { Trees } from "../../platform/git/trees/index.ts";
import { addWorktree, copyIgnoredIncludes, deleteWorktreeIfSafe, mainCheckout } from "../../platform/git/worktree.ts";
import { logMerge, packagesFor } from "../../verification/index.ts";
import { rulingOnWrite } from "./parent-calls.ts";
import type { ChangedFile } from "./report.ts";
import { type SharedCheckout, type TurnActivity, writesOf } from "./shared-checkout.ts";
import { type UnappliedWork, unappliedTopic } from "./topics.ts";
import type { CallFacts, ChildSpec, SubagentContext } from "./types.ts";

export type ChildWorktree = Awaited<ReturnType<typeof createChildWorktree>>;

const MAX_NAMED = 8;

/** Throws if there can be no worktree. It never falls back to the shared checkout. */
export async function createChildWorktree(context: SubagentContext, { id }: ChildSpec, checkout: SharedCheckout) {
  const { host, services } = context;
  const main = await checkout.trees();
  const { path, remove, isCurrent, packages } = await makeWorktree(context, main, `${id}-${newId().slice(0, 8)}`);
  const warnOfPackages = (error: unknown) => void emitWarning(host, `${id} lacks packages. ${messageOf(error)}`);
  const packageFolders = packages?.folders.map((folder) => join(path, folder)) ?? [];
  const copy = openCopy(main.root, path, context, packageFolders);
  try {
    if (!isCurrent) await copy.update();
    await copy.markBase();
  } catch (error) {
    copy.close();
    await remove();
    throw error;
  }
  const cwd = join(path, relative(main.root, host.identity.cwd));
  mkdirSync(cwd, { recursive: true });
  const namesOf = (names: readonly string[]) => listOf(names.map(readableName), MAX_NAMED);
  const stopCopying = new AbortController();
  let copied: Promise<unknown> | undefined;
  /** The director can ask for the diff at any time, also while the change is being applied. */
  const inOrder = createMutex();
  let isFresh = true;
  let ranGit = false;
  let isClosed = false;
  let released: Promise<void> | undefined;

  /** A command can write any file in the copy, so the rules for edits are applied when the change comes back. */
  const isForbidden = async (file: string) => (await rulingOnWrite(host, join(main.root, file))) === "deny";

  /** The mark lets the clean-up remove the copy if the session is killed. */
  async function copyPackages(signal: AbortSignal): Promise<void> {
    const lacking = packages?.folders.filter((folder) => !existsSync(join(path, folder))) ?? [];
    await packages?.copy(signal);
    if (lacking.length > 0) await markPackagesCopied(path, lacking);
  }

  /** The packages are copied for the first call that may use them. An edit may, through a hook that formats the file. */
  async function providePackages({ name, effect, subject }: CallFacts): Promise<void> {
    const readsProject =
      effect === "read" && subject && "path" in subject && !isInsideAny(packageFolders, subject.path);
    if (isClosed || (readsProject && name !== "lsp")) return;
    const { signal } = stopCopying;
    copied ??= copyPackages(signal).catch((error) => signal.aborted || warnOfPackages(error));
    await copied;
  }

  async function unapplied(): Promise<UnappliedWork> {
    const found = await copy.changes();
    for (const change of found) await copy.keep(change);
    const changes = found.map(({ name, before, after }) => {
      return { path: join(main.root, name), before: versionOf(before), after: versionOf(after) };
    });
    return { id, worktree: path, changes };
  }

  /** Says what became of the change, or throws why none of it was applied. */
  async function apply(activity: TurnActivity): Promise<{ text: string; refused: boolean }> {
    const changes = await copy.changes();
    if (changes.length === 0) return { text: "nothing to apply", refused: false };
    const byGit = ranGit ? await copy.madeByGit(changes) : [];
    if (byGit.length > 0) throw new Error(`its git commands, and not its edits, changed ${namesOf(byGit)}`);
    for (const { name } of changes) if (await isForbidden(name)) throw new Error(`the rules forbid changing ${name}`);
    const files = changes.map(({ name }) => join(main.root, name));
    for (const file of files) activity.files.add(file);
    const { conflicts, failures } = await checkout.mergeLock(async () => {
      logMerge(host.log, files);
      const end = await services.checkpoints?.beginWrite({ paths: files, by: id });
      return copy.mergeBack(changes).finally(end);
    });
    if (conflicts.length > 0) throw new Error(`it conflicts with other changes to ${namesOf(conflicts)}`);
    if (failures.size === 0) return { text: "applied to the checkout", refused: false };
    const unwritten = namesOf([...failures].map(([file, why]) => `${relative(main.root, file)} (${why})`));
    return { text: `applied, but for these files, which are kept in ${path}: ${unwritten}`, refused: true };
  }

  async function reasonToKeep(): Promise<string | undefined> {
    if ((await copy.changes()).length > 0) return "its change was not applied";
    const { output } = await copy.ignoredLeftovers();
    return output.length > 0 ? `it holds files that git ignores: ${namesOf(output)}` : undefined;
  }

  async function release(killed: boolean) {
    isClosed = true;
    stopCopying.abort();
    await copied;
    const why = killed ? `${id} was killed` : ((await reasonToKeep()) ?? (await remove()));
    if (why) host.log.append(unappliedTopic.note(await unapplied()));
    copy.close();
    if (!why) return;
    // A kept worktree may stay for good, and its packages are most of its size.
    for (const folder of await untouchedPackages(path)) await rm(folder, { recursive: true, force: true });
    emitWarning(host, `The worktree ${path} is kept, as ${why}.`);
  }

  return {
    cwd,
    moved: { from: main.root, to: path, packages },
    unapplied: () => inOrder(async () => (isClosed ? undefined : unapplied())),
    /** Before a later turn, copies in what has changed in the checkout, unless the copy holds unapplied work. */
    catchUp: () =>
      inOrder(async () => {
        if (!isFresh && (await copy.changes()).length === 0) {
          await copy.update();
          await copy.markBase();
        }
        isFresh = false;
      }),
    /** A file that a call writes by name is part of the change, even if git ignores it. */
    noteWrite(call: CallFacts): Promise<void> {
      ranGit ||= call.subject !== undefined && "command" in call.subject && /\b(git|gh)\b/.test(call.subject.command);
      return copy.include(writesOf(call).files);
    },
    /** Refuses writes to the original checkout, and applies the parent's path rules to the same file in the copy. */
    async judge(call: CallFacts): Promise<PermissionDecision | undefined> {
      await providePackages(call);
      const { name, input, effect, subject } = call;
      const field = ["file_path", "notebook_path"].find((name) => name in input);
      if (!subject || !("path" in subject) || !field) return undefined;
      if (!isInside(path, subject.path)) {
        if (effect === "read" || !isInside(main.root, subject.path)) return undefined;
        return { decision: "deny", reason: `You work in a copy of that checkout. Change the same file under ${path}.` };
      }
      const decision = await host.judge(name, { ...input, [field]: join(main.root, relative(path, subject.path)) });
      return decision.decision === "deny" || decision.decision === "ask" ? decision : undefined;
    },
    async changes(): Promise<ChangedFile[]> {
      const files: ChangedFile[] = [];
      for (const change of await copy.changes()) {
        const status = !change.before ? "added" : change.after ? "modified" : "deleted";
        const { added, removed } = await copy.patchOf(change);
        files.push({ path: readableName(relative(cwd, join(path, change.name))), status, added, removed });
      }
      return files;
    },
    /** Applies the change if the agent finished, and says what became of it. */
    async settle(isDone: boolean, activity: TurnActivity): Promise<{ text: string; refused: boolean }> {
      try {
        if (!isDone) throw new Error("the agent did not finish");
        const { text, refused } = await inOrder(() => apply(activity));
        const { output, generated } = await copy.ignoredLeftovers();
        const sentences = [
          text,
          output.length > 0 && `Not applied, as git ignores them: ${namesOf(output)}. They are kept in ${path}`,
          generated.length > 0 && `Dependencies and caches go with the worktree: ${namesOf(generated)}`,
        ];
        return { text: sentences.filter(Boolean).join(". "), refused };
      } catch (error) {
        return { text: `not applied, as ${messageOf(error)}. The work is kept in ${path}`, refused: true };
      }
    },
    release: (killed: boolean) =>
      (released ??= inOrder(() => release(killed)).catch((error) => {
        emitWarning(host, `The worktree ${path} is kept: ${messageOf(error)}`);
      })),
  };
}

/**
 * Makes the folder with git, unless a WorktreeCreate hook prints a path. Such a folder is used as it is (`isCurrent`),
 * and only a WorktreeRemove hook removes it. `remove` returns the reason if the folder was kept.
 */
async function makeWorktree({ host, services, processes, state }: SubagentContext, main: Trees, name: string) {
  const refusalToRemove = async (path: string) =>
    (await services.fireHook("WorktreeRemove", { worktree_path: path })).block;
  const { block, output } = await services.fireHook("WorktreeCreate", { name });
  if (block) throw new Error(`No worktree was made. ${block}`);
  const printed = output.at(-1)?.trim().split("\n").at(-1);
  if (printed) {
    const path = realpathSync(resolve(host.identity.cwd, printed));
    if (isInside(path, main.root)) throw new Error(`A WorktreeCreate hook printed ${path}, which is no separate copy.`);
    return { path, remove: () => refusalToRemove(path), isCurrent: true };
  }

  const head = main.inGit ? await main.resolve("HEAD") : undefined;
  if (!head) throw new Error(`A worktree needs a git repository with a commit, and ${main.root} is none.`);
  const git = gitIn(processes, main.root);
  const spareFolder = () => mkdtempSync(join(processes.env.TMPDIR || tmpdir(), "gaffer-worktree-"));
  // State that is not durable goes when the session closes, and a kept worktree must stay.
  const folder = state.durable ? state.dir("session", CHILD_WORKTREES) : spareFolder();
  const repository = mainCheckout(git, state.path("user"));
  const path = await addWorktree(repository, join(folder, name), "HEAD");
  const packages = await packagesFor(main, path);
  await copyIgnoredIncludes(git, path, packages.folders);
  if (existsSync(join(path, ".gitmodules"))) {
    const text = `The submodules in ${path} are empty. "git submodule update --init" there fills them.`;
    emitWarning(host, text);
  }
  async function remove() {
    const why =
      (await refusalToRemove(path)) ?? (await deleteWorktreeIfSafe(repository, path, { filesAreSaved: true }));
    if (!why && !state.durable) removeTree(folder);
    return why;
  }
  return { path, remove, isCurrent: false, packages };
}
