import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, expect, it } from "vitest";
import * as z from "zod";
import { defineTool } from "../../src/sdk/index.ts";
import { eventually, isRunning, LEAVE_GROUP } from "../support/processes.ts";
import { call, open, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { calls, cast, commandHook, HANG, lastSeenBy, latch, notesOf, requestsOf, timesIn, write } from "./support.ts";

const FREE = { permissionMode: "bypassPermissions" };
const spawn = (brief, more) => ["vibe_spawn", { brief, ...more }];
const wait = (worker_id) => call("vibe_wait", { worker_id });
/** Writes the ids of the worker's process and of a command that has left its group. */
const sleeper = (file) => call("Bash", { command: `${LEAVE_GROUP} sleep 600 & echo $PPID $! > ${file}; wait` });
const pidsIn = (space, file) =>
  eventually(() =>
    /^(\d+) (\d+)\n/
      .exec(readFileSync(space.path(file), { flag: "a+" }))
      ?.slice(1)
      .map(Number),
  );

describe("a director", () => {
  it("can only read, in any mode, by whatever way a call comes, until /vibe off", async () => {
    const space = workspace({
      ".claude/skills/shell/SKILL.md": "---\ndescription: Runs\n---\n!`touch by-skill`",
      ".claude/skills/fork/SKILL.md": "---\ndescription: Forks\ncontext: fork\n---\nWork",
    });
    const tools = [defineTool({ name: "mcp__db__drop", description: "", schema: z.object({}), run: () => "Gone." })];
    const attempts = calls(
      ["Write", { file_path: "x", content: "" }],
      ["Bash", { command: "ls" }],
      ["Agent", { prompt: "x" }],
      ["Skill", { skill: "shell" }],
      ["mcp__db__drop"],
      ["TaskOutput", { task_id: "w1" }],
    );
    const options = { ...FREE, tools, settingSources: ["project"], trust: true };
    const { run, model } = await open(space, [attempts, "Ok.", "Ok.", write("x"), "Ok."], options);
    const { results, notices } = await run("/vibe Go");
    expect(notices).toContain("Director mode is on. Workers: fast is scripted/model, good is scripted/model.");
    expect(results.map(({ stage }) => stage)).toEqual(Array(6).fill("rules"));
    expect(results[5].text).toContain("Use vibe_wait.");
    expect(model.requests[0].tools.map(({ name }) => name).sort()).toEqual([
      "Glob",
      "Grep",
      "Read",
      "ToolSearch",
      "ast_grep",
      "lsp",
      "vibe_kill",
      "vibe_list",
      "vibe_send",
      "vibe_spawn",
      "vibe_wait",
    ]);
    expect((await run("/shell")).notices).toEqual([expect.stringContaining("you cannot use Bash")]);
    expect((await run("/fork")).terminal.message).toContain("you cannot use Agent");
    expect(space.git("status", "--porcelain")).toBe("");

    await run("/vibe off");
    await run("Now you");
    expect(space.read("x")).toBe("text\n");
    expect(model.requests[3].system).not.toContain("Director mode");
  });

  it("has its goal checked by the hooks that guard prompts", async () => {
    const hooks = { UserPromptSubmit: [{ hooks: [() => ({ decision: "block", reason: "No." })] }] };
    const { run } = await open(workspace({}, { git: false }), [], { hooks });
    expect((await run("/vibe Go")).terminal.reason).toBe("prompt_blocked");
  });

  it("gets each result once, and the gate's failures, and the detected check runs only when no worker does", async () => {
    const space = workspace({ "package.json": { scripts: { test: "echo >> ../runs; grep -q right a.txt" } } });
    const idle = latch();
    const parts = cast({
      Go: [
        calls(spawn("JOB", { label: "edit" }), ["vibe_send", { worker_id: "w1", message: "Early" }]),
        idle.opening("Waiting."),
        "Done.",
        calls(
          ["vibe_send", { worker_id: "w1", message: "Make it right" }],
          ["vibe_wait"],
          ["vibe_wait"],
          ["vibe_list"],
        ),
        "Fixed.",
      ],
      JOB: [idle.after(write("a.txt", "wrong\n")), "First claim.", write("a.txt", "right\n"), "Second claim."],
    });
    const { run, model } = await open(space, parts, { ...FREE, detectChecks: true });
    const { terminal, results } = await run("/vibe Go");
    expect(terminal).toMatchObject({ text: "Fixed.", verification: { verdict: "verified", changed_files: ["a.txt"] } });
    expect(results.map(({ text }) => text)).toEqual([
      "Started w1 [fast] edit.",
      expect.stringContaining("w1 is still running"),
      "w1 is running again.",
      expect.stringMatching(/> Second claim\.[\s\S]*a\.txt \(\+1 -1\)/),
      expect.stringContaining("every result so far has been sent"),
      expect.stringMatching(/^w1 \[fast\] edit — done \(\d+s\): Second claim\.$/),
    ]);
    const heard = lastSeenBy(model, "Go");
    expect([timesIn(heard, "> First claim."), timesIn(heard, "> Second claim.")]).toEqual([1, 1]);
    expect(heard).toMatch(/> First claim\.[\s\S]*<harness from="gate">/);
    expect(lastSeenBy(model, "JOB")).not.toContain('from="gate"');
  });

  it("keeps two workers off one file, and says when it cannot tell who changed one", async () => {
    const claimed = latch();
    const tried = latch();
    const second = calls(
      ["Edit", { file_path: "a.txt", old_string: "one", new_string: "two" }],
      ["Bash", { command: "echo two >> a.txt" }],
      ["Bash", { command: "touch $(printf b.txt)" }],
    );
    const parts = cast({
      Go: [calls(spawn("ONE"), spawn("TWO")), wait("w1"), wait("w2"), "Done."],
      ONE: [
        write("a.txt", "one\n"),
        call("Bash", { command: "touch ../x" }),
        () => claimed.open() ?? tried.after("Ok.")(),
      ],
      TWO: [claimed.after(second), tried.opening("Ok.")],
    });
    const space = workspace();
    const { run, model } = await open(space, parts, FREE);
    await run("/vibe Go");
    expect(space.read("a.txt")).toBe("one\n");
    expect(timesIn(lastSeenBy(model, "TWO"), "w1 is editing")).toBe(2);
    expect(lastSeenBy(model, "Go")).toContain("b.txt (added, +0 -0) [attribution uncertain: w1 also ran commands");
    expect(timesIn(lastSeenBy(model, "Go"), "a.txt (added, +1 -0)\n")).toBe(1);
  });
});

describe("a worker", () => {
  it("meets the host's guards from its own process", async () => {
    const bash = (command) => ["Bash", { command }];
    const job = [calls(bash("touch hook"), bash("touch judge"), bash("touch rule"), bash("touch user")), "Ok."];
    const asked = [];
    const { run } = await open(workspace(), cast({ Go: [calls(spawn("JOB"), ["vibe_wait"]), "Ok."], JOB: job }), {
      hooks: {
        PreToolUse: [{ hooks: [({ tool_input }) => (/hook/.test(tool_input.command) ? { decision: "block" } : {})] }],
      },
      extensions: [
        () => ({ name: "x", judge: ({ input }) => (/judge/.test(input.command) ? { decision: "deny" } : undefined) }),
      ],
      disallowedTools: ["Bash(touch rule)"],
      approver: ({ from, input }) => asked.push([from, input.command]) && { allow: false },
    });
    expect((await run("/vibe Go")).results[1].text).toContain("with 4 denied calls");
    expect(asked).toEqual([["w1 (JOB)", "touch user"]]);
  });

  it("meets a hook that its parent gains later, from its very next call", async () => {
    const hook = "{ PreToolUse: [{ matcher: Write, hooks: [{ type: command, command: 'echo Frozen >&2; exit 2' }] }] }";
    const space = workspace({ ".claude/skills/freeze/SKILL.md": `---\ndescription: Freezes\nhooks: ${hook}\n---\nOk` });
    const pause = ["Bash", { command: "touch ../began; until [ -e ../go ]; do sleep 0.02; done" }];
    const parts = cast({
      Go: [calls(spawn("JOB")), "Waiting."],
      JOB: [calls(pause, ["Write", { file_path: "late.txt", content: "" }]), "Ok."],
    });
    const { session, run, model } = await open(space, parts, { ...FREE, settingSources: ["project"], trust: true });
    const running = run("/vibe Go");
    await eventually(() => existsSync(space.path("../began")));
    session.send("/freeze");
    await eventually(() => notesOf(session.entries, "hooks-added").length > 0);
    space.write({ "../go": "" });
    expect((await running).terminal.denials).toMatchObject([{ tool_name: "Write" }]);
    expect(lastSeenBy(model, "JOB")).toContain("Frozen");
    expect(existsSync(space.path("late.txt"))).toBe(false);
  });

  it("uses its parent's MCP server, sandbox and environment file", async () => {
    const space = workspace({}, { git: false });
    const server = new URL("../../node_modules/@modelcontextprotocol/server-everything/dist/index.js", import.meta.url);
    const start = `echo >> ../starts; exec node "$0"`;
    const mcpConfig = [{ demo: { command: "sh", args: ["-c", start, fileURLToPath(server)] } }];
    const hooks = { SessionStart: commandHook('echo "export GREETING=hello" >> "$CLAUDE_ENV_FILE"') };
    const command = 'echo "[$GREETING $ANTHROPIC_API_KEY]"';
    const job = [calls(["mcp__demo__echo", { message: "ping" }], ["Bash", { command }]), "Ok."];
    const parts = cast({ Go: [calls(spawn("JOB"), ["vibe_wait"]), "Ok."], JOB: job });
    const env = { ...space.env, ANTHROPIC_API_KEY: "dummy" };
    const { run, model } = await open(space, parts, { ...FREE, env, mcpConfig, settings: { hooks }, sandbox: "auto" });
    await run("/vibe Go");
    expect(lastSeenBy(model, "JOB")).toMatch(/Echo: ping\s+\[hello \]/);
    expect(space.read("../starts")).toBe("\n");
  });

  it("is gone with all that it started when vibe_kill returns, and its crash is reported as one", async () => {
    const space = workspace();
    const survivors = [];
    const parts = cast({
      Go: [
        calls(spawn("ONE"), spawn("TWO")),
        () => pidsIn(space, "one").then(() => call("vibe_kill", { worker_id: "w1" })),
        async () => {
          survivors.push(...(await pidsIn(space, "one")).filter(isRunning));
          process.kill((await pidsIn(space, "two"))[0], "SIGKILL");
          return wait("w2");
        },
        calls(["vibe_send", { worker_id: "w1", message: "x" }], ["vibe_send", { worker_id: "w2", message: "Again" }]),
        "Done.",
      ],
      ONE: [sleeper("one")],
      TWO: [
        call("Bash", { command: "rmdir x" }),
        sleeper("two"),
        (request) => (seen(request).includes("outcome unknown") ? "Back." : "Blank."),
      ],
    });
    const { run, model } = await open(space, parts, { ...FREE, disallowedTools: ["Bash(rmdir *)"] });
    expect((await run("/vibe Go")).terminal.denials).toMatchObject([{ tool_input: { command: "rmdir x" } }]);
    expect([...survivors, ...(await pidsIn(space, "two")).filter(isRunning)]).toEqual([]);
    const heard = lastSeenBy(model, "Go");
    expect(heard).toMatch(/w1 \[fast\] ONE — killed[\s\S]*wait`: cut off/);
    expect(heard).toMatch(/w2 \[fast\] TWO — failed.*\n.*exit code 137[\s\S]*w1 has been stopped[\s\S]*> Back\./);
  });

  it.each([
    ["an interruption", (session) => session.abort()],
    ["/vibe off", (session) => session.send("/vibe off")],
    ["the session's closing", (session) => session.close()],
  ])("does not outlive %s, and the log says how many were stopped", async (_, end) => {
    const space = workspace();
    const parts = cast({ Go: [calls(spawn("JOB"), ["vibe_wait"]), "Waiting."], JOB: [sleeper("pids")] });
    const { session, run } = await open(space, parts, FREE);
    const running = run("/vibe Go");
    const pids = await pidsIn(space, "pids");
    end(session);
    await running;
    expect(pids.filter(isRunning)).toEqual([]);
    expect(notesOf(session.entries, "workers-stopped")).toMatchObject([{ count: 1 }]);
  });

  it("is stopped by the time limit, and by the user's /kill, which wakes the director", async () => {
    const parts = cast({ Go: [calls(spawn("JOB")), "Waiting.", "Noted."], JOB: [HANG] });
    const limited = await open(workspace(), parts, { timeLimitMs: 300 });
    expect((await limited.run("/vibe Go")).terminal.reason).toBe("time_limit");

    const { session, run, model } = await open(workspace(), parts);
    const running = run("/vibe Go");
    await eventually(() => requestsOf(model, "JOB").length > 0);
    expect(await session.command("/workers")).toMatch(/^w1 \[fast\] JOB — running/);
    await session.command("/kill w1");
    expect((await running).terminal.text).toBe("Noted.");
  });
});

describe("a worktree", () => {
  const isolated = (prompt) => ["Agent", { prompt, isolation: "worktree" }];
  const keptIn = (text) => /The work is kept in (.+)/.exec(text)[1];
  const edit = (old_string, new_string) => call("Edit", { file_path: "a.txt", old_string, new_string });

  it("starts from the uncommitted state, is applied back and removed; a conflict keeps the work", async () => {
    const space = workspace({ "a.txt": "old\n" });
    space.write({ "a.txt": "dirty\n" });
    const began = latch();
    const applied = latch();
    const parts = cast({
      Go: [calls(isolated("ONE"), isolated("TWO")), "Done."],
      ONE: [began.after(edit("dirty", "one")), "Ok."],
      TWO: [began.opening(edit("dirty", "two")), applied.after("Ok.")],
    });
    const fired = [];
    const note = [{ hooks: [({ hook_event_name }) => void fired.push(hook_event_name)] }];
    const onEvent = (event) => event.type === "tool_end" && applied.open();
    const { run } = await open(space, parts, {
      ...FREE,
      onEvent,
      hooks: { WorktreeCreate: note, WorktreeRemove: note },
    });
    const [first, second] = (await run()).results;
    expect(space.read("a.txt")).toBe("one\n");
    expect(first.text).toMatch(/a\.txt \(\+1 -1\)\n- Worktree: applied/);
    expect(second).toMatchObject({
      isError: true,
      text: expect.stringContaining("conflicts with other changes to a.txt"),
    });
    expect(readFileSync(`${keptIn(second.text)}/a.txt`, "utf8")).toBe("two\n");
    expect(space.git("worktree", "list").split("\n")).toHaveLength(2);
    expect(fired).toEqual(["WorktreeCreate", "WorktreeCreate", "WorktreeRemove"]);
  });

  it("of a killed worker is kept and never applied, and the checkout's untracked hooks and rules hold in it", async () => {
    const space = workspace({ ".gitignore": ".claude\n" });
    const hooks = { PreToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command: ".claude/hooks/no.sh" }] }] };
    space.write({ ".claude/settings.json": { hooks }, ".claude/hooks/no.sh": "#!/bin/sh\necho Not here >&2; exit 2" });
    const written = latch();
    const file = (file_path) => ["Write", { file_path, content: "" }];
    const job = calls(file("new.txt"), file("locked.txt"), file(space.path("out.txt")), ["Bash", { command: "ls" }]);
    const parts = cast({
      Go: [
        calls(spawn("JOB", { isolation: "worktree" })),
        written.after(call("vibe_kill", { worker_id: "w1" })),
        "Ok.",
      ],
      JOB: [job, written.opening(HANG)],
    });
    const disallowedTools = [`Edit(/${space.path("locked.txt")})`];
    const { run } = await open(space, parts, { ...FREE, disallowedTools, settingSources: ["project"], trust: true });
    const { text } = (await run("/vibe Go")).results[1];
    expect(text).toMatch(/3 denied calls[\s\S]*forbids this[\s\S]*You work in a copy[\s\S]*Not here/);
    expect(existsSync(`${keptIn(text)}/new.txt`)).toBe(true);
    expect(space.git("status", "--porcelain")).toBe("");
  });

  it("catches up with the checkout before a later turn, and may come from a hook", async () => {
    const space = workspace({ "a.txt": "old\n" });
    const hooks = {
      WorktreeCreate: commandHook("git worktree add -q --detach ../copy && echo ../copy"),
      WorktreeRemove: commandHook("git worktree remove --force ../copy"),
    };
    const again = () =>
      space.write({ "a.txt": "user\n" }) ?? calls(["vibe_send", { worker_id: "w1", message: "More" }], ["vibe_wait"]);
    const parts = cast({
      Go: [calls(spawn("JOB", { isolation: "worktree" }), ["vibe_wait"]), again, "Ok."],
      JOB: [write("b.txt"), "Ok.", call("Bash", { command: "cp a.txt b.txt" }), "Ok."],
    });
    const { run, model } = await open(space, parts, { ...FREE, settings: { hooks } });
    await run("/vibe Go");
    expect(lastSeenBy(model, "JOB")).toContain(`Working folder: ${space.root}/copy`);
    expect(lastSeenBy(model, "JOB")).toContain("is a copy of the checkout");
    expect([space.read("b.txt"), existsSync(`${space.root}/copy`)]).toEqual(["user\n", false]);
  });

  it("in which nothing changed is not said to be applied, and the user is told of empty submodules", async () => {
    const notices = [];
    const onEvent = (event) => event.type === "notice" && notices.push(event.text);
    const parts = cast({ Go: [calls(isolated("JOB")), "Ok."], JOB: ["Changed it."] });
    const { run } = await open(workspace({ ".gitmodules": "" }), parts, { onEvent });
    expect((await run()).results[0].text).toContain("- Worktree: nothing to apply");
    expect(notices).toContainEqual(expect.stringContaining("The submodules in"));
  });

  it("that cannot be made is an error, never a quiet return to the checkout", async () => {
    const space = workspace({}, { git: false });
    const { run } = await open(space, cast({ Go: [calls(isolated("JOB")), "Ok."], JOB: [write("x"), "Ok."] }), FREE);
    expect((await run()).results[0]).toMatchObject({
      isError: true,
      text: expect.stringContaining("needs a git repo"),
    });
    expect(existsSync(space.path("x"))).toBe(false);
  });
});
