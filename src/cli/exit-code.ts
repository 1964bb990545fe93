import type { Terminal } from "../core/event.ts";
import { VERDICTS } from "../verification/index.ts";

export const EXIT = { ok: 0, unfinished: 1, usage: 2, unproven: 3 } as const;

export function exitCodeOf({ reason, verification }: Terminal): number {
  if (reason === "unverified") return EXIT.unproven;
  if (reason !== "completed" && reason !== "stopped") return EXIT.unfinished;
  return verification ? VERDICTS[verification.verdict].exitCode : EXIT.ok;
}
