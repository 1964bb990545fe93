// npm run eval -- --model sonnet [--task js-csv] [--max-budget-usd 0.5] [--max-turns 20] [--max-seconds 300]
// Each limit is for one task. With --log FILE, every event is added to the file as a line of JSON.
import { appendFileSync, rmSync } from "node:fs";
import { parseArgs } from "node:util";
import { evaluate, scratchFolder, TASKS } from "./evaluate.mjs";
import { HEADING, rowOf, summaryOf } from "./report.mjs";

const scratch = scratchFolder();
try {
  const flags = ["model", "task", "max-budget-usd", "max-turns", "max-seconds", "log"];
  const { values } = parseArgs({ options: Object.fromEntries(flags.map((flag) => [flag, { type: "string" }])) });
  const limit = (flag, scale = 1) => {
    if (values[flag] === undefined) return undefined;
    if (!(Number(values[flag]) > 0)) throw new Error(`--${flag} takes a number above 0, not ${values[flag]}.`);
    return Number(values[flag]) * scale;
  };
  const tasks = TASKS.filter(({ name }) => (values.task ?? name) === name);
  if (!values.model) throw new Error("Name a model: npm run eval -- --model sonnet");
  if (tasks.length === 0)
    throw new Error(`There is no task ${values.task}. There are: ${TASKS.map(({ name }) => name).join(", ")}.`);
  const options = {
    scratch,
    model: values.model,
    maxBudgetUsd: limit("max-budget-usd"),
    maxTurns: limit("max-turns"),
    timeLimitMs: limit("max-seconds", 1000),
    onEvent: values.log && ((event) => appendFileSync(values.log, `${JSON.stringify(event)}\n`)),
  };

  const results = [];
  console.log(HEADING);
  for (const task of tasks) {
    const result = await evaluate(task, options);
    const { reason, message } = result.terminal;
    // A model that never answered has no score.
    if (["model_error", "overflow"].includes(reason) && result.tokens === 0) throw new Error(message);
    console.log(rowOf(result));
    if (["model_error", "overflow", "error"].includes(reason)) console.log(`  ${message}`);
    results.push(result);
  }
  console.log(`\n${summaryOf(results)}`);
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
