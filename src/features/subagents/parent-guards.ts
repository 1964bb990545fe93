// The parent's side of a child's calls and questions.

import type { Approver } from "../../core/run/question.ts";
import { runBeforeTool, runJudges } from "../../core/tools/authorize.ts";
import { type Call, type CallResult, strictest } from "../../core/tools/call.ts";
import { createMutex } from "../../core/util/mutex.ts";
import type { EvidenceRecorder } from "./evidence.ts";
import { announceCall, asCall } from "./parent-calls.ts";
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
