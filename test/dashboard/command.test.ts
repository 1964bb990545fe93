import { expect, it } from "vitest";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { workspace } from "../support/workspace.ts";
import { started } from "./support.ts";

it("shows a real run: the list of status --json, a false claim, the diff, the attestation, and the transcript with its child", async () => {
  const space = workspace({ "issues/1.md": "# 합계를 고치기\n", "check.sh": "grep -q 3 sum.txt\n" });
  const model = await mock([
    { calls: [{ name: "Write", input: { file_path: "sum.txt", content: "4\n" } }] },
    "All done.",
    { calls: [{ name: "Write", input: { file_path: "sum.txt", content: "3\n" } }] },
    { calls: [{ name: "Agent", input: { description: "Review", prompt: "Look at sum.txt." } }] },
    "The sum is right.",
    "Done.",
  ]);
  const flags = ["--board", "issues", "--once", "--contract", "none", "--check", "sh check.sh", "--sandbox", "off"];
  const run = await gaffer(space, ["dispatch", ...flags, "--trust"], { env: model.env });
  expect(run.code, run.stderr).toBe(0);

  const { get, child, done } = await started(space);
  const { issues } = (await gaffer(space, ["status", "--json"])).json();
  expect(issues).toMatchObject([{ id: "1", outcome: "verified" }]);
  expect(await get("issues")).toEqual({ issues });
  expect((await get("issues/1/changes")).files).toEqual([{ path: "sum.txt", added: 1, removed: 0 }]);
  expect(await get("issues/1/attestation")).toMatchObject({ commit: issues[0].commit, commands: ["sh check.sh"] });
  expect((await get("board")).rows[0].tallies).toMatchObject([{ refused: 1, held: true }]);
  const { steps } = await get(`issues/1/transcripts/${(await get("issues/1")).attempts[0].key}`);
  expect(steps.filter(({ kind }) => kind === "call").map(({ name }) => name)).toEqual(["Write", "Write", "Agent"]);
  expect(steps.find(({ kind }) => kind === "child").steps).toContainEqual({ kind: "said", text: "The sum is right." });

  child.kill("SIGTERM");
  expect((await done).code).toBe(143);
});

it("says what is wrong with a port, a key or a folder", async () => {
  const space = workspace();
  const { port } = new URL((await started(space)).url);
  const complaints = [
    [["--port", port], `Port ${port} is in use`],
    [["--port", "70000"], "Expected a port"],
    [["--key", "none.pub"], "Cannot read a key from none.pub"],
    [[], "not in a git repository", { cwd: space.home }],
  ];
  for (const [flags, text, options] of complaints) {
    const { code, stderr } = await gaffer(space, ["dashboard", ...flags], options);
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(text) });
  }
});
