import { expect, test } from "vitest";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { workspace } from "../support/workspace.ts";
import { call, skill } from "../workers/support.ts";
import { faultsContract } from "./faults-contract.ts";

faultsContract("local");

const edit = call("Bash", { command: "touch made; sleep 0.1" });
const look = call("Bash", { command: "ls" });

test.each([
  ["failed", "init-project,team", [skill("init-project"), edit, skill("team"), look]],
  ["verified", "team,init-project", [skill("team"), edit, skill("init-project")]],
  ["verified", "team", [call("Bash", { command: "touch early" }), skill("team"), edit]],
])("a skill counts unless it is loaded only after the work: %s for %s", async (outcome, contract, steps) => {
  const model = await mock([...steps, "Done."]);
  const flags = ["--check", "test -f made", "--sandbox", "off", "--attempts", "1", "--contract", contract, "--json"];
  const report = (await gaffer(workspace(), ["run", "Make it", ...flags], { env: model.env })).json();
  expect(report.outcome).toBe(outcome);
  expect(/only after the work/.test(report.reason)).toBe(outcome === "failed");
});
