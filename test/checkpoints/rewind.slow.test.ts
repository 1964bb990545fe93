// /rewind beside the features that it has to keep true.
import { existsSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { listSessions, rewindPoints, topics } from "../../dist/lib/index.js";
import { gaffer, startGaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { bash, contentsOf, start, write } from "./support.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const lastSeen = (model) => seen(model.requests.at(-1));

test("without a terminal, /rewind lists, previews, goes back and is taken back, each in a start of its own", async () => {
  const space = workspace({ "a.txt": "a" });
  const server = await mock([bash("echo b > a.txt"), "Done.", "An answer.", "I see."]);
  const say = async (...args) => (await gaffer(space, ["-p", ...args], { env: server.env })).stdout;
  await say("Change it", "--dangerously-skip-permissions");
  await say("A question", "--continue");
  expect(await say("/rewind", "--continue")).toContain("1. Change it · a.txt\n2. A question · no file changed\n");
  expect(await say("/rewind 1", "--continue")).toContain("Would put back 1 file: a.txt.");
  expect(space.read("a.txt")).toBe("b\n");
  expect(await say("/rewind 1 both", "--continue")).toContain('"/rewind 1 both" takes this back.');
  expect(space.read("a.txt")).toBe("a");
  await say("/rewind 1 both", "--continue");
  expect(space.read("a.txt")).toBe("b\n");
  await say("/rewind 1 files", "--continue");
  await say("And now?", "--continue");
  expect(lastSeen(server)).toMatch(/An answer\.[\s\S]*did not go back\. Put back 1 file: a\.txt\.[\s\S]*And now\?/);
});

test("bad arguments are named, and change nothing", async () => {
  const { say, session } = await start(workspace(), ["Done."]);
  expect(await say("/rewind")).toBe("There is nothing to rewind.");
  await say();
  await expect(say("/rewind 2 both")).rejects.toThrow("There is no number 2");
  await expect(say("/rewind 0")).rejects.toThrow("There is no number 0");
  await expect(say("/rewind 1 code")).rejects.toThrow('not "1 code"');
  await expect(session.command("/rewind 1 both")).rejects.toThrow("not an instant command");
  expect(rewindPoints(session)).toHaveLength(1);
});

describe("the conversation", () => {
  test("goes back across a compaction to the very messages of then, and what was spent stays spent", async () => {
    const long = (word) => `${word} `.repeat(3000);
    const { say, model, session, run } = await start(workspace(), [long("one"), long("two"), "A summary.", "Again."]);
    await say("First");
    await say("Second");
    const before = model.requests.at(-1);
    expect(await say("/compact")).toContain("Compacted");
    const spent = session.spending;
    const { events } = await run("/rewind 2 conversation");
    expect(session.spending).toEqual(spent);
    expect(events.some((event) => topics.contextUsage.read(event))).toBe(true);
    await say("Second");
    const { system, messages, tools } = model.requests.at(-1);
    expect({ system, messages, tools }).toEqual({
      system: before.system,
      messages: before.messages,
      tools: before.tools,
    });
  });

  test("loses a turn with its steering and images, and the session's title follows", async () => {
    const space = workspace();
    const steer = () => session.send("And this") ?? bash("true");
    const { say, model, session } = await start(space, [steer, "Done.", "Fine."]);
    const image = { type: "image", source: { type: "base64", media_type: "image/png", data: PIXEL } };
    await say([{ type: "text", text: "Look" }, image]);
    expect(rewindPoints(session).map(({ prompt }) => prompt)).toEqual(["Look\nAnd this"]);
    await say("/rewind 1 conversation");
    await say("Afresh");
    expect(model.requests.at(-1).messages).toEqual([{ role: "user", content: [{ type: "text", text: "Afresh" }] }]);
    expect(listSessions({ cwd: space.cwd, env: space.env }).map(({ title }) => title)).toEqual(["Afresh"]);
  });

  test("keeps what still holds: a hook's context for the session, the mode, and what preceded the prompt", async () => {
    const space = workspace();
    const hook = (text) => [{ hooks: [{ type: "command", command: `echo ${text}` }] }];
    const hooks = { SessionStart: hook("for-the-session"), UserPromptSubmit: hook("for-the-prompt") };
    const { say, model, session } = await start(space, () => "Done.", { settings: { hooks } });
    session.addContext("shell", "ran-before");
    await say("First");
    session.addContext("shell", "ran-after");
    await session.setMode("acceptEdits");
    for (const line of ["/rewind 1 both", "/rewind 1 both", "/rewind 1 both", "Afresh"]) await say(line);
    const parts = lastSeen(model).match(/^(for-the-\w+|ran-\w+|First|Afresh)$|from="permissions"/gm);
    expect(parts).toEqual(["ran-before", "for-the-session", 'from="permissions"', "for-the-prompt", "Afresh"]);
  });

  test("keeps each notice of a folder, the mode and the checks, since none of them goes back", async () => {
    const space = workspace({}, { home: { "one/a": "", "two/a": "" } });
    const { say, model, session } = await start(space, () => "Done.", { approver: async () => ({ allow: true }) });
    await say("First");
    await session.command(`/add-dir ${join(space.home, "one")}`);
    await session.command(`/add-dir ${join(space.home, "two")}`);
    await session.setMode("acceptEdits");
    await say("/checks test -d .");
    await say("Second");
    const notices = () => lastSeen(model).match(/The user added .*|The user changed the checks|from="permissions"/g);
    const before = notices();
    expect(before).toHaveLength(6);
    for (const line of ["/rewind 1 conversation", "Afresh"]) await say(line);
    expect(notices()).toEqual(before);
  });

  test("names a turn without the control characters of its prompt", async () => {
    const { say } = await start(workspace(), ["Done."]);
    await say("Fix \x1b]0;title\x07\x1b[31mthis\x08");
    expect(await say("/rewind")).toMatch(/^1\. Fix this · /);
  });

  test("takes with it what the model had read, loaded and planned, and the shell's folder", async () => {
    const space = workspace({
      "a.txt": "a\n",
      "sub/b.txt": "",
      ".claude/skills/s/SKILL.md": "---\ndescription: A skill\n---\nThe skill's body.",
    });
    const task = (subject) => call("TaskCreate", { subject, description: subject });
    const second = [
      call("Read", { file_path: "a.txt" }),
      call("Skill", { skill: "s" }),
      call("ToolSearch", { query: "select:Memory" }),
      call("TaskUpdate", { taskId: "1", status: "completed" }),
      task("Later"),
      bash("cd sub"),
    ];
    const script = [task("Earlier"), "Done.", ...second, "Done.", write("a.txt", "blind"), bash("pwd"), "Done."];
    const { say, run, model } = await start(space, script, { trust: true, settingSources: ["project"] });
    await say();
    const tasks = [await say("/tasks")];
    await say();
    tasks.push(await say("/tasks"));
    const hasMemory = () => model.requests.at(-1).tools.some(({ name }) => name === "Memory");
    expect([hasMemory(), lastSeen(model).includes("The skill's body.")]).toEqual([true, true]);

    await say("/rewind 2 both");
    expect(await say("/tasks")).toBe(tasks[0]);
    const { results } = await run();
    expect([results[0].isError, space.read("a.txt"), results[1].text.trim()]).toEqual([true, "a\n", space.cwd]);
    expect([hasMemory(), lastSeen(model).includes("The skill's body.")]).toEqual([false, false]);
    await say("/rewind 2 both");
    expect(await say("/tasks")).toBe(tasks[1]);
  });

  test("goes back to a time of planning, and the model is told that plan mode has ended since", async () => {
    const script = ["A thought.", call("ExitPlanMode", { plan: "Do it" }), "Done.", "Fine."];
    const options = { permissionMode: "plan", approver: async () => ({ allow: true }) };
    const { say, model } = await start(workspace(), script, options);
    for (const line of ["Think", "Plan", "/rewind 2 both", "Go"]) await say(line);
    expect(lastSeen(model)).toContain("The permission mode is now default, and no longer plan.");
  });

  test("can go back alone, and the model is told which files did not", async () => {
    const space = workspace();
    const { say, model } = await start(space, [write("a.txt", "a"), "Done.", "Fine."]);
    await say();
    await say("/rewind 1 conversation");
    await say();
    expect(space.read("a.txt")).toBe("a");
    expect(lastSeen(model)).toContain("These files did not go back, so read them before you use them: a.txt.");
  });
});

describe("the files", () => {
  test("go back with a child's work, and /undo then goes on from that point", async () => {
    const space = workspace();
    const child = [call("Agent", { description: "Write", prompt: "Write it" }), write("child.txt", "c"), "Written."];
    const { say, session } = await start(space, [write("a.txt", "a"), "Done.", ...child, "Done."]);
    await say("Own");
    const before = contentsOf(space.cwd);
    await say("Delegate");
    expect(rewindPoints(session).map(({ files }) => files)).toEqual([["a.txt"], ["child.txt"]]);
    await say("/rewind 2 files");
    expect(contentsOf(space.cwd)).toEqual(before);
    expect(await say("/diff")).not.toContain("child.txt");
    expect(await say("/undo")).toMatch(/^Undid the turn "Own"\.\nRemoved 1 file: a\.txt\./);
  });

  test("of an uncertain author stay until all is asked for, and do not come back once they are undone", async () => {
    const space = workspace({ "gen.sh": "sleep 1.1; echo x > gen.txt" });
    const { say } = await start(space, [bash("sh gen.sh"), "Done."]);
    await say();
    expect(await say("/rewind 1 files")).toMatch(/Left alone, .*someone else: gen\.txt\./);
    expect(await say("/rewind 1 files all")).toContain("Removed 1 file: gen.txt.");
    await say("/rewind 1 both");
    expect(existsSync(space.path("gen.txt"))).toBe(false);
  });

  test("are named if their content is no longer stored, and the rewind goes on", async () => {
    const space = workspace({ "a.txt": "a" }, { git: false });
    const { say, session } = await start(space, [bash("echo b > a.txt"), "Done."]);
    await say();
    await session.close();
    rmSync(join(session.logPath, "../../../checkpoints-v1"), { recursive: true });
    const resumed = await start(space, [], { resume: true });
    expect(await resumed.say("/rewind 1 both")).toContain(
      "a.txt could not be written: its content is no longer stored",
    );
    expect(space.read("a.txt")).toBe("b\n");
  });
});

describe("the gate", () => {
  const PROJECT = { "sum.sh": "echo 0\n", "test/sum.test.sh": '[ "$(sh sum.sh)" != bad ]\n' };
  const options = { checks: ["sh test/sum.test.sh"], checkRounds: 1 };

  test("gives the proof of the files that came back, and measures new work from them", async () => {
    const space = workspace(PROJECT);
    const turn = (command) => [bash(command), "Done."];
    const script = ["echo 'echo 1' > sum.sh", "echo 'echo 2' > sum.sh", "echo 'echo bad' > sum.sh", "echo x > new.sh"];
    const { say, run } = await start(space, script.flatMap(turn), options);
    for (const _ of [1, 2, 3]) await say();
    expect(await say("/proof")).toBe("failed");
    await say("/rewind 2 both");
    expect(await say("/proof")).toBe("passed");
    expect((await run()).terminal.verification).toMatchObject({ verdict: "passed", changed_files: ["new.sh"] });
  });

  test.each([
    ["a reversal brings it back", ["/rewind 1 both", "/rewind 1 both"]],
    ["only the conversation went back", ["/rewind 1 conversation"]],
  ])("still holds a weakened test against the work when %s", async (_, lines) => {
    const space = workspace(PROJECT);
    const script = [
      bash("echo true > test/sum.test.sh; echo 'echo bad' > sum.sh"),
      "Done.",
      write("b.sh", "b"),
      "Done.",
    ];
    const { say, run } = await start(space, script, options);
    const { verdict } = (await run()).terminal.verification;
    expect(verdict).toBe("tests_changed");
    for (const line of lines) await say(line);
    expect((await run()).terminal.verification.verdict).toBe(verdict);
  });

  test("still holds a weakened test against the work when the rewind had to leave it", async () => {
    const space = workspace({ ...PROJECT, "slow.sh": "sleep 1.1; echo true > test/sum.test.sh" });
    const script = [
      bash("echo 'echo bad' > sum.sh"),
      bash("sh slow.sh"),
      "Done.",
      bash("echo 'echo bad' > sum.sh"),
      "Done.",
    ];
    const { say, run } = await start(space, script, options);
    expect((await run()).terminal.verification.verdict).toBe("tests_changed");
    expect(await say("/rewind 1 both")).toContain("Left alone");
    expect((await run()).terminal.verification.verdict).toBe("tests_changed");
  });

  test("still holds a weakened test against the work when a kill kept it from being recorded", async () => {
    const space = workspace(PROJECT);
    const weaken = bash("echo true > test/sum.test.sh; touch ../started; sleep 600");
    const server = await mock([weaken, bash("echo 'echo bad' > sum.sh"), "Done."]);
    const flags = ["--dangerously-skip-permissions", "--check", options.checks[0], "--output-format", "json"];
    const begin = (...args) => startGaffer(space, ["-p", ...args, ...flags], { env: server.env });
    const killed = begin("Go");
    await vi.waitFor(() => statSync(join(space.root, "started")), { timeout: 30_000 });
    killed.child.kill("SIGKILL");
    await killed.done;
    const { result } = (await begin("/rewind 1 both", "--continue").done).json();
    expect(space.read("test/sum.test.sh")).toBe("true\n");
    const { verification } = (await begin("Again", "--continue").done).json();
    expect(verification.verdict).toBe("tests_changed");
    expect(result).toContain("Gaffer was killed");
  });
});

describe("/rewind is refused", () => {
  test("in the middle of a run", async () => {
    const space = workspace();
    const rewindNow = () => session.send("/rewind 1 both") ?? bash("true");
    const { say, run, session } = await start(space, [write("a.txt", "a"), "Done.", rewindNow, "Still here."]);
    await say();
    const { notices, terminal } = await run();
    expect(notices.join()).toContain("Nothing was rewound: a run is at work.");
    expect([terminal.text, space.read("a.txt")]).toEqual(["Still here.", "a"]);
  });

  test("while a child works in the background", async () => {
    const space = workspace();
    const spawn = call("Agent", { description: "Wait", prompt: "Wait", run_in_background: true });
    const respond = (request) => {
      if (request.messages.length > 1) return "Done.";
      return seen(request).endsWith("Delegate") ? spawn : bash("touch ../started; sleep 600");
    };
    const notices = [];
    const { run, session } = await start(space, respond, {
      onEvent: ({ type, text }) => type === "notice" && notices.push(text),
    });
    const running = run("Delegate");
    await vi.waitFor(() => statSync(join(space.root, "started")), { timeout: 30_000 });
    session.send("/rewind 1 both");
    await vi.waitFor(() => expect(notices.join()).toContain("workers are at work"), { timeout: 30_000 });
    session.abort();
    await running;
    expect(rewindPoints(session).map(({ prompt }) => prompt)).toEqual(["Delegate"]);
  });
});

test.each(["a waiting notice", "a delivered notice", "TaskOutput"])(
  "the model still learns that a background command has ended, if a rewind skips %s",
  async (teller) => {
    const space = workspace();
    const command = "until [ -e ../go ]; do sleep 0.05; done; echo $((6 * 7)) bottles; exit 3";
    const readOutput = (request) => call("TaskOutput", { task_id: /\bb[0-9a-f]{6}\b/.exec(seen(request))[0] });
    const second = teller === "TaskOutput" ? [(request) => end() ?? readOutput(request), "Read."] : ["Fine."];
    const script = [call("Bash", { command, run_in_background: true }), "Started.", ...second, readOutput, "I see."];
    const { say, run, model, session } = await start(space, script);
    const end = () => void space.write({ "../go": "" });
    await say("Start it");
    if (teller === "a delivered notice") end();
    const hasEnded = async () => expect(await session.command("/bashes")).toContain("exit code 3");
    if (teller === "a delivered notice") await vi.waitFor(hasEnded, 30_000);
    await run("Second");
    end();
    await vi.waitFor(hasEnded, 30_000);
    await say("/rewind 2 conversation");
    const { results } = await run("Again");
    expect(seen(model.requests.at(-2)).match(/ended with exit code 3/g)).toHaveLength(1);
    expect(results[0].text).toContain("42 bottles");
  },
);
