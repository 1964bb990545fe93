// A function that a program gave as its worker. It runs in that program's process, and so outside the sandbox.
import * as z from "zod";
import { UsageError } from "../../core/errors.ts";
import type { Worker, WorkerReport } from "../worker.ts";
import type { WorkerContext } from "./config.ts";
import { withinLimits } from "./limits.ts";
import { withBlockedReason } from "./prompt.ts";
import { promptWithSkills } from "./skill-texts.ts";

const reportSchema = z.object({
  end: z.enum(["finished", "blocked", "error", "overflow", "outage", "usage_limit", "fault"]),
  claim: z.string(),
  reason: z.string().optional(),
  resetsAt: z.number().optional(),
  costUsd: z.number().nonnegative().nullable().default(null),
});

export async function customWorker(worker: Worker, context: WorkerContext): Promise<WorkerReport> {
  const { issue, cwd, checks, evidence, onActivity, warn } = context;
  const { env } = context.processes;
  const prompt = promptWithSkills(context);
  return withinLimits(context, async ({ signal, alive, exceeded }) => {
    // A function has no output to watch, so only the time limit applies.
    alive(true);
    try {
      const given = await worker({ issue, prompt, cwd, env, checks, evidence, signal, onActivity, warn });
      const { data: report, error } = reportSchema.safeParse(given);
      if (error) throw new UsageError(`The worker returned an invalid report:\n${z.prettifyError(error)}`);
      return exceeded() ? { ...report, end: "error", reason: exceeded() } : withBlockedReason(report);
    } catch (error) {
      if (!exceeded()) throw error;
      return { end: "error", reason: exceeded(), claim: "", costUsd: null };
    }
  });
}
