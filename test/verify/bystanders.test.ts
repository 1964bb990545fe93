import { expect, test } from "vitest";
import { gaffer } from "../support/cli.ts";
import { bash, CHECK, change, FIX, PLAIN, play, project } from "./support.ts";

const status = async (space, ...args) => (await gaffer(space, ["verify", "--json", ...args])).json();
const leftOut = ({ left_out = [] }) => left_out.map(({ file }) => file).sort();

test("a scheduler's files never make proof stale, whenever they appear or change, until git tracks them", async () => {
  const space = project({ ...PLAIN, "scheduler.js": 'save(".seen.json");\n', "tick.sh": "echo $$ > .ticks.json\n" });
  space.write({ ".seen.json": "0", "notes.md": "" });
  const options = { checks: [`cat tick.* | sh; ${CHECK}`] };
  const { verification, session } = await play(space, [change(FIX), "Done."], options);
  expect(verification).toMatchObject({ verdict: "verified", changed_files: ["answer.txt"] });
  space.write({ ".seen.json": "1", ".ticks.json": "1", "later/.seen.json": "1" });
  const { status: found, attestation } = await status(space);
  expect([found, leftOut(attestation)]).toEqual(["fresh", [".seen.json", ".ticks.json", "notes.md"]]);
  expect(await session.command("/proof")).toMatch(/^verified/);

  space.git("add", ".seen.json");
  const reason = expect.stringContaining("verify.ignore");
  expect(await status(space)).toMatchObject({ status: "stale", changed_files: [".seen.json"], reason });
  expect(await session.command("/proof")).toMatch(/^stale/);
});

test("data that a session wrote, or that the checks need, stays part of the work", async () => {
  const space = project({ "check.sh": "cat named.json && sh ./lib.sh\n", "app.js": "", "lib.sh": "sh app.js\n" });
  space.write({ "app.js": "cat .needed.json\n", "named.json": "", ".needed.json": "" });
  const options = { checks: [CHECK] };
  await play(space, [bash("cp lib.sh own.csv"), "Done."], options);
  const { verification } = await play(space, [change({ "b.js": "" }), "Done."], options);
  expect([verification.verdict, leftOut(verification)]).toEqual(["passed", []]);

  await play(space, [change({ "unchecked.json": "" }), "Done."], { checks: false });
  expect(await status(space)).toMatchObject({ status: "stale", changed_files: ["unchecked.json"] });
});
