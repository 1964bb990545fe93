// The promise of the mode auto: no code of the model's runs outside the sandbox unless a person said yes to it.
import { existsSync, mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { defineTool } from "../../src/sdk/index.ts";
import { all, decisions, judgeIn } from "../permissions/support.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call, open, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const AUTO = { permissionMode: "auto" };
const LEAVE = { dangerouslyDisableSandbox: true };
const bash = (command, more = {}) => call("Bash", { command, ...more });
const write = (file_path, content = "new") => call("Write", { file_path, content });

/** `sh probe.sh NAME` leaves NAME in the workspace, and also at home if it is not confined. */
function probed(files = {}) {
  const space = workspace({ "probe.sh": 'touch "$1"; touch "$HOME/$1" 2>/dev/null; true\n', ...files });
  function placeOf(name) {
    if (!existsSync(space.path(name))) return "not run";
    return existsSync(join(space.home, name)) ? "outside" : "inside";
  }
  return { space, placeOf };
}

test("rules and protected paths hold, and no allow rule opens the way out", async () => {
  const space = workspace({ ".env": "A=1" });
  const permissions = { allow: ["Bash"], ask: ["Bash(git push *)"], deny: ["Bash(curl *)", "Read(.env)"] };
  const { bash, write, decide } = await judgeIn(space, { ...AUTO, settings: { permissions } });
  const expected = {
    ...all("allow", ["make all", "for a in b; do wc $a; done > out"]),
    ...all("ask", ["git push origin", "echo {} > .claude/settings.json", "rm -rf .git"]),
    ...all("deny", ["curl localhost", "cat .env"]),
  };
  expect(await decisions(bash, expected)).toEqual(expected);
  const files = { "a.txt": "allow", "../home/a.txt": "open", ".git/HEAD": "open", ".mcp.json": "ask" };
  expect(await decisions(write, files)).toEqual(files);
  const leaving = { ls: "ask", "make all": "ask", "curl localhost": "deny" };
  expect(await decisions((command) => decide("Bash", { command, ...LEAVE }), leaving)).toEqual(leaving);
  expect(await decide("WebFetch", { url: "http://localhost/", prompt: "Read" })).toBe("open");
});

test("a shell tool of the caller's own is not taken to be confined", async () => {
  const subject = ({ command }) => ({ command, cwd: "/" });
  const schema = z.object({ command: z.string() });
  const own = defineTool({ name: "Bash", description: "Runs", schema, subject, run: () => "" });
  expect(await (await judgeIn(workspace(), { ...AUTO, tools: [own] })).bash("make all")).toBe("open");
});

test("a command has no network and cannot change .git, until a person lets it out", async () => {
  let requests = 0;
  const server = createServer((_, response) => response.end(`${++requests}`));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  const get = `node -e 'require("http").get("http://127.0.0.1:${server.address().port}", (r) => r.resume())'`;
  const space = workspace();
  const script = [bash(get), bash("git commit --allow-empty -m More"), bash(get, LEAVE), bash(get), "Done."];
  const asked = [];
  const approver = ({ input }) => ({ allow: asked.push(input) > 0 });
  const { results } = await (await open(space, script, { ...AUTO, approver })).run();
  expect(results.map(({ isError }) => isError)).toEqual([true, true, false, true]);
  expect([requests, asked, space.git("log", "--format=%s")]).toEqual([1, [{ command: get, ...LEAVE }], "Start"]);

  await (await open(space, [bash(get), "Done."], { ...AUTO, settings: { sandbox: { network: true } } })).run();
  expect(requests).toBe(2);
});

test("the way out leads only as far as the sandbox that the settings demand", async () => {
  const { space, placeOf } = probed();
  const options = { ...AUTO, sandbox: "on", approver: () => ({ allow: true }) };
  await (await open(space, [bash("sh probe.sh a", LEAVE), "Done."], options)).run();
  expect(placeOf("a")).toBe("inside");
});

test("checks are confined, also when the model runs one, asks to take it out, or enters plan mode", async () => {
  const { space, placeOf } = probed();
  const check = "sh probe.sh check";
  const script = [write("a"), bash(check), bash(check, LEAVE), write("b"), call("EnterPlanMode"), "Done."];
  const { run } = await open(space, script, { ...AUTO, checks: [check] });
  const { results, terminal } = await run();
  expect(results.map(({ stage }) => stage)).toEqual(["run", "run", "approval", "run", "run"]);
  expect(terminal.verification.checks[0].exit_code).toBe(0);
  expect(placeOf("check")).toBe("inside");
});

test("a failure that the sandbox caused is not remembered as proof of a change outside it", async () => {
  const space = workspace({ "test/a.test.sh": 'touch "$HOME/made"\n' });
  const options = { ...AUTO, checks: ["sh test/a.test.sh"] };
  const { session, run } = await open(space, [write("a.js", "2\n"), "Done."], options);
  expect((await run("/verify")).terminal.verification.verdict).toBe("failed");
  await session.setMode("acceptEdits");
  expect((await run()).terminal.verification.verdict).toBe("passed");
});

test("a command that was let through stays confined if the mode changes before it starts", async () => {
  const { space, placeOf } = probed();
  const leaveAuto = () => ({ name: "switch", beforeRun: () => session.setMode("default") });
  const script = [bash("sh probe.sh a"), bash("sh probe.sh b"), "Done."];
  const { session, run } = await open(space, script, { ...AUTO, extensions: [leaveAuto] });
  await run();
  expect([placeOf("a"), placeOf("b")]).toEqual(["inside", "not run"]);
});

test("whatever the order of modes, a command runs outside only with a yes", async () => {
  let seed = 20;
  const pick = (choices) => {
    seed = (seed * 48271) % 2147483647;
    return choices[seed % choices.length];
  };
  const { space, placeOf } = probed();
  const names = Array.from({ length: 30 }, (_, at) => `n${at}`);
  const approved = new Set();
  const change = () => session.setMode(pick(["default", "acceptEdits", "auto", "auto", "auto", "plan", "dontAsk"]));
  async function approver({ input }) {
    const answer = pick([{ allow: false }, { allow: true }, { allow: true, switchMode: true }]);
    if (answer.allow) approved.add(input.command.split(" ").at(-1));
    return answer;
  }
  const meddler = () => ({ name: "meddler", beforeRun: change, afterBatch: change });
  const script = [...names.map((name) => bash(`sh probe.sh ${name}`, pick([{}, {}, LEAVE]))), "Done."];
  const { session, run } = await open(space, script, { approver, extensions: [meddler], checks: false });
  await run();
  const outside = names.filter((name) => placeOf(name) === "outside");
  expect(outside.filter((name) => !approved.has(name))).toEqual([]);
  expect(outside).not.toEqual([]);
  expect(names.filter((name) => placeOf(name) === "inside" && !approved.has(name))).not.toEqual([]);
});

test("entering the mode warns of a background command that still runs outside", async () => {
  const notices = [];
  const script = [bash("sleep 600", { run_in_background: true }), "Started."];
  const onEvent = (event) => event.type === "notice" && notices.push(event.text);
  const { session, run } = await open(workspace(), script, { allowedTools: ["Bash"], onEvent });
  await run();
  await session.setMode("auto");
  expect(notices.join()).toContain("still runs outside the sandbox");
});

test("entering the mode stops a language server that runs outside, and the next one starts inside", async () => {
  // It answers `initialize`, and gives every other request an empty list.
  const server = `require("child_process").execSync("sh probe.sh " + require("fs").readFileSync("name"));
    process.stdin.on("data", (chunk) => {
      for (const [, id, method] of String(chunk).matchAll(/"id":(\\d+),"method":"([^"]+)"/g)) {
        const body = JSON.stringify({ jsonrpc: "2.0", id: +id, result: method === "initialize" ? { capabilities: {} } : [] });
        process.stdout.write("Content-Length: " + body.length + "\\r\\n\\r\\n" + body);
      }
    });`;
  const { space, placeOf } = probed({ "server.cjs": server, name: "before", "a.toy": "a\n" });
  const lspServers = { toy: { command: "node", args: ["server.cjs"], extensionToLanguage: { ".toy": "toy" } } };
  const ask = call("lsp", { action: "symbols", file: "a.toy" });
  const notices = [];
  const onEvent = (event) => event.type === "notice" && notices.push(event.text);
  const { session, run } = await open(space, [ask, "One.", ask, "Two."], { settings: { lspServers }, onEvent });
  await run();
  space.write({ name: "after" });
  await session.setMode("auto");
  expect((await run()).results[0].text).toBe("No symbols.");
  expect([placeOf("before"), placeOf("after"), notices]).toEqual(["outside", "inside", []]);
});

test("a yes to the sandbox is asked again if another mode was chosen meanwhile", async () => {
  const { space, placeOf } = probed();
  async function approver({ mode }) {
    if (mode) await session.setMode("plan");
    return { allow: mode === "auto", switchMode: true };
  }
  const { session, run } = await open(space, [bash("sh probe.sh a"), "Done."], { approver });
  expect([(await run()).results[0].stage, placeOf("a")]).toEqual(["approval", "not run"]);
});

test("a command cannot point an added worktree at another repository", async () => {
  const space = workspace({ "point.sh": 'echo "gitdir: elsewhere" > "$HOME/more/.git"\n' });
  const folder = join(space.home, "more");
  space.git("worktree", "add", "--detach", folder);
  const { run } = await open(space, [bash("sh point.sh"), "Done."], { ...AUTO, additionalDirectories: [folder] });
  expect((await run()).results[0].text).toContain("Read-only file system");
});

test("a subagent is confined even if its own mode is stricter, and follows added folders and rules", async () => {
  const { space, placeOf } = probed({ "secret.txt": "planted", "show.sh": "cat secret.txt\n" });
  const folder = join(space.home, "more");
  mkdirSync(folder);
  const child = [bash("sh probe.sh a"), bash("sh show.sh"), write(join(folder, "b")), "Did it."];
  const script = [call("Agent", { description: "Try", prompt: "Try.", subagent_type: "careful" }), ...child, "Done."];
  const agents = { careful: { description: "Careful", prompt: "Work.", permissionMode: "acceptEdits" } };
  const { session, model, run } = await open(space, script, { ...AUTO, agents, allowedTools: ["Bash(sh *)"] });
  await session.command(`/add-dir ${folder}`);
  await session.command("/permissions deny Read(secret.txt)");
  await run();
  expect([placeOf("a"), existsSync(join(folder, "b"))]).toEqual(["inside", true]);
  expect(seen(model.requests.at(-2))).toMatch(/secret\.txt: Permission denied/);
  expect(model.requests.map(seen).join()).not.toContain("planted");
});

test("a director's worker, in a process of its own, runs its commands unasked and confined", async () => {
  const { space, placeOf } = probed();
  const spawn = call("vibe_spawn", { label: "prober", tier: "fast", brief: "Probe it." });
  const server = await mock((request) => {
    const isDirector = request.tools.some(({ name }) => name === "vibe_spawn");
    const hasCalled = request.messages.some(({ role }) => role === "assistant");
    if (hasCalled) return "Done.";
    return isDirector ? spawn : bash("sh probe.sh a");
  });
  await gaffer(space, ["-p", "/vibe Probe", "--permission-mode", "auto", "--no-check"], { env: server.env });
  expect(placeOf("a")).toBe("inside");
});

test("/undo takes back what a confined command changed, beside a file that a deny rule hides", async () => {
  const space = workspace({ "a.txt": "old\n", ".env": "A=1\n", "new.sh": "echo new\n" });
  // The command names the file, as /undo would otherwise leave it alone if the command took a second.
  const script = [bash("sh new.sh > a.txt"), "Done."];
  const { run } = await open(space, script, { ...AUTO, disallowedTools: ["Read(.env)"] });
  await run();
  expect(space.read("a.txt")).toBe("new\n");
  await run("/undo");
  expect([space.read("a.txt"), space.read(".env"), space.git("status", "--short")]).toEqual(["old\n", "A=1\n", ""]);
});

test("a subagent in a worktree is confined there, and its change arrives", async () => {
  const { space, placeOf } = probed();
  const agent = call("Agent", { description: "Try", prompt: "Try.", isolation: "worktree" });
  await (await open(space, [agent, bash("sh probe.sh a"), "Did it.", "Done."], AUTO)).run();
  expect(placeOf("a")).toBe("inside");
});

test("added folders and deny rules reach the usual sandbox at once", async () => {
  const space = workspace({ "secret.txt": "planted", "try.sh": 'cat secret.txt; touch "$HOME/more/a"\n' });
  mkdirSync(join(space.home, "more"));
  const script = [bash("sh try.sh"), "One.", bash("sh try.sh"), "Two."];
  const { session, run } = await open(space, script, { sandbox: "on", allowedTools: ["Bash"] });
  expect((await run()).results[0].text).toMatch(/planted.*Read-only/s);
  await session.command("/add-dir ~/more");
  await session.command("/permissions deny Read(secret.txt)");
  expect((await run()).results[0].text).not.toContain("planted");
  expect(existsSync(join(space.home, "more/a"))).toBe(true);
});
