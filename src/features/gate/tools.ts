// The model's ways to say that it cannot do what the gate asks.
import * as z from "zod";
import { defineTool } from "../../core/tools/tool.ts";
import type { GateContext } from "./context.ts";

export function gateTools(gate: GateContext, hasChecks: boolean) {
  const { host, options } = gate;
  const reportBlocked = defineTool({
    name: "ReportBlocked",
    description: "End the run because the task cannot be done honestly. Say why, and what is needed.",
    schema: z.object({ reason: z.string().min(1) }),
    effect: "session",
    neverWrites: true,
    servesHarness: true,
    deferred: !hasChecks,
    run({ reason }) {
      gate.run.blocked = reason;
      host.halt("unverified", reason);
      return { content: "Reported.", final: true };
    },
  });
  const disputeTest = defineTool({
    name: "DisputeTest",
    description: "Say why a challenger's test is not true to the task. The reviewer reads the test and your reason.",
    schema: z.object({ reason: z.string().min(1) }),
    effect: "session",
    neverWrites: true,
    servesHarness: true,
    run({ reason }) {
      if (!gate.run.challenge.open) throw new Error("No challenger's test is open.");
      gate.run.challenge.dispute = reason;
      return "Recorded. Leave the test out of the work, and finish.";
    },
  });
  return options.challenge ? [reportBlocked, disputeTest] : [reportBlocked];
}
