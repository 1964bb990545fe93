/** It plans, and changes no file. */
const PLANNING_SKILL = "init-project";
const BOARD_CONTRACT = [PLANNING_SKILL, "team"];

/** The skills that a worker must use, in order. Unless the user names some, only a board's issues have any. */
export function contractOf(setting: string | readonly string[] | undefined, { oneOff = false } = {}): string[] {
  if (setting === undefined) return oneOff ? [] : BOARD_CONTRACT;
  const names = [setting].flat().flatMap((text) => text.split(/[\s,]+/));
  return names.map((name) => name.replace(/^\//, "")).filter((name) => name && name !== "none");
}

/** The skill under which the work must begin. Those after it, such as a review, may rightly find nothing to change. */
export function skillForWork(contract: readonly string[]): string | undefined {
  return contract.find((name) => name !== PLANNING_SKILL) ?? contract[0];
}

/** Other skills may come in between. */
export function contractViolation(contract: readonly string[], used: readonly string[]): string | undefined {
  const kept = used.reduce((next, name) => next + Number(name === contract[next]), 0);
  if (kept === contract.length) return undefined;
  const named = (names: readonly string[]) => names.map((name) => `/${name}`).join(", then ") || "no skill";
  return `The skill contract asks for ${named(contract)}, and the worker used ${named(used)}.`;
}
