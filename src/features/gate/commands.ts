import type { Command } from "../../core/extension.ts";
import type { VerifyOutcome } from "./actions.ts";
import type { GateContext } from "./context.ts";

export function gateCommands(gate: GateContext, outcome: VerifyOutcome): Command[] {
  const actions = () => import("./actions.ts");
  return [
    {
      name: "verify",
      description: "Run the checks now, or find the changes that no test notices",
      argumentHint: "[untested]",
      // It runs a detected check without asking for permission.
      needsOwner: () => Boolean(gate.plan().detected),
      run: async (args) => (await actions()).verifyNow(gate, args, outcome),
    },
    {
      name: "ledger",
      description: "List this session's claims beside their evidence",
      run: async () => (await actions()).showLedger(gate),
    },
    {
      name: "accept-tests",
      description: "Accept the changed tests or suspect code of the last verdict",
      instant: true,
      needsOwner: () => true,
      run: async () => (await actions()).acceptTests(gate),
    },
    {
      name: "proof",
      description: "Say what is proven of the files as they are now",
      instant: true,
      run: async () => (await actions()).proof(gate),
    },
    {
      name: "checks",
      description: "Show the checks, name one, stop them, or choose when a detected one runs",
      argumentHint: "[command|save|forget|auto|manual|stop]",
      instant: true,
      needsOwner: (choice) => choice !== "",
      run: async (args) => (await import("./checks-command.ts")).checksCommand(gate, args),
    },
  ];
}
