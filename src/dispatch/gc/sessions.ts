// What sessions leave in each folder's state, besides their logs: snapshots, and remembered results of checks.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { statAt } from "../../platform/checkpoints/file-state.ts";
import { filesChanged, filesRestored } from "../../platform/checkpoints/topics.ts";
import { entriesOf, readText } from "../../platform/files/files.ts";
import { unreachableObjects } from "../../platform/git/trees/prune.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { parseLog } from "../../platform/state/log-file.ts";
import { gafferHome } from "../../platform/state/state.ts";
import { hasOpenSession, logsIn, pathsIn } from "../../platform/state/workspaces.ts";
import { claimJudged, traitsOf } from "../../verification/index.ts";
import { DAY_MS } from "../accounts.ts";
import { type Finding, keptFiles, needlessFiles } from "./finding.ts";

/** The notes that name the trees between which a piece of work is measured. */
const WORK_TOPICS = ["verify.began", "verify.left", "verify.claim"];

const idsIn = (text: string) => text.match(/\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b/g) ?? [];
const isOlder = (path: string, time: number) => (statAt(path)?.modifiedAt ?? Number.POSITIVE_INFINITY) < time;

/** An attestation's file is named after its tree. */
export function attestedTrees(env: Environment): string[] {
  const files = pathsIn(join(gafferHome(env), "attestations")).flatMap(entriesOf);
  return files.flatMap(({ name }) => idsIn(name));
}

export async function* sessionRemains(workspace: string, attested: string[], keepMs: number): AsyncGenerator<Finding> {
  // `gaffer verify` holds no lock, so only their age shows that its snapshots are not in use.
  const cutoff = Date.now() - Math.max(keepMs, DAY_MS);
  const results = pathsIn(join(workspace, "results")).filter((path) => isOlder(path, cutoff));
  if (results.length > 0)
    yield needlessFiles("scratch", join(workspace, "results"), "old results of checks can be measured again", results);

  const store = join(workspace, "trees-v1");
  const logs = logsIn(workspace);
  if (entriesOf(store).length === 0) return;
  if (hasOpenSession(workspace)) return yield keptFiles("snapshots", store, "a session is open there");
  const objects = await unreachableObjects(store, cutoff, async () => {
    const notes = ["unaccepted", "stop-hook"].flatMap((name) => pathsIn(join(workspace, name)));
    const roots = [attested, ...notes.map((path) => idsIn(readText(path, Number.POSITIVE_INFINITY) ?? ""))];
    for (const log of logs.filter((path) => statAt(path))) roots.push(await treesNeededBy(log, isOlder(log, cutoff)));
    return roots.flat();
  });
  if (objects.paths.length === 0) return;
  const reason = "no recent session, unproven work or attestation needs these objects";
  yield { ...keptFiles("snapshots", store, reason, objects.paths), remove: objects.remove };
}

/**
 * The ids in a log's notes, whatever their topic: the /undo of version 0.1.0 kept its files in these trees. An old log
 * no longer needs the trees of work that was settled within its run, since neither a resume nor /undo reopens that.
 */
async function treesNeededBy(log: string, isOld: boolean): Promise<string[]> {
  const needed: string[][] = [];
  let unsettled: string[][] = [];
  for (const entry of parseLog(await readFile(log), log)) {
    if (entry.type === "terminal") needed.push(...unsettled.splice(0));
    // Checkpoints have a store of their own.
    if (entry.type !== "note" || filesChanged.read(entry) || filesRestored.read(entry)) continue;
    const ids = idsIn(JSON.stringify(entry.data) ?? "");
    (isOld && WORK_TOPICS.includes(entry.topic) ? unsettled : needed).push(ids);
    if (traitsOf(claimJudged.read(entry)?.verification.verdict)?.endsWork) unsettled = [];
  }
  return [...needed, ...unsettled].flat();
}
