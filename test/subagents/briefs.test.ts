import { describe, expect, it } from "vitest";
import { runBriefs } from "../../src/sdk/index.ts";
import { scriptedModel } from "../../src/testing/index.ts";
import { workspace } from "../support/workspace.ts";
import { cast, HANG, lastSeenBy, write } from "./support.ts";

const brief = (id, ...after) => ({ id, prompt: `Task-${id}`, after });

describe("runBriefs", () => {
  it("keeps the order and the limit, passes reports on, skips what follows a failure, and checks the whole", async () => {
    const { cwd, env } = workspace();
    const model = scriptedModel(
      cast({
        "Task-last": ["Reviewed."],
        "Task-a": [write("a.txt"), "Wrote a."],
        "Task-b": [write("b.txt"), "Wrote b."],
      }),
    );
    const running = new Set();
    const crowds = [];
    const onEvent = ({ topic, data }) =>
      topic === "worker" && crowds.push(running[data.state === "running" ? "add" : "delete"](data.id) && running.size);
    const briefs = [brief("last", "a", "b"), brief("a"), brief("b"), { id: "c", prompt: "None" }, brief("d", "c")];
    const options = { cwd, env, model, onEvent, permissionMode: "acceptEdits", checks: ["cat a.txt b.txt"] };
    const { results, verification } = await runBriefs(briefs, { ...options, concurrency: 2 });
    expect(results.map(({ status }) => status)).toEqual(["completed", "completed", "completed", "failed", "skipped"]);
    expect(Math.max(...crowds)).toBe(2);
    expect(lastSeenBy(model, "Task-last")).toMatch(/> Wrote a\.[\s\S]*> Wrote b\./);
    expect(verification).toMatchObject({ verdict: "verified", changed_files: ["a.txt", "b.txt"] });
  });

  it("stops when its signal fires", async () => {
    const { cwd, env } = workspace();
    const stop = new AbortController();
    const model = scriptedModel(() => stop.abort() ?? HANG);
    const outcome = await runBriefs([brief("a"), brief("b")], { cwd, env, model, concurrency: 1, signal: stop.signal });
    expect(outcome).toMatchObject({ results: [{ status: "failed" }, { status: "skipped" }], verification: undefined });
  });

  it.each([
    [[brief("a"), brief("a")], "Two briefs have the id a"],
    [[brief("a", "z")], "comes after z, which is no brief"],
    [[brief("a", "b"), brief("b", "a"), brief("c")], "wait on a cycle, so none could start: a, b."],
  ])("refuses an order that cannot be kept", (briefs, message) => expect(runBriefs(briefs)).rejects.toThrow(message));
});
