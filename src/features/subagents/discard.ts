// Takes one child's changes out of the checkout, and puts them back.
import { newId } from "../../core/log/log.ts";
import { listOf } from "../../core/util/text.ts";
import { isFolderVersion, sameVersion } from "../../platform/checkpoints/file-state.ts";
import { openCheckpoints } from "../../platform/checkpoints/index.ts";
import { nameWrite } from "../../platform/checkpoints/named-writes.ts";
import { planTakeBack } from "../../platform/checkpoints/take-back.ts";
import { writeVersions } from "../../platform/checkpoints/write.ts";
import { nameIn, namesIn } from "./file-names.ts";
import { discardOf, doubtfulChanges, isAboutAFile, standingChanges } from "./own-changes.ts";
import { announceCall, rulingOnWrite } from "./parent-calls.ts";
import type { Pool } from "./pool.ts";
import { recorderOf, unappliedWork } from "./records.ts";
import type { SubagentContext } from "./types.ts";

/** The director is held to the permission rules. The user is not, as with /undo. */
type Asker = "director" | "user";

interface Outcome {
  /** Files, without folders. */
  written: string[];
  left: Map<string, string>;
}

const MAX_LEFT_NAMED = 30;

/** The child must have stopped. Returns what happened, in words. */
export async function discardChanges(context: SubagentContext, pool: Pool, id: string, asker: Asker): Promise<string> {
  const { host } = context;
  const { cwd } = host.identity;
  const name = `the discarding of ${id}'s changes`;
  const { written, left } = await takeBack(context, pool, { author: id, recordAs: discardOf(id), asker, name });
  const doubtful = doubtfulChanges(host.log.entries, id);
  const { identify } = openCheckpoints(cwd, context);
  for (const [path, changes] of doubtful.steps) {
    if (left.has(path) || !changes.some(isAboutAFile) || sameVersion(identify(path), changes[0]?.before)) continue;
    left.set(path, `it changed while a command of ${id} ran, perhaps by someone else`);
  }
  for (const path of doubtful.unrecorded) if (!left.has(path)) left.set(path, "no copy of it was kept");
  const unapplied = await unappliedWork(context, pool, id);
  const lines = [
    written.length > 0 && `Discarded the changes of ${id} to ${namesIn(cwd, written)}.`,
    describeLeft(cwd, left),
    unapplied?.changes.length && `Its unapplied work never reached the checkout. It is kept in ${unapplied.worktree}.`,
    written.length > 0 && `${asker === "user" ? "You" : "The user"} can bring them back with /workers ${id} restore.`,
  ].filter(Boolean);
  if (asker === "user" && written.length > 0) tellModel(context, pool, `discarded the changes of ${id}`, written);
  if (asker === "director" && written.length > 0) tellUser(context, id, written);
  return lines.join("\n") || `${id} has no changes in the checkout.`;
}

/** Takes back the discarding, at the user's wish. */
export async function restoreChanges(context: SubagentContext, pool: Pool, id: string): Promise<string> {
  const { cwd } = context.host.identity;
  const name = `the restoring of ${id}'s changes`;
  const { written, left } = await takeBack(context, pool, { author: discardOf(id), recordAs: id, asker: "user", name });
  if (written.length > 0) tellModel(context, pool, `brought back the discarded changes of ${id}`, written);
  const done = written.length > 0 && `Brought back the changes of ${id} to ${namesIn(cwd, written)}.`;
  return [done, describeLeft(cwd, left)].filter(Boolean).join("\n") || `No change of ${id} is discarded.`;
}

/** The write is recorded like any other change, so it can itself be taken back, here or by /undo. */
function takeBack(
  context: SubagentContext,
  { checkout }: Pool,
  { author, recordAs, asker, name }: { author: string; recordAs: string; asker: Asker; name: string },
): Promise<Outcome> {
  const { host } = context;
  const recorder = recorderOf(context);

  async function reasonToLeave(path: string): Promise<string | undefined> {
    const holder = checkout.holderOf(path);
    if (holder) return `${holder.id} is editing it`;
    const ruling = asker === "director" ? await rulingOnWrite(host, path) : undefined;
    if (ruling === "deny") return "the rules or the mode forbid changing it";
    return ruling === "ask" ? "changing it needs the user's approval" : undefined;
  }

  return checkout.mergeLock(async () => {
    const checkpoints = openCheckpoints(host.identity.cwd, context);
    const activity = checkout.enter(recordAs, false);
    try {
      const steps = standingChanges(host.log.entries, author, recordAs);
      const { writes: planned, left } = await planTakeBack(steps, checkpoints, context, reasonToLeave);
      for (const { path, current } of planned) {
        const id = (await checkpoints.capture(path, { isTarget: true }))?.id;
        const isSaved = !current || isFolderVersion(current) || (id && (await checkpoints.blobs.keep(id)));
        if (!isSaved) throw new Error(`Nothing was changed, as no copy of ${path} could be kept.`);
      }
      if (planned.length === 0) return { written: [], left };

      const paths = planned.map(({ path }) => path);
      for (const path of paths) activity.files.add(path);
      // Between runs this is the user's own change, like /undo. During one, the gate must check it.
      if (host.promptId) for (const path of paths) await announceWrite(context, path);
      const contents = new Map(planned.map(({ path, content }) => [path, content]));
      const end = await recorder.beginWrite({ paths, by: recordAs });
      const failures = await writeVersions(planned, async ({ path }) => contents.get(path)).finally(end);
      if (asker === "user") nameWrite(host.log, recordAs, name);
      const files = planned.filter(({ path, current, version }) =>
        isAboutAFile({ path, before: current, after: version }),
      );
      const written = files.map(({ path }) => path).filter((path) => !failures.has(path));
      return { written, left: new Map([...left, ...failures]) };
    } finally {
      checkout.leave(activity);
      checkpoints.blobs.close();
    }
  });
}

function announceWrite(context: SubagentContext, path: string): Promise<void> {
  const input = { file_path: path };
  return announceCall(context, { id: newId(), name: "Write", effect: "write", input, subject: { path }, tool: {} });
}

function describeLeft(cwd: string, left: ReadonlyMap<string, string>): string {
  const named = [...left].map(([path, why]) => `${nameIn(cwd, path)} (${why})`);
  return named.length > 0 ? `Left in place: ${listOf(named, MAX_LEFT_NAMED)}.` : "";
}

function tellModel({ host }: SubagentContext, { notes }: Pool, what: string, paths: readonly string[]): void {
  notes.tell(`The user ${what} to ${namesIn(host.identity.cwd, paths)}.`);
}

function tellUser({ host }: SubagentContext, id: string, paths: readonly string[]): void {
  const discarded = `The director discarded the changes of ${id} to ${namesIn(host.identity.cwd, paths)}.`;
  host.emit({ type: "notice", level: "info", text: `${discarded} /workers ${id} restore brings them back.` });
}
