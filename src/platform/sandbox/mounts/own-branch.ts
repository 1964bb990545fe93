// Lets commands in a linked worktree stage and commit, although the shared repository is read-only to them. They write
// objects and refs into stand-in folders. After each command the harness imports the new objects, which git hashes
// again, and updates the one ref that is the worktree's own branch.
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { codeOf } from "../../../core/errors.ts";
import { createMutex } from "../../../core/util/mutex.ts";
import { pathsIn, readText } from "../../files/files.ts";
import type { GitLayout } from "../../git/layout.ts";
import { foldersIn } from "../../git/layout.ts";
import { execute } from "../../process/execute.ts";
import type { Processes } from "../../process/spawn.ts";
import { type AccessRule, rulesOf } from "../policy/access-rules.ts";
import { removeLinks } from "../policy/repository.ts";

export interface BranchOverlay {
  rules: AccessRule[];
  /** Call it when the command has ended. Throws if its commits could not be copied to the real repository. */
  copyBack(): Promise<void>;
}

const OBJECT_ID = /^[0-9a-f]{40}([0-9a-f]{24})?$/;
/** The repository's hooks may lie in the worktree, where a command could have edited them. */
const GIT = 'git -c core.hooksPath=/dev/null --git-dir="$SHARED"';
const FROM_STAND_IN = `GIT_OBJECT_DIRECTORY="$OBJECTS" ${GIT}`;
const TAKE_OBJECTS = `${FROM_STAND_IN} cat-file --batch-all-objects --batch-check='%(objectname)' | ${FROM_STAND_IN} pack-objects -q --stdout | ${GIT} unpack-objects -q`;
const MOVE_BRANCH = `${GIT} rev-list --quiet --objects "$TO" --not $FROM && ${GIT} update-ref -m "commit in the sandbox" "$REF" "$TO" "$FROM"`;

/** Returns a function to call before each command, or nothing if this is no linked worktree on a branch. */
export function branchOverlays(repository: GitLayout, processes: Processes): (() => BranchOverlay) | undefined {
  const { own, shared, standIns } = repository;
  const ref = /^ref: (refs\/heads\/[^.].*)/.exec(readText(join(own, "HEAD")) ?? "")?.[1];
  if (own === shared || !ref) return undefined;
  const objects = join(standIns, "objects");
  const lasting = lastingRules(repository, objects);
  let taken = "";
  const inTurn = createMutex();

  async function copyOut(refs: string, from: string, branch: string): Promise<void> {
    removeLinks(repository);
    const to = tipIn(join(refs, "heads", basename(branch)));
    const listing = objectsIn(objects);
    const steps = [...(listing === taken ? [] : [TAKE_OBJECTS]), ...(to && to !== from ? [MOVE_BRANCH] : []), "true"];
    const env = { SHARED: shared, OBJECTS: objects, REF: branch, FROM: from, TO: to, REFS: refs };
    const command = `${steps.join(" && ")}; code=$?; rm -rf "$REFS"; exit $code`;
    const { code, stderr } = await execute(processes, { command, cwd: shared, env });
    if (code !== 0) throw new Error(`What git did in the sandbox did not reach ${branch}: ${stderr.trim()}`);
    taken = listing;
  }

  return () => {
    const refs = mkdtempSync(join(standIns, "refs-"));
    const folder = dirname(join(shared, ref));
    for (const path of [folder, join(refs, "heads"), join(refs, "logs")]) mkdirSync(path, { recursive: true });
    copyRefs(folder, join(refs, "heads"));
    const from = tipIn(join(refs, "heads", basename(ref))) ?? packedTip(shared, ref);
    const rules: AccessRule[] = [
      ...lasting,
      { path: folder, access: "write", standIn: join(refs, "heads") },
      { path: join(shared, "logs/refs"), access: "write", standIn: join(refs, "logs") },
    ];
    return { rules, copyBack: () => inTurn(() => copyOut(refs, from, ref)) };
  };
}

function lastingRules({ own, shared, standIns }: GitLayout, objects: string): AccessRule[] {
  // Empty outside the sandbox, so that there git lists only the new objects.
  const borrowed = join(standIns, "shared-objects");
  for (const path of [borrowed, join(objects, "info")]) mkdirSync(path, { recursive: true });
  writeFileSync(join(objects, "info/alternates"), `${borrowed}\n`);
  // A file has to exist to be made read-only.
  if (!existsSync(join(own, "config.worktree"))) writeFileSync(join(own, "config.worktree"), "");
  return [
    { path: own, access: "write" },
    ...rulesOf("read", pathsIn(own, ["commondir", "gitdir", "config.worktree"])),
    { path: join(shared, "objects"), access: "write", standIn: objects },
    { path: join(shared, "objects/info"), access: "read", standIn: join(objects, "info") },
    { path: borrowed, access: "read", standIn: join(shared, "objects") },
  ];
}

/** Other worktrees go on committing meanwhile, so a ref may vanish between listing and copying. */
function copyRefs(from: string, to: string): void {
  for (const name of readdirSync(from).filter((one) => !one.endsWith(".lock"))) {
    try {
      cpSync(join(from, name), join(to, name), { recursive: true, filter: (path) => !path.endsWith(".lock") });
    } catch (error) {
      if (codeOf(error) !== "ENOENT") throw error;
    }
  }
}

function objectsIn(folder: string): string {
  const parts = foldersIn(folder).filter((part) => part !== join(folder, "info"));
  return parts.flatMap((part) => readdirSync(part)).join();
}

function tipIn(file: string): string | undefined {
  const text = readText(file, 1024)?.trim() ?? "";
  return OBJECT_ID.test(text) ? text : undefined;
}

/** Empty for a branch that has no commit yet. */
function packedTip(shared: string, ref: string): string {
  const lines = readText(join(shared, "packed-refs"), 256 * 2 ** 20)?.split("\n") ?? [];
  return lines.find((line) => line.endsWith(` ${ref}`))?.split(" ")[0] ?? "";
}
