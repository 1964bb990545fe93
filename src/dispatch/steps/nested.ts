// Repositories inside a worktree. git would run what their settings name, and a worker can write those.
import { existsSync, lstatSync, mkdtempSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { realPath } from "../../platform/files/real-path.ts";
import { fields } from "../../platform/git/git.ts";
import { type IssueWorkspace, stampsOf, type Worktree } from "./worktree.ts";

const CLONE_MS = 600_000;

/** Fills the submodules with plain files. */
export async function fillSubmodules(
  workspace: IssueWorkspace,
  signal: AbortSignal,
): Promise<Pick<Worktree, "submodules" | "vendored">> {
  const { git, path: top, context } = workspace;
  const listing = await git.run(["ls-files", "-z", "--stage"]);
  const submodules = [...listing.matchAll(/(?<=^|\0)160000 [^\t]+\t([^\0]+)/g)].map(([, path = ""]) => path);
  if (submodules.length === 0) return { submodules, vendored: {} };
  // Unlike --init, this writes nothing to the settings that the user's checkout shares.
  const update = ["-c", "submodule.active=.", "submodule", "update", "--checkout", "--recursive"];
  const { code, stderr } = await git.attempt(update, { signal, timeoutMs: CLONE_MS });
  signal.throwIfAborted();
  if (code !== 0) context.warn(`Submodules could not be filled, so work goes on without them: ${stderr.trim()}`);
  const files = submodules.flatMap((path) => plainFiles(workspace, path));
  return { submodules, vendored: stampsOf(top, files) };
}

/**
 * Turns each nested repository into a plain folder. Its history is kept beside the attempts.
 * Returns the untracked files that git does not ignore.
 */
export async function flattenNested(workspace: IssueWorkspace, { submodules }: Worktree): Promise<string[]> {
  for (const path of submodules) setAside(workspace, path);
  for (;;) {
    const untracked = fields(await workspace.git.run(["ls-files", "-z", "--others", "--exclude-standard"]));
    const nested = untracked.filter((path) => path.endsWith("/") && setAside(workspace, path.slice(0, -1)));
    if (nested.length === 0) return untracked;
  }
}

function plainFiles(workspace: IssueWorkspace, folder: string): string[] {
  if (!existsSync(join(workspace.path, folder))) return [];
  setAside(workspace, folder);
  return readdirSync(join(workspace.path, folder), { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? plainFiles(workspace, join(folder, entry.name)) : [join(folder, entry.name)],
  );
}

function setAside({ path: top, state }: IssueWorkspace, path: string): boolean {
  const folder = join(top, path);
  if (realPath(folder) !== folder || !existsSync(`${folder}/`)) return false;
  if (!lstatSync(join(folder, ".git"), { throwIfNoEntry: false })) return false;
  renameSync(join(folder, ".git"), join(mkdtempSync(`${state.dir("workspace", "nested")}/`), ".git"));
  return true;
}
