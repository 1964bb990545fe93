// What a running session has spent. Its events tell only of its own turns; its log has subagents and side calls too.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import type { Entry } from "../../core/log/log.ts";
import { addSpending, chargeOf, noUsage, type Spending } from "../../core/model/spending.ts";
import { jsonIn } from "../../core/util/json.ts";

const NEWLINE = 10;

/** Returns a function that gives the cost so far. Each call reads only what the log has gained. */
export function followCost(logPath: string): () => number | null {
  let spent: Spending = { usage: noUsage(), costUsd: 0 };
  let offset = 0;
  return () => {
    const added = readFrom(logPath, offset);
    const wholeLines = added.subarray(0, added.lastIndexOf(NEWLINE) + 1);
    offset += wholeLines.length;
    for (const line of wholeLines.toString().split("\n")) {
      const entry = jsonIn(line) as Entry | undefined;
      const charge = entry && chargeOf(entry);
      if (charge) spent = addSpending(spent, charge);
    }
    return spent.costUsd;
  };
}

function readFrom(path: string, offset: number): Buffer {
  const file = openSync(path, "r");
  try {
    const buffer = Buffer.alloc(Math.max(0, fstatSync(file).size - offset));
    return buffer.subarray(0, readSync(file, buffer, 0, buffer.length, offset));
  } finally {
    closeSync(file);
  }
}
