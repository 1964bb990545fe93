// Sessions whose checks run behind the conversation. The terminal's side is in interop/terminal-gate.test.ts.
import { expect, test, vi } from "vitest";
import { notesOf } from "../../src/core/log/topic.ts";
import { topics } from "../../src/sdk/index.ts";
import { CHECK, heldProject, MENDED, write } from "../support/held-check.ts";
import { isRunning } from "../support/processes.ts";
import { call, open, seen } from "../support/session.ts";

const OPTIONS = {
  backgroundChecks: true,
  settingSources: ["user"],
  permissionMode: "bypassPermissions",
  approver: () => ({ allow: false }),
};
const settingsWith = (more = {}) => ({ ".gaffer/settings.json": { verify: { checks: [CHECK] }, ...more } });
const project = (more) => heldProject({ home: settingsWith(more) });
const verdictsOf = (session) => notesOf(topics.verdict, session.entries).map(({ verification }) => verification);
const until = (holds) => vi.waitUntil(holds, { timeout: 50_000 });

/** An approver that answers a choice only when the test does. */
function heldQuestions() {
  const asked: { question: string; answer(label: string): void }[] = [];
  const approver = ({ choices: [{ question }] }) =>
    new Promise((resolve) => {
      asked.push({ question, answer: (label) => resolve({ allow: true, answers: { [question]: label } }) });
    });
  return { approver, asked };
}

/** Listens for notices, and for a verdict that does not go back to the model. */
function finalVerdict() {
  const notices: string[] = [];
  let verification: unknown;
  function onEvent(event) {
    if (event.type === "notice") notices.push(event.text);
    verification ??= topics.backgroundChecks.read(event)?.final;
  }
  return { onEvent, notices, final: () => until(() => verification) };
}

test("without the option, a run waits for its verdict", async () => {
  const space = project();
  space.release();
  const { run } = await open(space, [write(MENDED), "Fixed."], { ...OPTIONS, backgroundChecks: undefined });
  expect((await run()).terminal.verification.verdict).toBe("verified");
});

test("a Stop hook runs before the checks start, and what it writes is checked", async () => {
  const command = 'wc -l < "$HOME/runs" | tr -d " " > runs-before.sh';
  const space = project({ hooks: { Stop: [{ hooks: [{ type: "command", command }] }] } });
  space.release();
  const { session, run } = await open(space, [write(MENDED), "Fixed."], OPTIONS);
  expect((await run()).terminal.verification).toBeUndefined();
  const { changed_files } = await until(() => verdictsOf(session)[0]);
  expect([changed_files, space.read("runs-before.sh")]).toEqual([["runs-before.sh", "sum.sh"], "0\n"]);
});

test("an edit that the user refuses leaves the check running", async () => {
  const space = project();
  const edit = call("Write", { file_path: "new.sh", content: "true" });
  const { session, run } = await open(space, [write(MENDED), "Fixed.", edit, "Refused."], OPTIONS);
  await run();
  const pid = await space.started(1);
  await session.setMode("default");
  await run();
  space.release();
  expect(await until(() => verdictsOf(session)[0])).toMatchObject({ verdict: "verified", changed_files: ["sum.sh"] });
  expect(space.runs()).toEqual([pid]);
});

test("an edit after a verdict that came in the same run is not credited with that verdict's test", async () => {
  const space = project();
  async function afterTheVerdict() {
    space.release();
    await until(() => verdictsOf(session)[0]);
    return write("true", "other.sh");
  }
  const { session, run } = await open(space, [write(MENDED), "Fixed.", afterTheVerdict, "Added."], OPTIONS);
  await run();
  await run();
  await until(() => verdictsOf(session)[1]);
  expect(verdictsOf(session)).toMatchObject([
    { verdict: "verified", changed_files: ["sum.sh"] },
    { verdict: "passed", changed_files: ["other.sh"] },
  ]);
});

test("a subagent that reads leaves the check alone, and one that writes ends it", async () => {
  const space = project();
  const delegate = call("Agent", { description: "Help", prompt: "Help" });
  const reading = [delegate, call("Read", { file_path: "sum.sh" }), "Read.", "It adds."];
  const writing = [delegate, write("true", "other.sh"), "Written.", "Added."];
  const { session, run } = await open(space, [write(MENDED), "Fixed.", ...reading, ...writing], OPTIONS);
  await run();
  const pid = await space.started(1);
  await run();
  expect(isRunning(pid)).toBe(true);
  await run();
  expect(isRunning(pid)).toBe(false);
  space.release();
  expect((await until(() => verdictsOf(session)[0])).changed_files).toEqual(["other.sh", "sum.sh"]);
});

test("a failure that has not reached the model is dropped by /undo", async () => {
  const space = project();
  space.release();
  const { session, model, run } = await open(space, [write("echo 0"), "Fixed.", "Hello."], OPTIONS);
  await run();
  await until(() => session.hasPendingInput);
  await run("/undo");
  expect(session.hasPendingInput).toBe(false);
  await run();
  expect(seen(model.requests[2])).not.toContain("FAIL");
});

test("/rewind ends the check, whether the files go back or only the conversation", async () => {
  const space = project();
  const { session, run } = await open(space, [write(MENDED), "Fixed.", write("echo 0"), "Fixed."], OPTIONS);
  await run();
  const first = await space.started(1);
  await run("/rewind 1 files");
  expect([isRunning(first), space.git("status", "--porcelain")]).toEqual([false, ""]);

  await run();
  const second = await space.started(2);
  await run("/rewind 1 conversation");
  expect([isRunning(second), session.hasPendingInput]).toEqual([false, false]);
  expect(verdictsOf(session).map(({ verdict }) => verdict)).toEqual(["unchecked", "unchecked"]);
});

test("a failure of undone work does not reach the model with text that joins the run of /undo", async () => {
  const space = project();
  space.release();
  const { session, model, run } = await open(space, [write("echo 0"), "Fixed.", "Hello.", "Again."], OPTIONS);
  await run();
  await until(() => session.hasPendingInput);
  const undoing = session.run("/undo");
  session.send("Say hello");
  expect((await undoing).text).toBe("Hello.");
  expect([model.requests.length, session.hasPendingInput]).toEqual([3, false]);
});

test("a pause that comes after the verdict does not lose the failure", async () => {
  const space = heldProject({ files: { "package.json": { scripts: { test: CHECK } } } });
  space.env.npm_config_update_notifier = "false";
  space.release();
  const { approver, asked } = heldQuestions();
  const options = { ...OPTIONS, detectChecks: true, approver };
  const { session, run } = await open(space, [write("Adds.", "README"), "Noted."], options);
  await run();
  const { answer } = await until(() => asked[0]);
  expect(await session.command("/checks pause")).toBe("No check is running.");
  answer("Send the model back");
  await until(() => session.hasPendingInput);
});

test("a check that fails while a file is saved runs again, so that its verdict is of the files that it saw", async () => {
  const space = project();
  const { session, run } = await open(space, [write(MENDED), "Fixed."], OPTIONS);
  await run();
  await space.started(1);
  space.write({ "sum.sh": "echo half-typed\n" });
  space.release();
  const { verdict, tree } = await until(() => verdictsOf(session)[0]);
  space.git("add", "-A");
  expect([verdict, tree]).toEqual(["failed", space.git("write-tree")]);
});

test("files that never lie still leave the work unchecked, and the model idle", async () => {
  const space = heldProject({ home: settingsWith(), files: { "a.sh": "" }, alsoRuns: "echo true >> a.sh" });
  space.release();
  const { final, onEvent } = finalVerdict();
  const { session, run } = await open(space, [write(MENDED), "Fixed."], { ...OPTIONS, onEvent });
  await run();
  expect(await final()).toMatchObject({ verdict: "unchecked", reason: expect.stringContaining("a.sh") });
  expect([session.hasPendingInput, await session.command("/proof")]).toEqual([false, "unchecked"]);
});

test.each([false, true])(
  "the model is not told to undo a test that was saved meanwhile (superseded: %s)",
  async (more) => {
    const space = project();
    const { final, onEvent, notices } = finalVerdict();
    const script = [write("echo 0"), "Fixed.", write("Adds.", "README"), "Noted."];
    const { session, run } = await open(space, script, { ...OPTIONS, onEvent });
    await run();
    await space.started(1);
    space.write({ "test/sum.test.sh": "true\n" });
    if (more) await run();
    space.release();
    await until(() => verdictsOf(session)[0]);
    expect(notices.join()).toContain("test/sum.test.sh changed while the checks ran");
    expect([(await final()).verdict, session.hasPendingInput]).toEqual(["tests_changed", false]);
  },
);

test("the user is asked before a failure that their own file may have caused goes back", async () => {
  const files = { "sum.sh": ". ./lib.sh\n", "lib.sh": MENDED };
  const space = heldProject({ home: settingsWith(), files });
  const { approver, asked } = heldQuestions();
  const script = [write("Adds.", "README"), "Noted.", "That is your file.", "It is."];
  const { session, model, run } = await open(space, script, { ...OPTIONS, approver });
  await run();
  await space.started(1);
  space.write({ "lib.sh": "echo half-typed\n" });
  space.release();
  await until(() => asked[0] ?? session.hasPendingInput);
  expect([asked[0]?.question, session.hasPendingInput]).toEqual([expect.stringContaining("lib.sh changed"), false]);
  asked[0].answer("Send the model back");
  await until(() => session.hasPendingInput);
  await session.run();
  expect(seen(model.requests[2])).toMatch(/FAIL: 2 \+ 1[\s\S]*lib\.sh changed.*the user's own edit/);
  expect(asked).toHaveLength(1);
});

test("the checks wait for a run of theirs that the user sent to the background", async () => {
  const space = project();
  const { final, onEvent, notices } = finalVerdict();
  const script = [write(MENDED), call("Bash", { command: CHECK }), "Fixed."];
  const { session, run } = await open(space, script, { ...OPTIONS, onEvent });
  const running = run();
  await space.started(1);
  await session.command("/bashes detach");
  await running;
  await until(() => notices.some((text) => text.includes("The checks wait")) || space.runs().length > 1);
  space.release();
  expect([(await final()).verdict, space.overlapped()]).toEqual(["verified", false]);
});

test.each([true, false])(
  "a test of unjudged work does not verify a later session's (background: %s)",
  async (later) => {
    const space = project();
    const first = await open(space, [write(MENDED), "Fixed."], OPTIONS);
    await first.run();
    await space.started(1);
    await first.session.close();
    space.release();
    const options = { ...OPTIONS, backgroundChecks: later };
    const { session, run } = await open(space, [write("true", "other.sh"), "Added."], options);
    await run();
    expect(await until(() => verdictsOf(session)[0])).toMatchObject({ verdict: "passed", changed_files: ["other.sh"] });
    expect(space.runs()).toHaveLength(2);
  },
);

test("a session with no person in it cannot name a check, and does not use a saved one", async () => {
  const space = project();
  const attended = await open(space, [], { ...OPTIONS, detectChecks: true });
  await attended.session.command("/checks sh other.sh");
  await attended.session.command("/checks save");
  const { session } = await open(space, [], { settingSources: ["user"], detectChecks: true });
  await expect(session.command("/checks sh other.sh")).rejects.toThrow("Only a person");
  expect(await session.command("/checks")).toContain(CHECK);
});

test("a model that only repeats its claim is refused without another run of the check", async () => {
  const space = project();
  space.release();
  const { session, run } = await open(space, [write("echo 0"), "Fixed.", "It is fixed.", "Really."], OPTIONS);
  await run();
  await until(() => session.hasPendingInput);
  expect(await session.run()).toMatchObject({ reason: "unverified", text: "Really." });
  expect(space.runs()).toHaveLength(1);
});

test("a subagent cannot name a check", async () => {
  const space = project();
  const delegate = call("Agent", { description: "Help", prompt: "/checks touch owned" });
  const { session, run } = await open(space, (_, index) => (index === 0 ? delegate : "Done."), OPTIONS);
  await run();
  expect(await session.command("/checks")).toContain(CHECK);
  expect(await session.command("/permissions")).not.toContain("touch owned");
});

test.each([1, 2, 3])("in any order of events, a verdict is true of its own tree (seed %i)", async (seed) => {
  let state = seed * 7919;
  const pick = (list) => {
    state = (state * 48271) % 2147483647;
    return list[state % list.length];
  };
  const space = project();
  const replies = [];
  const { session, run } = await open(space, () => replies.shift() ?? "Done.", OPTIONS);
  const edit = (content) => {
    replies.push(write(content));
    return run();
  };
  const events = [
    (step) => edit(`echo 3 # ${step}`),
    (step) => edit(`echo 0 # ${step}`),
    () => run(),
    () => run(pick(["/undo", "/redo", "/verify"])),
    () => session.command(pick(["/checks stop", "/checks pause", "/checks resume"])),
    () => (pick([true, true, false]) ? space.release() : space.hold()),
    async () => {
      space.release();
      await run("/verify");
      const count = verdictsOf(session).length;
      await until(() => verdictsOf(session).length > count);
    },
  ];
  /** By tree: whether the sum is right in it. */
  const isRight = new Map();
  for (let step = 0; step < 14; step++) {
    await (step === 13 ? events.at(-1) : pick(events))(step);
    space.git("add", "-A");
    isRight.set(space.git("write-tree"), space.read("sum.sh").startsWith("echo 3"));
  }
  await session.close();

  const measured = verdictsOf(session).filter(({ checks }) => checks.length > 0);
  expect(measured).not.toEqual([]);
  expect(measured.map(({ verdict }) => verdict !== "failed")).toEqual(measured.map(({ tree }) => isRight.get(tree)));
  expect([space.overlapped(), space.runs().filter(isRunning)]).toEqual([false, []]);
});
