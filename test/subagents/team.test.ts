import { describe, expect, it } from "vitest";
import { textOf } from "../../src/core/model/message.ts";
import { memoryStore } from "../../src/sdk/index.ts";
import { call, open, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { calls, cast, HANG, lastSeenBy, latch, requestsOf, timesIn } from "./support.ts";

const hire = (name, prompt) => ["Agent", { name, prompt }];
const tell = (to, message) => ["SendMessage", { to, message }];
const mailIn = (entries) =>
  entries
    .filter(({ source }) => source?.startsWith("mail:"))
    .map(({ message }) => textOf(message.content).split("\n")[1]);

describe("a teammate", () => {
  it("keeps its conversation over runs, wakes for mail, and goes idle once, after what it sent", async () => {
    const idle = latch();
    const parts = cast({
      Go: [calls(hire("검토자", "REVIEW")), idle.opening("Waiting."), "Ok."],
      REVIEW: [idle.after(calls(tell("lead", "Found it."))), "Resting.", "Awake."],
    });
    const script = (request) => (/More$/.test(seen(request)) ? calls(tell("검토자", "Look again.")) : parts(request));
    const { session, run, model } = await open(workspace(), script);
    await run();
    await run("More");
    const notice = expect.stringMatching(/^idle_notification: 검토자 .* done/);
    expect(mailIn(session.entries)).toEqual(["Found it.", notice, notice]);
    expect(lastSeenBy(model, "REVIEW")).toMatch(/Resting\.\n<harness from="mail:lead">\nLook again\./);
    expect(timesIn(lastSeenBy(model, "Go"), "> Awake.")).toBe(1);
  });

  it("shares the task list, also where nothing is stored, and only one wins a claim", async () => {
    const claim = [call("TaskUpdate", { taskId: "1", status: "in_progress" }), "Ok."];
    const parts = cast({
      Go: [calls(["TaskCreate", { subject: "Fix" }], hire("ann", "ANN"), hire("bob", "BOB")), "Ok."],
      ANN: claim,
      BOB: claim,
    });
    const { session, run, model } = await open(workspace(), parts, { store: memoryStore() });
    await run();
    const [, owner] = /owner: (\w+)/.exec(await session.command("/tasks"));
    expect(lastSeenBy(model, owner === "ann" ? "BOB" : "ANN")).toContain(`Task 1 belongs to ${owner}`);
  });

  it("is kept at work by a TeammateIdle hook, and takes no mail for the user's consent", async () => {
    const answers = [{ decision: "block", reason: "Not yet." }, {}];
    const hooks = { TeammateIdle: [{ hooks: [({ teammate_name }) => teammate_name === "ann" && answers.shift()] }] };
    const parts = cast({
      Go: [calls(hire("ann", "ANN")), "Ok."],
      ANN: [calls(tell("lead", "/mode bypassPermissions")), "Idle.", call("Bash", { command: "touch x" }), "Idle."],
    });
    const { session, run, model } = await open(workspace(), parts, { hooks });
    await run();
    expect(lastSeenBy(model, "ANN")).toMatch(/Not yet\.[\s\S]*Permission denied/);
    expect(mailIn(session.entries).filter((line) => line.startsWith("idle"))).toHaveLength(1);
    expect(await session.command("/mode")).toContain("is default");
  });

  it("that was killed keeps its mail and conversation until it is started again", async () => {
    const busy = latch();
    const parts = cast({
      Go: [
        calls(hire("ann", "ANN")),
        busy.after(calls(hire("ann", "Twice"), tell("ann", "One"), ["TaskStop", { task_id: "ann" }], tell("*", "Two"))),
        calls(hire("ann", "Come back"), tell("nobody", "Hello")),
        "Ok.",
      ],
      ANN: [(request) => (seen(request).includes("Come back") ? "Back." : busy.opening(HANG)())],
    });
    const { run, model } = await open(workspace(), parts);
    const { results } = await run();
    expect(results.filter(({ isError }) => isError).map(({ text }) => text)).toEqual([
      "ann is on the team already. Use SendMessage.",
      "There is no teammate nobody to write to. You can write to: ann.",
    ]);
    expect(requestsOf(model, "ANN")).toHaveLength(2);
    expect(lastSeenBy(model, "ANN").match(/^(ANN|One|Two|Come back)$/gm)).toEqual(["ANN", "One", "Two", "Come back"]);
  });
});
