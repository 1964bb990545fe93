// Work that ran without a sandbox keeps that mark, and passes it on to all work that builds on it.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Attempt, Job } from "../job.ts";
import { commitIn } from "./content.ts";
import type { Site, Worktree } from "./worktree.ts";

/** A file, since an attempt that is cancelled or killed has no result. Results carry the mark to other machines. */
const markIn = (site: Site) => join(site.folder, "unconfined");

export const isUnconfined = (site: Site): boolean => site.shop.sandbox === "off" || existsSync(markIn(site));

/** Call it before the worker starts. */
export function markConfinement(site: Site, job: Job, worktree: Worktree): void {
  const isMarked = ({ result }: Attempt) => result?.unconfined || result?.verification?.unconfined;
  const source = [...job.earlier, ...job.attempts].findLast(({ result }) => result?.commit);
  const inherits = commitIn(worktree) && (isUnconfined(site) || (source && isMarked(source)));
  if (site.shop.sandbox === "off" || inherits || job.attempts.some(isMarked)) writeFileSync(markIn(site), "");
  else rmSync(markIn(site), { force: true });
}
