// The diff of one child, for the director and for the user.
import { resolve } from "node:path";
import { clip } from "../../core/util/text.ts";
import { type FileVersion, isFolderVersion } from "../../platform/checkpoints/file-state.ts";
import { openCheckpoints } from "../../platform/checkpoints/index.ts";
import { patchOf, type Side } from "../../platform/checkpoints/patch.ts";
import type { FileChange } from "../../platform/checkpoints/topics.ts";
import { isInside } from "../../platform/files/files.ts";
import { nameIn, namesIn } from "./file-names.ts";
import { discardOf, doubtfulChanges, isAboutAFile, type Steps, standingChanges } from "./own-changes.ts";
import type { Pool } from "./pool.ts";
import { recorderOf, unappliedWork } from "./records.ts";
import type { SubagentContext } from "./types.ts";

export interface DiffRequest {
  /** Only this file or folder. */
  path?: string;
  /** The most that the patches may take together. */
  maxChars: number;
}

export async function diffOf(context: SubagentContext, pool: Pool, id: string, request: DiffRequest): Promise<string> {
  const { host, mayCopy } = context;
  const recorder = recorderOf(context);
  const { cwd } = host.identity;
  const { blobs } = openCheckpoints(cwd, context);
  // A command that is still running has written things that no scan has seen yet.
  if (pool.children.get(id)?.working) await recorder.refresh();
  const unapplied = await unappliedWork(context, pool, id);
  const { entries } = host.log;
  const doubtful = doubtfulChanges(entries, id);
  const isWanted = (path: string) => !request.path || isInside(resolve(cwd, request.path), path);
  const withheld: string[] = [];
  const unshown: string[] = [];
  let room = request.maxChars;

  /** Reading a diff asks no one, so a file whose reading needs an approval stays out too. */
  async function mayShow(file_path: string): Promise<boolean> {
    if (!(await mayCopy(file_path))) return false;
    const { decision } = host.findTool("Read") ? await host.judge("Read", { file_path }) : { decision: "allow" };
    return decision === "allow";
  }

  /** Secrets are replaced first, as the signs of a patch would break up one that has several lines. */
  async function sideOf(version: FileVersion | undefined): Promise<Side | undefined> {
    if (!version || isFolderVersion(version)) return undefined;
    const bytes = version.id ? await blobs.read(version.id) : undefined;
    return { ...version, bytes: bytes && !bytes.includes(0) ? Buffer.from(host.redact(bytes.toString())) : bytes };
  }

  async function section(heading: string, changes: readonly FileChange[]): Promise<string> {
    let patches = "";
    for (const { path, movedFrom, before, after } of changes.filter((one) => isAboutAFile(one) && isWanted(one.path))) {
      if (!(await mayShow(path)) || (movedFrom && !(await mayShow(movedFrom)))) withheld.push(path);
      else if (room <= 0) unshown.push(path);
      else {
        const { text } = patchOf(nameIn(cwd, path), await sideOf(before), await sideOf(after));
        // No one file may crowd out all the others.
        const share = request.path || changes.length === 1 ? room : Math.min(room, request.maxChars / 2);
        const shown = clip(text, share);
        patches += shown;
        room -= shown.length;
      }
    }
    return patches && `${heading}\n\n${patches.trimEnd()}`;
  }

  const flat = (steps: Steps) => [...steps.values()].flat();
  const standing = flat(standingChanges(entries, id, discardOf(id)));
  const discarded = flat(standingChanges(entries, discardOf(id), id)).filter(isAboutAFile);
  const naming = (heading: string, paths: string[]) =>
    paths.some(isWanted) && `${heading}: ${namesIn(cwd, paths.filter(isWanted))}.`;
  const parts = [
    await section(`What ${id} changed in the checkout:`, standing),
    unapplied && (await section(`What ${id} changed in ${unapplied.worktree}, not applied:`, unapplied.changes)),
    await section(`Changed while a command of ${id} ran, perhaps by someone else:`, flat(doubtful.steps)),
    naming("Changed too, and left out for lack of room", unshown),
    naming("Changed too, and not shown, as they hold secrets or may not be read", withheld),
    naming("Perhaps changed too, with no copy to compare", doubtful.unrecorded),
    naming(
      "Discarded",
      discarded.map(({ path }) => path),
    ),
  ];
  return parts.filter(Boolean).join("\n\n") || `${id} has no changes${request.path ? ` in ${request.path}` : ""}.`;
}
