// Any shell command as the worker. Its prompt comes on stdin, and its output is its claim.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { oneLine, tail } from "../../core/util/text.ts";
import { makePrivateDir } from "../../platform/state/state.ts";
import type { Assignment, WorkerReport } from "../worker.ts";
import type { WorkerConfig } from "./config.ts";
import { workerSandbox } from "./confinement.ts";
import { exitReason, type Reader, runProgram } from "./program.ts";
import { blockedReason, workerPrompt } from "./prompt.ts";
import { skillTexts } from "./skill-texts.ts";

const MAX_CLAIM_CHARS = 4000;
/** EX_TEMPFAIL of sysexits.h. */
const TRY_LATER = 75;

const IN_SANDBOX =
  "\nIt ran in the sandbox. If it lacked its key or a folder, name those in dispatch.workerEnv or sandbox.writable.";
const WITHOUT_SECRETS = "\nIt got no secret-like variable. If it lacked its key, name that in dispatch.workerEnv.";

export async function commandWorker(
  command: string,
  assignment: Assignment,
  workerConfig: WorkerConfig,
): Promise<WorkerReport> {
  const { issue, options } = assignment;
  const input = workerPrompt(assignment, { skillTexts: skillTexts(workerConfig) });
  const given = makePrivateDir(join(assignment.folder, "given"));
  writeFileSync(join(given, "prompt.md"), input);
  const env = {
    GAFFER_PROMPT_FILE: join(given, "prompt.md"),
    GAFFER_ISSUE_ID: issue.id,
    GAFFER_MODEL: typeof options.model === "string" ? options.model : undefined,
    GAFFER_MAX_BUDGET_USD: (options.maxBudgetUsd ?? assignment.costLimitUsd)?.toString(),
  };
  const { processes, withheld } = await workerSandbox(assignment, workerConfig, { writable: [given], isAgent: true });
  try {
    const lacksSome = Object.keys(withheld).length > 0;
    const advice = workerConfig.sandbox === "on" ? IN_SANDBOX : lacksSome ? WITHOUT_SECRETS : "";
    return await runProgram({ ...assignment, processes }, { command, input, env }, reader(advice));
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
