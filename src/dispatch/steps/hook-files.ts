// Finds the git hooks that a commit would run, and the files that define them. The hooks are copied before any worker
// starts, to a folder that no worker can write.
import { cpSync, existsSync, mkdirSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { entriesOf, isFile, isFolder, isInside, readText, removeTree } from "../../platform/files/files.ts";
import { realPath } from "../../platform/files/real-path.ts";
import { layoutOf } from "../../platform/git/layout.ts";
import type { Change, TreeEdit, Trees } from "../../platform/git/trees/index.ts";
import { isExecutable } from "../../platform/program.ts";
import { expandHome } from "../../platform/state/state.ts";
import { userSetting } from "./repository.ts";
import type { CommitHooks, IssueWorkspace, Worktree } from "./worktree.ts";

const COMMIT_HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg"];
const USUAL_FOLDER = ".git/hooks";

/** The settings of the programs that manage hooks, or that hooks usually start. */
const HOOK_SETTINGS =
  /(^|\/)(\.husky\/.+|\.?githooks\/.+|\.lefthook(-local)?\/.+|\.?(husky|lefthook|simple-git-hooks|pre-commit-config|overcommit|gitlint|lint-?staged|nano-staged|commitlint)(rc|-local|\.config)?(\.\w+)?)$/;
/** The same in package.json. */
const HOOK_KEYS = ["husky", "simple-git-hooks", "pre-commit", "gitHooks", "lint-staged", "nano-staged", "commitlint"];
const SCRIPT = /\.(ba)?sh$/;
const MAX_HOOK_BYTES = 2 ** 20;

export const keptHooks = (workspace: IssueWorkspace): string => join(workspace.folder, "hooks");

/** Where the user's clone looks for hooks, and that place as a path from the top if it lies among the project's files. */
async function usersFolder({ context }: IssueWorkspace) {
  const { root } = context.repository;
  const setting = await userSetting(context, "core.hooksPath", "path");
  const path = setting ? resolve(root, setting) : join(layoutOf(root)?.shared ?? root, "hooks");
  const isInProject = isInside(root, path) && !isInside(join(root, ".git"), path);
  return { path, isSet: setting !== undefined, inProject: isInProject ? relative(root, path) || "." : undefined };
}

/** The hooks that the user's clone has for a commit, if it has any. */
export async function usersHooks(workspace: IssueWorkspace): Promise<CommitHooks | undefined> {
  const { path, inProject } = await usersFolder(workspace);
  const places = inProject ? [join(workspace.path, inProject), path] : [path];
  const found = places.find(holdsCommitHook);
  // Earlier work may have deleted a folder that only the base has.
  if (!found && !inProject) return undefined;
  return { folder: inProject ?? USUAL_FOLDER, words: wordsIn(found ?? path, workspace.context.repository.root) };
}

/** Gives the private git folder the user's hooks. A hook that links to a file of the project links to the worktree's. */
export async function copyUsersHooks(workspace: IssueWorkspace): Promise<void> {
  const { git, root } = workspace.context.repository;
  const { path, isSet, inProject } = await usersFolder(workspace);
  const config = join(workspace.path, ".git/config");
  if (isSet) await git.run(["config", "--file", config, "--replace-all", "core.hooksPath", inProject ?? USUAL_FOLDER]);
  if (inProject || !isFolder(path)) return;
  for (const name of readdirSync(path).filter((one) => !one.endsWith(".sample") && existsSync(join(path, one)))) {
    const real = realPath(join(path, name));
    const twin = join(workspace.path, relative(root, real));
    const copy = join(workspace.path, USUAL_FOLDER, name);
    if (isInside(root, real) && !isInside(join(root, ".git"), real) && existsSync(twin)) symlinkSync(twin, copy);
    else cpSync(real, copy, { recursive: true, dereference: true });
  }
}

/** Call it while the private git folder is there, after the set-up. */
export async function keepHooks(workspace: IssueWorkspace, worktree: Worktree): Promise<void> {
  const { path: top, context } = workspace;
  const { git, root } = context.repository;
  const { stdout } = await git.attempt(["config", "--file", join(top, ".git/config"), "core.hooksPath"]);
  const path = resolve(top, expandHome(stdout.trim() || USUAL_FOLDER, context.env));
  const folder = isInside(top, path) ? relative(top, path) || "." : path;
  const users = await usersFolder(workspace);
  // A folder that git ignores, as husky's, may be only in the user's checkout.
  const source =
    !holdsCommitHook(path) && users.inProject === folder && !existsSync(path) ? users.path : realPath(path);
  removeTree(keptHooks(workspace));
  if (!holdsCommitHook(source)) return;
  // A link that a script made is never followed out of the worktree, to what the sandbox hides.
  const isOwn = isInside(top, source) || source === users.path;
  if (isOwn) copyHooks(source, keptHooks(workspace), folder === ".");
  worktree.hooks = {
    folder: isOwn ? folder : source,
    words: isOwn ? wordsIn(source, source === users.path ? root : top) : [],
  };
}

function copyHooks(from: string, to: string, onlyHooks: boolean): void {
  mkdirSync(to);
  // Git would run these too. A hook for after the commit may push or deploy, which is for the user to do.
  const isOtherHook = (name: string) => /^(post-[a-z-]+|reference-transaction|pre-auto-gc)$/.test(name);
  const names = readdirSync(from).filter((name) => (onlyHooks ? COMMIT_HOOKS.includes(name) : !isOtherHook(name)));
  for (const name of names) cpSync(join(from, name), join(to, name), { recursive: true, verbatimSymlinks: true });
}

const holdsCommitHook = (folder: string) =>
  isFolder(folder) && COMMIT_HOOKS.some((name) => isFile(join(folder, name)) && isExecutable(join(folder, name)));

/** The words of the hooks, of the shell scripts that they name, and of the hook managers' settings. */
function wordsIn(folder: string, top: string): string[] {
  const read = (path: string) =>
    orUndefined(() =>
      (isInside(top, realPath(path)) || dirname(realPath(path)) === realPath(folder)) && statSync(path).isFile()
        ? readText(path, MAX_HOOK_BYTES)
        : "",
    ) ?? "";
  const wordsOf = (text: string) => text.match(/[\p{L}\p{N}_./:@-]+/gu) ?? [];
  const hooks = COMMIT_HOOKS.flatMap((name) => [join(folder, name), join(top, ".husky", name)]);
  const linked = hooks.filter(isFile).map((path) => relative(top, realPath(path)));
  const settings = entriesOf(top).flatMap(({ name }) => (HOOK_SETTINGS.test(name) ? join(top, name) : []));
  const manifest = parsed(read(join(top, "package.json")));
  const texts = [...[...hooks, ...settings].map(read), JSON.stringify(HOOK_KEYS.map((key) => manifest?.[key]))];
  const words = new Set([...linked, ...texts.flatMap(wordsOf)]);
  // The loop also visits the words that are added on the way.
  for (const word of words) {
    if (SCRIPT.test(word)) for (const inner of wordsOf(read(join(top, word)))) words.add(inner);
  }
  return [...words];
}

/** Hooks name the files that they examine too, so a named file counts only if it is a script or a program. */
function definesHooks(path: string, isProgram: boolean, hooks: CommitHooks | undefined): boolean {
  if (HOOK_SETTINGS.test(path)) return true;
  if (!hooks) return false;
  if (hooks.folder !== "." && !isAbsolute(hooks.folder) && path.startsWith(`${hooks.folder}/`)) return true;
  return (isProgram || SCRIPT.test(path)) && hooks.words.some((word) => word === path || word.endsWith(`/${path}`));
}

/** Whether a set-up could give other hooks with these changes to the base than without them. */
export async function couldChangeHooks(
  { git }: IssueWorkspace,
  base: string,
  paths: readonly string[],
  hooks: CommitHooks | undefined,
): Promise<boolean> {
  if (paths.some((path) => definesHooks(path, true, hooks) || /hook/i.test(path))) return true;
  const manifests = paths.filter((path) => basename(path) === "package.json").map((path) => `:(literal)${path}`);
  if (manifests.length === 0) return false;
  return (await git.attempt(["grep", "-q", "-i", "-E", "husky|hook|pre-commit", base, "--", ...manifests])).code === 0;
}

/** The edits that undo, in the work, its changes to what the hooks do. */
export async function editsToBaseHooks(
  trees: Trees,
  changes: readonly Change[],
  hooks: CommitHooks,
  sides: { base: string; work: string },
) {
  const edits: TreeEdit[] = [];
  for (const { path, before, after } of changes) {
    if (definesHooks(path, before?.mode === "100755", hooks)) edits.push(before ?? { path });
    if (basename(path) !== "package.json" || !before || !after) continue;
    const text = withBaseHookKeys(
      (await trees.read(sides.base, path)) ?? "",
      (await trees.read(sides.work, path)) ?? "",
      hooks,
    );
    if (text) edits.push({ ...after, id: await trees.store(text) });
  }
  return edits;
}

type Manifest = Record<string, unknown> & { scripts?: Record<string, unknown> };

const parsed = (text: string): Manifest | undefined => orUndefined(() => JSON.parse(text.replace(/^\ufeff/, "")));

/** The work's package.json with the base's hook settings, and the scripts that hooks name. Undefined if those are the same. */
function withBaseHookKeys(baseText: string, workText: string, { words }: CommitHooks): string | undefined {
  const [base, work] = [parsed(baseText), parsed(workText)];
  if (!base || !work) return undefined;
  const named = Object.entries(base.scripts ?? {}).filter(([name]) => words.includes(name));
  const restored = {
    ...work,
    ...Object.fromEntries(HOOK_KEYS.map((key) => [key, base[key]])),
    ...(named.length > 0 && { scripts: { ...work.scripts, ...Object.fromEntries(named) } }),
  };
  if (JSON.stringify(restored) === JSON.stringify(work)) return undefined;
  return `${JSON.stringify(restored, null, /^[ \t]+/m.exec(workText)?.[0] ?? 2)}\n`;
}
