// The parent's side of a child's calls and questions.

import * as z from "zod";
import type { Host } from "../../core/extension.ts";
import type { Approver } from "../../core/run/question.ts";
import { runBeforeTool, runJudges } from "../../core/tools/authorize.ts";
import { type Call, type CallResult, strictest } from "../../core/tools/call.ts";
import type { Tool } from "../../core/tools/tool.ts";
import { createMutex } from "../../core/util/mutex.ts";
import type { EvidenceRecorder } from "./evidence.ts";
import type { CallFacts, Guards, SubagentContext } from "./types.ts";
import type { ChildWorktree } from "./worktree.ts";

export function parentGuards(
  context: SubagentContext,
  id: string,
  recorder: () => EvidenceRecorder | undefined,
  worktree?: ChildWorktree,
): Guards {
  const { host, guards, services } = context;
  const callOf = (facts: CallFacts) => asCall(host, facts);
  return {
    judge: async (facts) => strictest(await Promise.all([runJudges(guards, callOf(facts)), worktree?.judge(facts)])),
    async beforeTool(facts) {
      // The child validates and judges rewritten input again itself.
      let input: Call["input"] | undefined;
      const decision = await runBeforeTool(guards, callOf(facts), (rewritten) => {
        input = rewritten;
        return callOf({ ...facts, input });
      });
      if (decision?.decision === "deny") return decision;
      const reason = facts.hypothetical ? undefined : await recorder()?.before(facts);
      return reason ? { decision: "deny", reason } : { ...decision, input };
    },
    async beforeRun(facts) {
      await announceCall(context, facts);
      if (worktree) return worktree.noteWrite(facts);
      await recorder()?.snapshotBase();
      const end = await services.checkpoints?.beginChildCall({ ...facts, by: id });
      const current = recorder();
      if (end && current) current.onCallEnd(facts.id, end);
      else await end?.();
    },
    async afterTool({ call, result }) {
      await recorder()?.after(call, result);
      let revised: CallResult | undefined;
      for (const guard of guards) {
        revised = (await guard.afterTool?.(callOf(call), revised ?? result)) ?? revised;
      }
      return revised;
    },
  };
}

/** Tells the parent's guards, of which the gate is one, that a call is about to change files. */
export async function announceCall({ host, guards }: SubagentContext, facts: CallFacts): Promise<void> {
  for (const guard of guards) await guard.beforeRun?.(asCall(host, facts));
}

/** What the rules say of a change to this file, by whichever file tool they are easiest on. */
export async function rulingOnWrite(host: Host, file_path: string): Promise<"deny" | "ask" | undefined> {
  const input = { file_path, content: "", old_string: "", new_string: "" };
  const rulings = await Promise.all(["Edit", "Write"].map((tool) => host.judge(tool, input)));
  if (rulings.some(({ decision }) => decision === "allow" || decision === "open")) return undefined;
  return rulings.every(({ decision }) => decision === "deny") ? "deny" : "ask";
}

function asCall(host: Host, facts: CallFacts): Call {
  return { ...facts, tool: host.tools().find(({ name }) => name === facts.name) ?? standIn(facts) };
}

/** Represents, to the parent's guards, a tool that only the child has. */
function standIn({ name, effect, tool }: CallFacts): Tool {
  const run = () => Promise.reject(new Error(`${name} is a tool of the child that calls it.`));
  return { ...tool, name, effect, description: "", schema: z.unknown(), run };
}

/** Children's questions reach the user one at a time, so that "always allow" also answers those that wait. */
export function createChildApprover({ host, services }: SubagentContext): (from: string) => Approver | undefined {
  const mutex = createMutex();
  return (label) => {
    if (!host.attended) return undefined;
    return (question, signal) =>
      mutex(async () => {
        const rules = (question.kind === "approval" && question.rules) || [];
        const granted = services.granted();
        if (rules.length > 0 && rules.every((rule) => granted.includes(rule))) return { allow: true };
        return host.ask({ ...question, from: question.from ? `${label} > ${question.from}` : label }, signal);
      }, signal);
  };
}
