import { emitWarning, type Host } from "../core/extension.ts";
import type { Problem } from "./types.ts";

/** One line: where the problem is, what it is and how to fix it. */
export function problemText({ path, message, fix }: Problem): string {
  return `${path}: ${message}${fix ? ` ${fix}` : ""}`;
}

export function warnOf(host: Pick<Host, "emit">, problems: readonly Problem[]): void {
  for (const problem of problems) emitWarning(host, problemText(problem));
}
