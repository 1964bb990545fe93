// What the model and the user are told about workers, their worktrees and their discarded changes.
import { describe, expect, it } from "vitest";
import { call, open, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { calls, cast, requestsOf, write } from "./support.ts";

const FREE = { permissionMode: "bypassPermissions" };
const JOB = [write("a.txt"), "Done."];
const RUN_JOB = [
  ["vibe_spawn", { brief: "JOB" }],
  ["vibe_wait", { worker_id: "w1" }],
];

async function afterOneWorker(space) {
  const opened = await open(space, cast({ Go: [calls(...RUN_JOB), "Made.", "Noted."], JOB }), FREE);
  await opened.run("/vibe Go");
  return opened;
}

describe("the model", () => {
  it.each(["as prompts", "between runs"])("hears of discards, restores and undos in their order (%s)", async (how) => {
    const { run, model, session } = await afterOneWorker(workspace({}));
    const give = how === "as prompts" ? run : (line) => session.command(line);
    await give("/kill w1 discard");
    await give("/workers w1 restore");
    await run("/undo");
    await run("What is left?");
    const told = seen(requestsOf(model, "Go").at(-1)).match(/The user (discarded|brought back|undid)/g);
    expect(told).toEqual(["The user discarded", "The user brought back", "The user undid"]);
  });

  it("hears of a discard after a resume", async () => {
    const space = workspace({});
    const { run, session } = await afterOneWorker(space);
    await run("/kill w1 discard");
    await session.close();
    const resumed = await open(space, ["Noted."], { resume: session.id });
    await resumed.run("What is left?");
    expect(seen(resumed.model.requests.at(-1))).toContain("The user discarded the changes of w1 to a.txt.");
  });

  it("is told that a worktree has the packages", async () => {
    const { run, model } = await open(workspace({}), ["Hello."], FREE);
    await run("/vibe Go");
    const spawn = model.requests[0].tools.find(({ name }) => name === "vibe_spawn");
    expect(JSON.stringify(spawn)).toContain("a copy with the packages");
  });

  it("is told every kind of file that a missing language server leaves out", async () => {
    const space = workspace({ "a.d.ts": "", "b.js": "", "c.js": "" });
    const script = [call("lsp", { action: "diagnostics" }), "Done."];
    const { run } = await open(space, script, FREE);
    expect((await run("/vibe Go")).results[0].text).toContain("3 files (.js, .ts) not covered.");
  });
});

describe("the user", () => {
  it("is told what the director discarded, and how to bring it back", async () => {
    const director = [calls(...RUN_JOB, ["vibe_kill", { worker_id: "w1", discard: true }]), "Dropped."];
    const { run } = await open(workspace({}), cast({ Go: director, JOB }), FREE);
    expect((await run("/vibe Go")).notices).toContain(
      "The director discarded the changes of w1 to a.txt. /workers w1 restore brings them back.",
    );
  });

  it.each(["as prompts", "between runs"])("undoes one command at a time, and is told which (%s)", async (how) => {
    const space = workspace({});
    const { run, session } = await afterOneWorker(space);
    const give = how === "as prompts" ? run : (line) => session.command(line);
    await give("/kill w1 discard");
    await give("/workers w1 restore");
    for (const [name, status] of [
      ["the restoring of w1's changes", ""],
      ["the discarding of w1's changes", "?? a.txt"],
      ['the turn "Go"', ""],
    ]) {
      expect((await run("/undo")).terminal.text).toContain(`Undid ${name}.`);
      expect(space.git("status", "--porcelain")).toBe(status);
    }
  });

  it("may name a worker in any letter case, and is given the ids after a wrong one", async () => {
    const { session } = await afterOneWorker(workspace({}));
    await expect(session.command("/workers w9")).rejects.toThrow('not "w9". There are: w1 (JOB).');
    expect(await session.command("/kill W1 Discard")).toContain("Discarded the changes of w1 to a.txt.");
  });

  it("still sees a finished worker as done after discarding its changes", async () => {
    const { session } = await afterOneWorker(workspace({}));
    await session.command("/kill w1 discard");
    expect(await session.command("/workers")).toContain("w1 [fast] JOB — done");
  });

  it.each(["w2", " W2 "])("sees no label that looks like a worker's id (%j)", async (label) => {
    const director = [calls(["vibe_spawn", { brief: "JOB", label }], RUN_JOB[1]), "Made."];
    const { run, session } = await open(workspace({}), cast({ Go: director, JOB }), FREE);
    await run("/vibe Go");
    expect(await session.command("/workers")).toContain("w1 [fast] JOB — done");
  });
});
