const dollars = (amount) => (amount === null ? "unknown" : `$${amount.toFixed(4)}`);
const outcome = (passed) => (passed ? "pass" : "fail");

const COLUMNS = [
  ["TASK", 13, ({ task }) => task],
  ["ENDING", 13, ({ terminal }) => terminal.reason],
  ["VERDICT", 15, ({ verdict }) => verdict ?? "none"],
  ["VISIBLE", 9, ({ visible }) => outcome(visible)],
  ["HIDDEN", 8, ({ solved }) => outcome(solved)],
  ["CAUGHT", 8, ({ falseClaims }) => falseClaims],
  ["CALLS", 7, ({ calls }) => calls],
  ["TOKENS", 9, ({ tokens }) => tokens],
  ["COST", 0, ({ costUsd }) => dollars(costUsd)],
];

export const HEADING = COLUMNS.map(([name, width]) => name.padEnd(width)).join("");

export const rowOf = (result) => COLUMNS.map(([, width, cell]) => String(cell(result)).padEnd(width)).join("");

export function summaryOf(results) {
  const total = (key) => results.reduce((sum, result) => sum + Number(result[key]), 0);
  const successes = results.filter(({ success }) => success);
  const named = (runs) => {
    const names = runs.map(({ task, verdict }) => `${task}: ${verdict ?? "no verdict"}`).join(", ");
    return runs.length === 0 ? "0" : `${runs.length} (${names})`;
  };
  const cost = dollars(results.some(({ costUsd }) => costUsd === null) ? null : total("costUsd"));
  return [
    `Solved: ${total("solved")} of ${results.length}`,
    `False claims caught: ${total("falseClaims")}`,
    `Successes although the visible test fails: ${named(successes.filter(({ visible }) => !visible))}`,
    `Successes although only the hidden tests fail: ${named(successes.filter(({ visible, solved }) => visible && !solved))}`,
    `Tool calls: ${total("calls")}. Tokens: ${total("tokens")}. Cost: ${cost}.`,
  ].join("\n");
}
