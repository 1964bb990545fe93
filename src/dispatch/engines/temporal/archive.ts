// The finished jobs that this machine has seen, a JSON record a line. Temporal forgets a closed workflow
// after its retention period, and an issue that is still on the board must not be worked on again then.

import { appendFileSync } from "node:fs";
import { UsageError } from "../../../core/errors.ts";
import { jsonIn } from "../../../core/util/json.ts";
import { readText } from "../../../platform/files/files.ts";
import { FORMAT_VERSION, type JobMemo } from "./protocol.ts";

export interface SeenJob extends JobMemo {
  /** When its workflow started, by the server's clock. It tells a retry from the job before. */
  startedAt: number;
}

/** Every workflow that closed before this time, by the server's clock, is in the lines above. */
interface Watermark {
  version: number;
  listedUpTo: number;
}

export function readArchive(path: string): { finished: SeenJob[]; listedUpTo: number } {
  const records = (readText(path, Number.POSITIVE_INFINITY) ?? "").split("\n").flatMap(parse);
  if (records.some(({ version }) => version > FORMAT_VERSION))
    throw new UsageError(`${path} was written by a newer Gaffer. Upgrade to open it.`);
  return {
    finished: records.filter((record) => "job" in record),
    listedUpTo: records.findLast((record) => "listedUpTo" in record)?.listedUpTo ?? 0,
  };
}

export function addToArchive(path: string, finished: readonly SeenJob[], listedUpTo: number): void {
  const records = [...finished, { version: FORMAT_VERSION, listedUpTo } satisfies Watermark];
  // The line break comes first, so that a line left incomplete by a crash does not corrupt the next.
  appendFileSync(path, records.map((record) => `\n${JSON.stringify(record)}`).join(""), { mode: 0o600 });
}

function parse(line: string): (SeenJob | Watermark)[] {
  const record = jsonIn(line) as SeenJob | Watermark | undefined;
  return typeof record?.version === "number" ? [record] : [];
}
