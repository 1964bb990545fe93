// `gaffer acp`, driven by the protocol's official client library: sessions, prompts, questions and the gate.
import { existsSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { openEditor } from "../support/editor.ts";
import { eventually, isRunning } from "../support/processes.ts";
import { call, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { pdf, png } from "../tools/media.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const SERVER = fileURLToPath(import.meta.resolve("@modelcontextprotocol/server-everything/dist/index.js"));
const BYPASS = ["--trust", "--dangerously-skip-permissions"];
const NAP = { "nap.sh": "echo $$ > ../pid; echo napping; exec sleep 600\n" };

const write = (file_path, content) => call("Write", { file_path, content });
const titled = (session, pattern) => session.calls().filter(({ title }) => pattern.test(title));
const shown = (toolCall) => toolCall.content.map((one) => one.content?.text).join("\n");
const napper = (space) => eventually(() => Number(space.read("../pid")));

test("a turn is streamed with its calls, diffs and plan, and another process lists, loads and resumes it", async () => {
  const space = workspace({ "a_b.txt": "one\ntwo\n" });
  const first = await openEditor(space, [
    { thinking: "Hmm.", text: "Looking.", ...call("Read", { file_path: "a_b.txt" }) },
    call("TaskCreate", { subject: "Mend it", description: "" }),
    call("Edit", { file_path: "a_b.txt", old_string: "two", new_string: "둘" }),
    call("Grep", { pattern: "one" }),
    "Done.",
  ]);
  const session = await first.open();
  await session.request("session/set_config_option", { configId: "model", value: "haiku" });
  expect(await session.prompt("Translate it")).toBe("end_turn");
  const path = space.path("a_b.txt");
  const diff = { type: "diff", path, oldText: "one\ntwo\n", newText: "one\n둘\n" };
  const calls = [
    { title: "Read `a_b.txt`", kind: "read", status: "completed", locations: [{ path }] },
    { name: "TaskCreate", status: "completed" },
    { kind: "edit", status: "completed", content: [diff], locations: [{ path, line: 2 }] },
    { kind: "search", status: "completed" },
  ];
  expect(session.calls().slice(0, 4)).toMatchObject(calls);
  expect(first.questions).toMatchObject([{ toolCall: { toolCallId: session.calls()[2].toolCallId, content: [diff] } }]);
  expect(session.text()).toMatch(/^Looking\.Done\.[\s\S]*\*\*unchecked\*\*/);
  expect(session.text("agent_thought_chunk")).toBe("Hmm.");
  expect(session.updates("plan").at(-1).entries).toMatchObject([{ content: "Mend it", status: "pending" }]);
  expect(session.updates("usage_update").at(-1).used).toBeGreaterThan(0);
  first.child.stdin.end();
  expect((await first.done).code).toBe(0);

  const second = await openEditor(space, ["Again."]);
  const { sessionId } = session;
  const listed = { sessions: [{ sessionId, cwd: space.cwd, title: "Translate it" }] };
  expect(await second.request("session/list", { cwd: space.cwd })).toMatchObject(listed);
  expect(await second.request("session/list", {})).toMatchObject(listed);
  const loaded = await second.open({ sessionId }, "session/load");
  expect(loaded.configOptions[1].currentValue).toContain("haiku");
  expect(loaded.text("user_message_chunk")).toBe("Translate it");
  expect(loaded.text()).toBe(session.text());
  expect(loaded.calls().slice(0, 4)).toMatchObject(calls);
  expect(loaded.updates("plan")).toHaveLength(1);
  const resumed = await second.open({ sessionId }, "session/resume");
  expect(resumed.text("user_message_chunk")).toBe("Translate it");
  await resumed.prompt("More");
  expect(seen(second.server.requests[0])).toMatch(/Translate it[\s\S]*More/);
  await expect(second.open({ sessionId: "gone" }, "session/load")).rejects.toThrow("There is no session gone");
});

test("sessions work at once, each in its own folder, and always is remembered only there", async () => {
  const spaces = [workspace(), workspace()];
  const script = ({ messages }) =>
    messages.at(-1).content.some(({ type }) => type === "tool_result")
      ? "Done."
      : call("Bash", { command: "sh -c 'pwd > where'" });
  const editor = await openEditor(spaces[0], script, { answer: () => "allow_always" });
  const sessions = [await editor.open(), await editor.open({ cwd: spaces[1].cwd })];
  await Promise.all(sessions.map((session) => session.prompt("Go")));
  for (const space of spaces) expect(space.read("where")).toBe(`${space.cwd}\n`);
  await sessions[0].prompt("Again");
  expect(editor.questions.map(({ sessionId }) => sessionId).sort()).toEqual(
    sessions.map((one) => one.sessionId).sort(),
  );
  expect(titled(sessions[0], /^Bash/)).toMatchObject([{ kind: "execute" }, { status: "completed" }]);
  await expect(editor.open({ cwd: "relative" })).rejects.toThrow("absolute path");
});

test("checks are calls, and each verdict is stated by its word", async () => {
  const space = workspace({ "check.sh": "grep -q right answer || { echo '``` <b>wrong'; exit 1; }\n" });
  const script = [write("answer", "bad"), "It passes.", "It does.", write("answer", "right"), "Now it does."];
  const editor = await openEditor(space, script, {
    args: [...BYPASS, "--check", "sh check.sh", "--check-rounds", "2"],
  });
  const session = await editor.open();
  expect(await session.prompt("Answer")).toBe("end_turn");
  expect(session.text()).toContain("Verdict: **failed**");
  const [check] = titled(session, /^Check `sh check\.sh`/);
  expect(check).toMatchObject({ kind: "execute", status: "failed" });
  expect(shown(check)).toMatch(/^````text\n[\s\S]*``` <b>wrong\n````$/);
  expect(titled(session, /^Verdict/)[0]).toMatchObject({ title: "Verdict `failed`", status: "failed" });
  await session.prompt("Try again");
  const { title, status, rawOutput } = session.calls().at(-1);
  expect([title, status]).toEqual([`Verdict \`${rawOutput.verdict}\``, "completed"]);
  expect(session.text()).toMatch(/Now it does\.\s+✓ Verdict: \*\*(verified|passed)\*\*/);
});

test("a detected check is asked about, and work that a new test shows is verified", async () => {
  const space = workspace({ "package.json": { type: "module", scripts: { test: "node --test" } }, "n.js": "" });
  const tested = 'import * as m from "./n.js"; import test from "node:test"; import assert from "node:assert";\n';
  const script = [
    write("n.js", "export const twice = (n) => n * 2;\n"),
    write("n.test.js", `${tested}test("twice", () => assert.equal(m.twice(2), 4));\n`),
    "Done.",
  ];
  const args = ["--trust", "--permission-mode", "acceptEdits"];
  const editor = await openEditor(space, script, { args, answer: (_, { options }) => options[0].kind });
  const session = await editor.open();
  await session.prompt("Add twice");
  expect(editor.questions[0].toolCall.title).toContain("check, `npm test`");
  expect(session.text()).toContain("Verdict: **verified**");
  expect(session.calls().filter(({ status }) => status !== "completed")).toEqual([]);
});

test("cancel ends the command and the prompts that wait, and an instant command does not wait", async () => {
  const space = workspace(NAP);
  const editor = await openEditor(space, [call("Bash", { command: "sh nap.sh" }), "First.", "Second."], {
    args: BYPASS,
  });
  const session = await editor.open();
  const running = session.prompt("Nap");
  const pid = await napper(space);
  await eventually(() => shown(session.calls()[0]).includes("napping"));
  const waiting = session.prompt("Never sent");
  expect(await session.prompt("/mode")).toBe("end_turn");
  expect(session.text()).toContain("The permission mode is bypassPermissions");
  await session.cancel();
  expect([await running, await waiting]).toEqual(["cancelled", "cancelled"]);
  expect(isRunning(pid)).toBe(false);
  expect(session.calls()).toMatchObject([{ status: "failed" }]);
  expect(await Promise.all([session.prompt("One"), session.prompt("Two")])).toEqual(["end_turn", "end_turn"]);
  expect(seen(editor.server.requests[2])).toMatch(/One[\s\S]*First\.[\s\S]*Two/);
  expect(seen(editor.server.requests[2])).not.toContain("Never sent");
});

test("no refuses a call, and a dismissed or unanswered question runs nothing", async () => {
  const space = workspace();
  const answers = ["reject_once", undefined, new Promise(() => {})];
  const script = [write("a", ""), call("Bash", { command: "touch a\n# \u202eb" }), write("a", ""), "Fine."];
  const editor = await openEditor(space, script, { answer: () => answers.shift() });
  const session = await editor.open();
  expect(await session.prompt("Go")).toBe("cancelled");
  expect(editor.questions[1].toolCall.title).toBe("Bash `touch a ↵ # \\u{202e}b`");
  const running = session.prompt("Again");
  await eventually(() => editor.questions.length === 3);
  await session.cancel();
  expect(await running).toBe("cancelled");
  expect(await session.prompt("Talk")).toBe("end_turn");
  expect(existsSync(space.path("a"))).toBe(false);
  expect(titled(session, /^(Write|Bash)/).map(({ status }) => status)).toEqual(["failed", "failed", "failed"]);
});

test("modes, models, skills and a plan's approval", async () => {
  const space = workspace({ ".claude/skills/greet/SKILL.md": "---\ndescription: Greets\n---\nGreet $ARGUMENTS." });
  const script = [call("ExitPlanMode", { plan: "Write **a**." }), write("a", "x"), "Done."];
  const editor = await openEditor(space, script, { answer: () => "allow_always" });
  const session = await editor.open();
  expect(session.modes.currentModeId).toBe("default");
  const models = session.configOptions[1].options.map(({ value }) => value);
  expect(models.every((id) => id.startsWith("anthropic/"))).toBe(true);
  const opus = models.find((id) => id.includes("opus"));
  const { availableCommands } = await eventually(() => session.updates("available_commands_update")[0]);
  expect(availableCommands.map(({ name }) => name)).toEqual(expect.arrayContaining(["greet", "vibe", "undo"]));
  await session.request("session/set_mode", { modeId: "plan" });
  await session.request("session/set_config_option", { configId: "model", value: opus });
  await expect(session.request("session/set_mode", { modeId: "wild" })).rejects.toThrow("no permission mode");
  await session.prompt("/greet Mina");
  expect(seen(editor.server.requests[0])).toContain("Greet Mina.");
  expect(`anthropic/${editor.server.requests[0].model}`).toBe(opus);
  expect(session.text()).toContain("Write **a**.");
  expect(editor.questions).toMatchObject([{ toolCall: { kind: "switch_mode" } }]);
  expect(session.updates("current_mode_update").map((one) => one.currentModeId)).toEqual(["plan", "acceptEdits"]);
  expect(space.read("a")).toBe("x");
});

test("the model's question comes as a form, or else option by option", async () => {
  const options = ["Red", "Green", "Blue"].map((label) => ({ label, description: label }));
  const script = [call("AskUserQuestion", { questions: [{ question: "Which?", header: "Hue", options }] }), "Good."];
  const form = ({ requestedSchema }) => ({
    action: "accept",
    content: { chosen: requestedSchema.properties.chosen.oneOf[2].const, other: "but dark" },
  });
  const answer = ({ title }) => (title.includes("Green") ? "allow_once" : "reject_once");
  for (const [abilities, expected] of [
    [{ form }, "→ Blue, but dark"],
    [{ answer }, "→ Green"],
  ]) {
    const editor = await openEditor(workspace(), script, abilities);
    await (await editor.open()).prompt("Ask me");
    expect(seen(editor.server.requests[1])).toContain(expected);
  }
});

test("images, files and the editor's servers reach the model, but no secret or denied file does", async () => {
  const secret = "ghp_0123456789abcdefghijklmnopqrstuvwxyzAB";
  const space = workspace({ "linked file.txt": "LINKED\n", "other.txt": "UNASKED\n" });
  const script = [call("mcp__tools__get-env"), "Seen."];
  const editor = await openEditor(space, script, { args: [...BYPASS, "--disallowedTools", "Read(private.txt)"] });
  const env = [{ name: "SERVICE_TOKEN", value: secret }];
  const session = await editor.open({
    mcpServers: [{ name: "tools", command: process.execPath, args: [SERVER], env }],
  });
  const uri = (name) => pathToFileURL(space.path(name)).href;
  await session.prompt([
    { type: "text", text: "Compare" },
    { type: "resource_link", name: "linked", uri: uri("linked file.txt") },
    { type: "resource", resource: { uri: `${uri("new.txt")}#L1:2`, text: `EMBEDDED @other.txt ${secret}` } },
    { type: "resource", resource: { uri: uri("private.txt"), text: "DENIED" } },
    { type: "image", mimeType: "image/png", data: PIXEL },
  ]);
  const request = editor.server.requests[1];
  for (const word of ["LINKED", "EMBEDDED", "new.txt#L1:2", "SERVICE_TOKEN"]) expect(seen(request)).toContain(word);
  for (const word of ["UNASKED", "DENIED", secret]) expect(seen(request)).not.toContain(word);
  expect(JSON.stringify(request.body)).toContain(PIXEL);
  expect(editor.output.stdout).not.toContain(secret);
  expect(session.text()).toContain("private.txt is not attached");
  await expect(session.prompt([{ type: "audio", mimeType: "audio/wav", data: "" }])).rejects.toThrow("audio");
});

test("/vibe shows each worker, asks its questions, and can kill one during the run", async () => {
  const space = workspace(NAP);
  const spawn = (label) => ({ name: "vibe_spawn", input: { label, brief: `Brief for the ${label}.` } });
  function crew(request) {
    const isFirst = !request.messages.some(({ role }) => role === "assistant");
    if (request.system.includes("# Director")) return isFirst ? { calls: ["writer", "sleeper"].map(spawn) } : "Noted.";
    if (seen(request).includes("the sleeper")) return call("Bash", { command: "sh nap.sh" });
    return isFirst ? write("a.txt", "made\n") : "I wrote it.";
  }
  const editor = await openEditor(space, crew, { args: ["--trust", "--check", "test -e a.txt"] });
  const session = await editor.open();
  const running = session.prompt("/vibe Make a file");
  const pid = await napper(space);
  await eventually(() => shown(titled(session, /^worker `w2 sleeper` running/)[0]).includes("sh nap.sh"));
  await eventually(() =>
    /claim: I wrote it\.\nfiles: a\.txt \+1 -0/.test(shown(titled(session, /w1 writer` done/)[0])),
  );
  await session.prompt("/kill w2");
  expect(await running).toBe("end_turn");
  expect(isRunning(pid)).toBe(false);
  expect(titled(session, /^worker/)).toMatchObject([{ status: "completed" }, { status: "failed" }]);
  expect(editor.questions.map(({ toolCall }) => toolCall.title)).toContain("For `w1 (writer)`, Write `a.txt`");
  expect(session.calls().at(-1)).toMatchObject({ title: expect.stringMatching(/^Verdict/), status: "completed" });
});

test("an untrusted folder's hooks run only after a yes, which is stored", async () => {
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "touch ../ran" }] }] };
  const space = workspace({ ".claude/settings.json": { hooks } });
  const answers = ["reject_once", "allow_always"];
  const editor = await openEditor(space, () => "Hello.", { args: [], answer: () => answers.shift() });
  const wary = await editor.open();
  await wary.prompt("Hi");
  await wary.prompt("Hi again");
  expect(shown(editor.questions[0].toolCall)).toContain(".claude/settings.json");
  expect(existsSync(space.path("../ran"))).toBe(false);
  expect(wary.text()).toMatch(/Warning.*trust/);
  const trusting = await editor.open();
  await trusting.request("session/set_mode", { modeId: "plan" });
  await trusting.prompt("Hi");
  expect(existsSync(space.path("../ran"))).toBe(true);
  expect(
    (await trusting.request("session/set_config_option", { configId: "model", value: "opus" })).configOptions[0],
  ).toMatchObject({ currentValue: "plan" });
  await (await editor.open()).prompt("Hi");
  expect(editor.questions).toHaveLength(2);
});

test("a missing key and a provider's error are shown, and fail the prompt", async () => {
  const keyless = await (await openEditor(workspace(), [], { env: {} })).open();
  await expect(keyless.prompt("Hi")).rejects.toMatchObject({ code: -32000 });
  expect(keyless.text()).toContain("Set ANTHROPIC_API_KEY");

  const session = await (await openEditor(workspace(), [{ status: 400 }, "Back."])).open();
  await expect(session.prompt("Hi")).rejects.toMatchObject({ code: -32603 });
  expect(session.text()).toContain("Stopped: ");
  expect(await session.prompt("Hi")).toBe("end_turn");
});

const ENDINGS = {
  "closes its end": ({ child }) => child.stdin.end(),
  "stops reading": ({ child }) => child.stdout.destroy() && child.stdin.write("garbage\n"),
  "sends garbage and leaves": ({ child }) => child.stdin.end(Buffer.from('\xff\x00[]\n7\n{"id":\n{"a', "latin1")),
  "sends a line without end": ({ child }) => child.stdin.write(Buffer.alloc(70 * 2 ** 20, "x")),
  "sends SIGTERM": ({ child }) => child.kill("SIGTERM"),
  "sends SIGKILL": ({ child }) => child.kill("SIGKILL"),
};

test.each(Object.keys(ENDINGS))("an editor that %s leaves no process behind", async (name) => {
  const space = workspace({ ...NAP, "server.sh": 'echo $$ > ../server; exec "$@"\n' });
  const editor = await openEditor(space, [call("Bash", { command: "sh nap.sh" })], { args: BYPASS });
  const server = { name: "tools", command: "sh", args: ["server.sh", process.execPath, SERVER], env: [] };
  const session = await editor.open({ mcpServers: [server] });
  session.prompt("Nap").catch(() => {});
  const pids = [await napper(space), Number(space.read("../server")), editor.child.pid];
  expect(pids.every(isRunning)).toBe(true);
  ENDINGS[name](editor);
  await eventually(() => !pids.some(isRunning));
  if (name.includes("without end"))
    expect(await editor.done).toMatchObject({ code: 1, stderr: expect.stringContaining("byte") });
});

test("garbage gets errors, stray output goes to stderr, and the sessions go on until they are closed", async () => {
  const space = workspace({ ...NAP, "../noisy.cjs": 'process.on("SIGUSR2", () => console.log("stray"));' });
  const script = ["Hello.", call("Bash", { command: "sh nap.sh" })];
  const extraEnv = { NODE_OPTIONS: `--require=${space.root}/noisy.cjs` };
  const editor = await openEditor(space, script, { args: BYPASS, extraEnv });
  const session = await editor.open();
  editor.child.stdin.write('not json\n[1]\n{"jsonrpc":"2.0","id":"x","method":"session/prompt","params":7}\n');
  editor.child.kill("SIGUSR2");
  await eventually(() => editor.output.stderr.includes("stray"));
  await expect(editor.request("session/fly", {})).rejects.toMatchObject({ code: -32601 });
  expect(await session.prompt("Hi")).toBe("end_turn");
  for (const code of [-32700, -32600, -32602]) expect(editor.output.stdout).toContain(`"code":${code}`);
  const running = session.prompt("Nap");
  const pid = await napper(space);
  await session.request("session/close");
  expect([await running, isRunning(pid)]).toEqual(["cancelled", false]);
  await expect(session.prompt("Hi")).rejects.toMatchObject({ code: -32002 });
});

test("an embedded PDF that is not on the disk reaches the model, and other such bytes are an error", async () => {
  const space = workspace();
  const editor = await openEditor(space, ["Read."]);
  const session = await editor.open();
  const blob = pdf(["Plum"]).toString("base64");
  const uri = pathToFileURL(space.path("없는 파일")).href;
  const embedded = (mimeType) => [{ type: "resource", resource: { uri, mimeType, blob } }];
  await session.prompt(embedded("application/pdf"));
  expect(JSON.stringify(editor.server.requests[0].body)).toContain(blob);
  await expect(session.prompt(embedded("application/zip"))).rejects.toThrow("is no text, image or PDF");
});

test("a prompt's images are scaled and given their true type, and one that cannot be costs no other", async () => {
  const editor = await openEditor(workspace(), ["Seen."]);
  const session = await editor.open();
  const image = (bytes, mimeType = "image/png") => ({ type: "image", mimeType, data: bytes.toString("base64") });
  await session.prompt([image(png(9000, 90)), image(png(2, 2), "image/jpeg"), image(png(9000, 9000, 1))]);
  expect(editor.server.rejected).toEqual([]);
  const { content } = editor.server.requests[0].body.messages.at(-1);
  expect(content.flatMap(({ source }) => source?.media_type ?? [])).toEqual(["image/png", "image/png"]);
  expect(JSON.stringify(content)).toContain("Scaled down from 9000x90 to 2000x20");
  expect(session.text()).toContain("It is left out");
});

test("loading a session that is at work replays it, and leaves its turn and mode as they are", async () => {
  const space = workspace({ "wait.sh": "echo $$ > ../pid; until [ -e ../go ]; do sleep 0.1; done\n" });
  const editor = await openEditor(space, [call("Bash", { command: "sh wait.sh" }), "Finished."]);
  const session = await editor.open();
  await session.request("session/set_mode", { modeId: "bypassPermissions" });
  const running = session.prompt("Wait");
  await napper(space);
  const before = session.updates().length;
  const loaded = await editor.open({ sessionId: session.sessionId }, "session/load");
  expect(loaded.modes.currentModeId).toBe("bypassPermissions");
  expect(loaded.text("user_message_chunk")).toBe("Wait");
  space.write({ "../go": "" });
  expect(await running).toBe("end_turn");
  const statuses = session
    .updates()
    .slice(before)
    .flatMap(({ status }) => status ?? []);
  expect(statuses.slice(0, 3)).toEqual(["pending", "in_progress", "completed"]);
});
