// Many installs also set up git hooks, through `git config` or a file in .git/hooks, and fail if they cannot.
// So in unattended work each command gets a stand-in for the shared git folder, and what it changes there is dropped.
import { constants, cpSync, mkdirSync, mkdtempSync, readdirSync, readlinkSync, symlinkSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { isFile, isFolder, isInside } from "../../files/files.ts";
import { realPath } from "../../files/real-path.ts";
import { foldersIn, type GitLayout } from "../../git/layout.ts";
import { type AccessRule, rulesOf } from "../policy/access-rules.ts";

const FILES = ["HEAD", "config", "packed-refs", "shallow"];
const COPYING = {
  recursive: true,
  verbatimSymlinks: true,
  mode: constants.COPYFILE_FICLONE,
  filter: (path: string) => !path.endsWith(".sample"),
};

/** For a linked worktree. The stand-in goes when the worktree does, since a command may leave a server running. */
export function withGitFolderStandIn(
  { shared, standIns }: GitLayout,
  rules: readonly AccessRule[],
): readonly AccessRule[] {
  const ruleAt = (path: string) => rules.findLast((rule) => rule.path === path);
  if (ruleAt(shared)?.access !== "read") return rules;
  const standIn = mkdtempSync(join(standIns, "git-"));
  const copied: string[] = [];
  for (const name of FILES) {
    const path = join(shared, name);
    if (!isFile(path)) continue;
    const rule = ruleAt(realPath(path));
    if (rule?.access === "none") continue;
    cpSync(rule?.standIn ?? realPath(path), join(standIn, name), COPYING);
    copied.push(path);
  }
  const hooks = join(shared, "hooks");
  const guardsAHook = rules.some(({ path }) => path !== hooks && isInside(hooks, path));
  if (!guardsAHook && ruleAt(hooks)?.access !== "none") {
    if (isFolder(hooks)) cpSync(realPath(hooks), join(standIn, "hooks"), COPYING);
    else mkdirSync(join(standIn, "hooks"));
    copied.push(hooks);
  }
  // Git LFS stores each file that git looks at. It gets an empty store, and borrows from one beside the borrowed objects.
  const lfs = join(shared, "lfs");
  const borrowed: AccessRule[] = [];
  const isLfsOpen = !rules.some(({ path }) => isInside(lfs, path));
  if (isLfsOpen && isFolder(join(lfs, "objects"))) {
    mkdirSync(join(standIns, "lfs/objects"), { recursive: true });
    borrowed.push({ path: join(standIns, "lfs/objects"), access: "read", standIn: join(lfs, "objects") });
  }
  if (isLfsOpen) copied.push(lfs);
  for (const entry of readdirSync(shared, { withFileTypes: true })) {
    const path = join(shared, entry.name);
    if (entry.isSymbolicLink() && !copied.includes(path)) symlinkSync(readlinkSync(path), join(standIn, entry.name));
  }

  // Every other folder is mounted read-only. So is any entry with a rule below it, or it would count as writable.
  const towardsRules = rules
    .filter(({ path }) => path !== shared && isInside(shared, path))
    .map(({ path }) => join(shared, relative(shared, path).split(sep)[0] ?? ""));
  const real = [...foldersIn(shared), ...towardsRules].filter((path) => !copied.includes(path) && !ruleAt(path));
  return [
    ...rules.filter(({ path }) => !copied.includes(path)),
    ...rulesOf("read", real),
    { path: shared, access: "write", standIn },
    ...borrowed,
  ];
}
