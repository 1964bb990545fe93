import fc from "fast-check";
import { expect, test } from "vitest";
import { NOTIFICATION_CHANNELS } from "../../src/config/settings/notification-channels.ts";
import { createAttentionPolicy, LONG_WORK_MS, PRESENT_MS } from "../../src/tui/attention/policy.ts";
import { taskLines } from "../../src/tui/running/task-panel.ts";
import { notificationSequence, titleSequence } from "../../src/tui/terminal/signals.ts";

const SEEDED = { seed: 20, numRuns: 200 };
const STEP_MS = 200;

test("no text adds a control character to a title or a notification", () => {
  const controls = (text) => text.replace(/\P{Cc}/gu, "");
  const unit = fc.constantFrom("\x1b", "\x07", "\x9c", "\x9b", "\x18", "\n", "\t", "\\", "]0;", "[2J", ";", "한", "a");
  const holds = (text, channel, env) => {
    expect(controls(titleSequence(text))).toBe(controls(titleSequence("")));
    expect(controls(notificationSequence(text, channel, env))).toBe(controls(notificationSequence("", channel, env)));
  };
  const envs = fc.constantFrom({}, { TMUX: "1" }, { TERM: "xterm-kitty" });
  fc.assert(fc.property(fc.string({ unit }), fc.constantFrom(...NOTIFICATION_CHANNELS), envs, holds), SEEDED);
});

test("a user who has just pressed a key is never called, and one who is away is called once for a piece of work", () => {
  const stretch = fc.record({
    activity: fc.constantFrom("working", "question"),
    steps: fc.integer({ min: 1, max: 60 }),
    startsWithKey: fc.boolean(),
    endsInGap: fc.boolean(),
  });
  const holds = (stretches) => {
    const policy = createAttentionPolicy();
    let [now, lastKeyAt, lastBusyAt, callsSinceKey] = [0, 0, 0, 0];
    function step(activity) {
      now += STEP_MS;
      if (activity !== "idle") lastBusyAt = now;
      if (!policy.look(activity, now, lastKeyAt)) return;
      expect(now - lastKeyAt).toBeGreaterThanOrEqual(PRESENT_MS);
      expect(++callsSinceKey).toBe(1);
    }
    for (const { activity, steps, startsWithKey, endsInGap } of stretches) {
      if (startsWithKey) [lastKeyAt, callsSinceKey] = [now + 1, 0];
      for (let at = 0; at < steps; at++) step(activity);
      if (endsInGap) step("idle");
    }
    while (policy.isOpen()) step("idle");
    if (lastBusyAt - lastKeyAt > LONG_WORK_MS + STEP_MS) expect(callsSinceKey).toBe(1);
  };
  fc.assert(fc.property(fc.array(stretch, { minLength: 1, maxLength: 6 }), holds), SEEDED);
});

test("a late look that falls between two steps of the work does not take it for finished", () => {
  const policy = createAttentionPolicy();
  const looks = { 0: "working", 20000: "working", 25000: "idle", 25200: "working", 25400: "idle", 26000: "idle" };
  const calledAt = Object.keys(looks).filter((now) => policy.look(looks[now], Number(now), 0));
  expect(calledAt).toEqual(["26000"]);
});

test("the task panel keeps to its rows, and leaves out a task in progress only for another", () => {
  const statuses = fc.array(fc.constantFrom("pending", "in_progress", "completed", "deleted"), { maxLength: 30 });
  const holds = (all, rows) => {
    const tasks = all.map((status, at) => ({ id: `${at}`, subject: `${status}\nmore`, status, blockedBy: [] }));
    const lines = taskLines(tasks, rows).flatMap((line) => line.split("\n"));
    const inProgress = (texts) => texts.filter((text) => text.includes("in_progress")).length;
    expect(lines.length).toBeLessThanOrEqual(rows + 1);
    expect(inProgress(lines)).toBe(Math.min(rows, inProgress(all)));
  };
  fc.assert(fc.property(statuses, fc.nat(5), holds), SEEDED);
});
