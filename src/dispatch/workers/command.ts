// Any shell command as the worker. Its prompt comes on stdin, and its output is its claim.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { oneLine, tail } from "../../core/util/text.ts";
import type { WorkerReport } from "../worker.ts";
import type { WorkerContext } from "./config.ts";
import { givenFolder, workerSandbox } from "./confinement.ts";
import { exitReason, type Reader, runProgram } from "./program.ts";
import { blockedReason } from "./prompt.ts";
import { promptWithSkills } from "./skill-texts.ts";

const MAX_CLAIM_CHARS = 4000;
/** EX_TEMPFAIL of sysexits.h. */
const TRY_LATER = 75;

const IN_SANDBOX =
  "\nIt ran in the sandbox. If it lacked its key or a folder, name those in dispatch.workerEnv or sandbox.writable.";
const WITHOUT_SECRETS = "\nIt got no secret-like variable. If it lacked its key, name that in dispatch.workerEnv.";

export async function commandWorker(command: string, context: WorkerContext): Promise<WorkerReport> {
  const { issue, options } = context;
  const input = promptWithSkills(context);
  const given = givenFolder(context);
  writeFileSync(join(given, "prompt.md"), input);
  const env = {
    GAFFER_PROMPT_FILE: join(given, "prompt.md"),
    GAFFER_ISSUE_ID: issue.id,
    GAFFER_MODEL: typeof options.model === "string" ? options.model : undefined,
    GAFFER_MAX_BUDGET_USD: (options.maxBudgetUsd ?? context.costLimitUsd)?.toString(),
  };
  const { processes, withheld } = await workerSandbox(context, { writable: [given], isAgent: true });
  try {
    const lacksSome = Object.keys(withheld).length > 0;
    const advice = context.sandbox === "on" ? IN_SANDBOX : lacksSome ? WITHOUT_SECRETS : "";
    return await runProgram({ ...context, processes }, { command, input, env }, reader(advice));
  } finally {
    await processes.close();
  }
}

function reader(advice: string): Reader {
  return {
    read: (line) => oneLine(line, 120) || undefined,
    report(outcome) {
      const said = { claim: tail(outcome.stdout.trim(), MAX_CLAIM_CHARS), costUsd: null };
      if (outcome.code === 0 || blockedReason(said.claim)) return { ...said, end: "finished" };
      const reason = exitReason("The worker's command", outcome);
      if (outcome.code === TRY_LATER) return { ...said, end: "outage", reason };
      return { ...said, end: "error", reason: reason + advice };
    },
  };
}
