// The parent's side of a child's calls and questions.
import * as z from "zod";
import { type Call, type CallResult, type Ruling, strictest } from "../../core/call.ts";
import { oneAtATime } from "../../core/in-turn.ts";
import type { Approver } from "../../core/question.ts";
import type { Tool } from "../../core/tool.ts";
import type { Isolation } from "./isolation.ts";
import type { CallFacts, Guards } from "./parent.ts";
import type { Scope } from "./setup.ts";
import type { Trace } from "./trace.ts";

export function oversee({ host, guards, links }: Scope, trace: () => Trace | undefined, isolation?: Isolation): Guards {
  const callOf = (facts: CallFacts): Call => ({
    ...facts,
    tool: host.tools().find(({ name }) => name === facts.name) ?? standIn(facts),
  });
  const having = (seam: "judge" | "beforeTool" | "afterTool") => guards.filter((guard) => guard[seam]);
  return {
    async judge(facts) {
      const rulings = having("judge").map((guard) => guard.judge?.(callOf(facts)));
      return strictest(await Promise.all([...rulings, isolation?.judge(facts)]));
    },
    async beforeTool(facts) {
      const rulings: Ruling[] = [];
      let input: Call["input"] | undefined;
      for (const guard of having("beforeTool")) {
        const said = (await guard.beforeTool?.(callOf({ ...facts, input: input ?? facts.input }))) ?? {};
        if (said.decision === "deny") return said;
        if (said.decision) rulings.push({ decision: said.decision, reason: said.reason });
        input = said.input ?? input;
      }
      const reason = facts.hypothetical ? undefined : await trace()?.before(facts);
      return reason ? { decision: "deny", reason } : { ...strictest(rulings), input };
    },
    async beforeRun(facts) {
      for (const guard of guards) await guard.beforeRun?.(callOf(facts));
      if (isolation) return isolation.noteWrite(facts);
      await trace()?.takeBase();
      const end = await links.checkpoints?.beginChildCall(facts);
      const current = trace();
      if (end && current) current.onCallEnd(facts.id, end);
      else await end?.();
    },
    async afterTool({ call, result }) {
      await trace()?.after(call, result);
      let revised: CallResult | undefined;
      for (const guard of having("afterTool")) {
        revised = (await guard.afterTool?.(callOf(call), revised ?? result)) ?? revised;
      }
      return revised;
    },
  };
}

/** For a tool that only the child is offered. */
function standIn({ name, effect }: CallFacts): Tool {
  const run = () => Promise.reject(new Error(`${name} is a tool of the child that calls it.`));
  return { name, effect, description: "", schema: z.unknown(), run };
}

/** Children's questions reach the user one at a time, so that "always allow" also answers those that wait. */
export function createAsker({ host, links }: Scope): (from: string) => Approver | undefined {
  const inTurn = oneAtATime();
  return (label) => {
    if (!host.attended) return undefined;
    return (question, signal) =>
      inTurn(async () => {
        const rules = (question.kind === "approval" && question.rules) || [];
        const granted = links.granted?.() ?? [];
        if (rules.length > 0 && rules.every((rule) => granted.includes(rule))) return { allow: true };
        return host.ask({ ...question, from: question.from ? `${label} > ${question.from}` : label }, signal);
      }, signal);
  };
}
