import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { memoryStore } from "../../src/core/log/log.ts";
import { applyUpdate, openBlockers } from "../../src/features/tasks/task.ts";
import { call, open, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const create = (subject, description = "") => call("TaskCreate", { subject, description });
const update = (taskId, fields) => call("TaskUpdate", { taskId, ...fields });
const space = (files) => workspace(files, { git: false });

test("a task waits for its blockers, cycles are refused, and ids are not reused", async () => {
  const { run, session } = await open(space(), [
    create("Build"),
    create("Ship", "To production"),
    update("2", { addBlockedBy: ["1"] }),
    update("1", { subject: "Renamed", addBlockedBy: ["2"] }),
    update("2", { status: "in_progress" }),
    update(1, { status: "completed" }),
    call("TaskGet", { taskId: "2" }),
    update("2", { status: "deleted" }),
    create("Party"),
    "Done",
  ]);
  const { results } = await run();
  expect(results[0].data).toEqual({ task: { id: "1", subject: "Build" } });
  expect(results[2].text).toBe("#2 [pending] Ship (blocked by #1)");
  expect(results[3].text).toContain("cycle");
  expect(results[4].text).toContain("blocked by task 1");
  const statusChange = { from: "pending", to: "completed" };
  expect(results[5].data).toEqual({ success: true, taskId: "1", updatedFields: ["status"], statusChange });
  expect(results[6].text).toBe("#2 [pending] Ship\nTo production");
  expect(await session.command("/tasks")).toBe("#1 [completed] Build\n#3 [pending] Party");
});

test("the list survives a fork, which then goes its own way, and a host's own store", async () => {
  const place = space();
  const first = await open(place, [create("Build"), "Done"]);
  await first.run();
  const fork = await open(place, [create("Ship"), "Done"], { resume: first.session.id, fork: true });
  await fork.run();
  expect(await fork.session.command("/tasks")).toBe("#1 [pending] Build\n#2 [pending] Ship");
  expect(await first.session.command("/tasks")).toBe("#1 [pending] Build");
  const inMemory = await open(place, [], { store: memoryStore([...fork.session.entries]) });
  expect(await inMemory.session.command("/tasks")).toContain("#2 [pending] Ship");
});

test("of several sessions that claim one task at once, exactly one gets it", async () => {
  const place = space();
  const path = join(place.root, "team", "tasks.json");
  const script = [update("1", { owner: "new" }), update("1", { owner: "" }), "Done"];
  const lead = await open(place, [create("Build"), "Done", ...script], { taskList: { path } });
  await lead.run();
  const enlist = (owner) =>
    open(place, [update("1", { status: "in_progress" }), create(owner), "Done"], { taskList: { path, owner } });
  const members = await Promise.all(["a", "b", "c", "d"].map(enlist));
  const runs = await Promise.all(members.map((member) => member.run()));
  expect(runs.filter(({ results }) => !results[0].isError)).toHaveLength(1);
  expect(runs.map(({ results }) => results[1].data.task.id).sort()).toEqual(["2", "3", "4", "5"]);
  expect(await lead.session.command("/tasks")).toMatch(/^#1 \[in_progress\] Build \(owner: [a-d]\)/);
  const [taken, released] = (await lead.run()).results;
  expect(taken.text).toContain("To reassign it");
  expect(released.text).toBe("#1 [pending] Build");
});

test("a damaged shared list is named, and not overwritten", async () => {
  const place = space();
  const path = join(place.root, "tasks.json");
  writeFileSync(path, '{"version":2}');
  const { results } = await (await open(place, [create("Build"), "Done"], { taskList: { path } })).run();
  expect(results[0].text).toContain(`${path} is not a task list`);
  expect(readFileSync(path, "utf8")).toBe('{"version":2}');
});

test("a hook that blocks refuses a creation or a completion", async () => {
  const gate = (command) => [{ hooks: [{ type: "command", command }] }];
  const hooks = {
    TaskCreated: gate("if grep -q Secret; then echo No secrets >&2; exit 2; fi"),
    TaskCompleted: gate("cat > payload.json; echo Tests fail >&2; exit 2"),
  };
  const place = space();
  const script = [create("Build", "All of it"), create("Secret"), update("1", { status: "completed" }), "Done"];
  const { run, session } = await open(place, script, { settings: { hooks } });
  const { results } = await run();
  expect(results[1].text).toContain("No secrets");
  expect(results[2].text).toContain("Tests fail");
  expect(await session.command("/tasks")).toBe("#1 [pending] Build");
  const payload = { task_id: "1", task_subject: "Build", task_description: "All of it" };
  expect(JSON.parse(place.read("payload.json"))).toMatchObject(payload);
});

test("a compaction keeps the open tasks word for word, whatever the summary says", async () => {
  const script = [
    create("Old"),
    create("Build", "Line one\n둘째 줄"),
    update("1", { status: "completed" }),
    "Filler. ".repeat(3_000),
    "Next",
    "Done",
  ];
  const { run, model } = await open(space(), script, { contextStrategy: { summarize: async () => "Work began." } });
  await run();
  await run("More");
  await run("/compact");
  await run("Go on");
  const shown = seen(model.requests.at(-1));
  expect(shown).not.toContain("Created task");
  expect(shown).toContain("Open tasks:\n#2 [pending] Build\nLine one\n둘째 줄");
});

test("whatever dependencies are accepted, every task can still be finished", () => {
  const id = fc.integer({ min: 1, max: 6 }).map(String);
  fc.assert(
    fc.property(
      fc.array(fc.tuple(id, id, fc.constantFrom("addBlocks", "addBlockedBy")), { maxLength: 30 }),
      (services) => {
        const tasks = [..."123456"].map((id) => ({
          id,
          subject: id,
          description: "",
          status: "pending",
          blockedBy: [],
        }));
        for (const [taskId, other, way] of services) {
          try {
            applyUpdate(tasks, { taskId, [way]: [other] });
          } catch (error) {
            expect(error.message).toContain("cycle");
          }
        }
        for (const _ of tasks) {
          const ready = tasks.find((task) => task.status === "pending" && openBlockers(tasks, task).length === 0);
          expect(ready).toBeDefined();
          applyUpdate(tasks, { taskId: ready.id, status: "completed" });
        }
      },
    ),
  );
});
