import type { Command } from "../../core/extension.ts";
import type { Verification } from "../../core/verification.ts";
import type { Desk } from "./verdicts.ts";

/** `report` makes a verdict the outcome of the run. */
export function gateCommands(desk: Desk, report: (verification: Verification) => void): Command[] {
  const actions = () => import("./actions.ts");
  return [
    {
      name: "verify",
      description: "Run the checks now",
      run: async () => (await actions()).verifyNow(desk, report),
    },
    {
      name: "ledger",
      description: "List this session's claims beside their evidence",
      run: async () => (await actions()).showLedger(desk),
    },
    {
      name: "accept-tests",
      description: "Accept the changed tests of the last verdict",
      instant: true,
      run: async () => (await actions()).acceptTests(desk),
    },
    {
      name: "proof",
      description: "Say whether the files as they are now are verified",
      instant: true,
      run: async () => (await actions()).proof(desk),
    },
    {
      name: "checks",
      description: "Show the checks, or choose when a detected one runs",
      argumentHint: "[auto|manual]",
      instant: true,
      run: async (args) => (await actions()).chooseChecks(desk, args),
    },
  ];
}
