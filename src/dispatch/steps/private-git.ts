// While a set-up or a hook runs, the worktree looks like a plain clone: `.git` is a folder, which borrows the objects of
// the user's repository and has copies of its refs, settings and hooks. So a script can install hooks, stash and commit,
// and with or without a sandbox none of that reaches the user's repository.
import { appendFileSync, cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readText, removeTree } from "../../platform/files/files.ts";
import type { Processes } from "../../platform/process/spawn.ts";
import { withoutGitCredentials } from "../../platform/sandbox/credentials/git-config.ts";
import { copyUsersHooks } from "./hook-files.ts";
import { withSandbox } from "./processes.ts";
import { copyEncryptionKeys, copyIndex, type IssueWorkspace, resetGitFiles, type Worktree } from "./worktree.ts";

export interface Confined {
  processes: Processes;
  /** As commands fail, it gathers the settings that would give them what they lacked. */
  hints: readonly string[];
}

/** `crypt` holds transcrypt's scripts. */
const COPIED = ["info/attributes", "info/exclude", "shallow", "crypt"];
/** These describe the user's own git folder. */
const OWN_SETTING = /^[ \t]*(worktree|bare|refstorage|worktreeconfig|sparsecheckout)[ \t]*=.*\n?/gim;

/** Until `use` ends, the dispatcher's own git must not run in the worktree: it would obey what a script wrote. */
export async function withPrivateGit<Result>(
  workspace: IssueWorkspace,
  worktree: Worktree,
  use: () => Promise<Result>,
): Promise<Result> {
  try {
    await createGitFolder(workspace, worktree);
    return await use();
  } finally {
    resetGitFiles(workspace, worktree);
  }
}

/** Opens the sandbox first, so that its limits follow from the real repository. */
export function confinedWithPrivateGit<Result>(
  workspace: IssueWorkspace,
  worktree: Worktree,
  { registries }: { registries?: boolean },
  use: (confined: Confined) => Promise<Result>,
): Promise<Result> {
  resetGitFiles(workspace, worktree);
  const inSandbox = async (processes: Processes, hints: readonly string[]) => {
    await createGitFolder(workspace, worktree);
    return use({ processes, hints });
  };
  // The real link returns only when every process has ended.
  return withSandbox(workspace, inSandbox, { registries, privateGit: true }).finally(() =>
    resetGitFiles(workspace, worktree),
  );
}

async function createGitFolder(workspace: IssueWorkspace, { commonDir, branch, head }: Worktree): Promise<void> {
  const { git } = workspace.context.repository;
  const folder = join(workspace.path, ".git");
  const refs = await git.run([
    "for-each-ref",
    "--format=%(objectname) %(refname)",
    "refs/heads",
    "refs/tags",
    "refs/remotes",
  ]);
  removeTree(folder);
  for (const name of ["objects/info", "refs/heads", "info", "hooks"])
    mkdirSync(join(folder, name), { recursive: true });
  for (const name of COPIED.filter((one) => existsSync(join(commonDir, one))))
    cpSync(join(commonDir, name), join(folder, name), { recursive: true, dereference: true });
  const settings = withoutGitCredentials(readText(join(commonDir, "config")) ?? "").replace(OWN_SETTING, "");
  const others = refs.split("\n").filter((line) => line && !line.endsWith(` refs/heads/${branch}`));
  const files = {
    HEAD: `ref: refs/heads/${branch}`,
    config: `${settings}\n[gc]\nauto = 0\n[maintenance]\nauto = false`,
    "packed-refs": [...others, `${head} refs/heads/${branch}`].join("\n"),
    "objects/info/alternates": join(commonDir, "objects"),
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), `${text}\n`);
  const excludes = join(workspace.folder, "excludes");
  if (existsSync(excludes)) appendFileSync(join(folder, "info/exclude"), `\n${readFileSync(excludes)}`);
  copyIndex(join(workspace.folder, "index"), join(folder, "index"));
  copyEncryptionKeys(workspace, folder);
  await copyUsersHooks(workspace);
}
