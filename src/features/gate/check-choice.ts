// The user's standing choice, for one workspace, of when a detected check runs.
import { join } from "node:path";
import { readText, writeAtomically } from "../../platform/files/files.ts";
import type { State } from "../../platform/state/state.ts";

/** `auto` runs it after each change without asking; `manual` only on /verify. */
type CheckChoice = "auto" | "manual";

const FILE = "checks.json";

/** Undefined if the user has not chosen, and then the permission rules decide. */
export function readCheckChoice(state: State): CheckChoice | undefined {
  try {
    const { version, choice } = JSON.parse(readText(state.path("workspace", FILE)) ?? "{}");
    return version === 1 && (choice === "auto" || choice === "manual") ? choice : undefined;
  } catch {
    // A damaged file grants nothing.
    return undefined;
  }
}

export function storeCheckChoice(state: State, choice: CheckChoice): void {
  writeAtomically(join(state.dir("workspace"), FILE), JSON.stringify({ version: 1, choice }));
}
