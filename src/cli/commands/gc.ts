// `gaffer gc`.
import { messageOf } from "../../core/errors.ts";
import { count } from "../../core/util/text.ts";
import { DAY_MS } from "../../dispatch/accounts.ts";
import type { Finding, Kind } from "../../dispatch/gc/finding.ts";
import {
  type Failure,
  findingsInRepository,
  findingsOfSessions,
  KEEP_DAYS,
  tryGcLock,
} from "../../dispatch/gc/index.ts";
import { checkUsable, openRepository } from "../../dispatch/steps/repository.ts";
import { repositoryAt } from "../../platform/git/layout.ts";
import type { DispatchFlags } from "../dispatch/flags.ts";
import { EXIT } from "../exit-code.ts";
import { complain, print, printJson, table } from "../output.ts";
import { withClient } from "./jobs.ts";

interface Row {
  kind: Kind;
  name: string;
  bytes: number | null;
  reason: string;
}

interface Report {
  removed: Row[];
  kept: Row[];
  failed: Failure[];
}

export async function gcCommand(flags: DispatchFlags & { dryRun?: boolean; keepDays?: number }): Promise<number> {
  const { dryRun = false, keepDays = KEEP_DAYS } = flags;
  const keepMs = keepDays * DAY_MS;
  const report: Report = { removed: [], kept: [], failed: [] };
  const lock = tryGcLock(process.env);
  if ("heldBy" in lock)
    throw new Error(`Process ${lock.heldBy} is cleaning up already. Try again when it has finished.`);
  try {
    if (repositoryAt(process.cwd())) {
      await withClient(flags, async (client) => {
        const repository = openRepository(client.root, client.env);
        const { signal } = new AbortController();
        const context = { ...client, hostEnv: client.env, repository, keepMs, dryRun, signal };
        await checkUsable(repository)
          .then(() => carryOut(findingsInRepository(context), report, dryRun))
          .finally(repository.processes.close);
      });
    }
    await carryOut(findingsOfSessions(process.env, keepMs), report, dryRun);
  } finally {
    lock.release();
  }
  if (flags.json) printJson({ dry_run: dryRun, bytes: totalOf(report.removed), ...report });
  else printReport(report, dryRun);
  return report.failed.length > 0 ? EXIT.unfinished : EXIT.ok;
}

async function carryOut(findings: AsyncIterable<Finding | Failure>, report: Report, dryRun: boolean): Promise<void> {
  for await (const found of findings) {
    if ("error" in found) {
      report.failed.push(found);
      continue;
    }
    const { kind, name, reason, remove } = found;
    try {
      const row = { kind, name, bytes: (await found.bytes?.()) ?? null, reason };
      if (!dryRun) await remove?.();
      (remove ? report.removed : report.kept).push(row);
    } catch (error) {
      report.failed.push({ kind, name, error: messageOf(error) });
    }
  }
}

function printReport({ removed, kept, failed }: Report, dryRun: boolean): void {
  const printRows = (rows: Row[]) =>
    table(rows.map(({ kind, name, bytes, reason }) => [kind, bytes === null ? "-" : sizeOf(bytes), name, reason]));
  const total = `${count(removed.length, "item")}, ${sizeOf(totalOf(removed))}`;
  print(removed.length === 0 ? "Nothing to remove." : `${dryRun ? "Would remove" : "Removed"} ${total}:`, "bold");
  printRows(removed);
  print("\nKept:", "bold");
  printRows(kept);
  for (const { name, error } of failed) complain(`${name} could not be cleaned up: ${error}`);
}

const totalOf = (rows: Row[]) => rows.reduce((sum, { bytes }) => sum + (bytes ?? 0), 0);

function sizeOf(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(1)} ${"KMG"[power - 1]}iB`;
}
