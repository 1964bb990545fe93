import { readdirSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { eventually, isRunning, LEAVE_GROUP } from "../support/processes.ts";
import { seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { bench } from "./bench.ts";

const space = () => workspace({ "sub/f": "" }, { git: false });

test("a command has no input, no editor and a working /dev/stderr", async () => {
  const here = space();
  const { bash } = await bench(here, { env: { ...here.env, GIT_EDITOR: "vi" } });
  expect((await bash("cat; echo $GIT_EDITOR; echo x > /dev/stderr; exit 3")).text).toBe("Exit code 3\ntrue\nx");
});

test("the folder persists, and a command never runs in place of a vanished one", async () => {
  const here = space();
  const { bash } = await bench(here);
  await bash("cd sub; exit");
  expect((await bash("pwd; rm -r ../sub")).text).toBe(here.path("sub"));
  expect((await bash("pwd")).text).toContain("Not run");
  expect((await bash("pwd")).text).toBe(here.cwd);
});

test.each(["sleep 100", `${LEAVE_GROUP} sleep 100`, "(while echo x; do sleep 0.01; done)"])(
  "`%s &` does not hold the result back, or leak into the next",
  async (child) => {
    const { bash } = await bench(space());
    expect((await bash(`echo started; ${child} &`)).text).toContain("started");
    expect((await bash("sleep 0.05; echo next")).text).toBe("next");
  },
);

test("a time-out ends children that ignore TERM", async () => {
  const { bash } = await bench(space());
  const { text } = await bash("trap '' TERM; sleep 100 & echo pid $!; wait", { timeout: 1000 });
  expect(text).toContain("Timed out");
  expect(isRunning(Number(/pid (\d+)/.exec(text)[1]))).toBe(false);
});

test("a flood keeps its ends and a bounded file", async () => {
  const { bash } = await bench(space());
  const { text } = await bash("echo first; yes | head -c 50000000; echo last");
  expect(text).toMatch(/^first\n.*49972011 bytes left out.*last$/s);
  expect(statSync(/Grep (.*) for/.exec(text)[1]).size).toBe(8 * 2 ** 20);
});

test("a background command holds no run open, and can be read and stopped", async () => {
  const { bash, use, run } = await bench(space());
  const task_id = (await bash("echo $$; sleep 100", { run_in_background: true })).data.backgroundTaskId;
  const pid = await eventually(async () =>
    Number.parseInt((await use("TaskOutput", { task_id, block: false })).text, 10),
  );
  expect((await run()).terminal.reason).toBe("completed");
  expect(isRunning(pid)).toBe(true);
  await use("TaskStop", { task_id });
  expect(isRunning(pid)).toBe(false);
});

test("the model hears that a background command has ended", async () => {
  const { bash, run, model } = await bench(space());
  await bash("exit 4", { run_in_background: true });
  await eventually(async () => (await run()) && seen(model.requests.at(-1)).includes("ended with exit code 4"));
  expect(seen(model.requests.at(-1)).match(/exit code 4/g)).toHaveLength(1);
});

test("only read-only commands that stay in their folder count as reads", async () => {
  const { host } = await bench(space());
  const { effect } = host.tools().find(({ name }) => name === "Bash");
  expect(["ls", "cd sub && ls", "rm f"].map((command) => effect.of({ command }))).toEqual([
    "read",
    "execute",
    "execute",
  ]);
});

test("output is shown while a command runs, and an abort ends the command and keeps what it said", async () => {
  const script = [{ calls: [{ name: "Bash", input: { command: "sleep 100 & echo pid $!; wait" } }] }];
  const { session, run, events } = await bench(space(), { script });
  const running = run();
  const { text } = await eventually(() => events.find(({ type }) => type === "tool_progress"));
  session.abort();
  const { terminal, results } = await running;
  expect(terminal.reason).toBe("aborted");
  expect(results[0].text).toContain(text.trim());
  expect(isRunning(Number(/pid (\d+)/.exec(text)[1]))).toBe(false);
});

test("a command has no terminal to prompt on, and no pager", async () => {
  const here = space();
  const { bash } = await bench(here, { env: { ...here.env, PAGER: "less", GIT_TERMINAL_PROMPT: "1" } });
  const { text } = await bash("echo $PAGER $GIT_TERMINAL_PROMPT; (: </dev/tty) 2>/dev/null || echo no terminal");
  expect(text).toBe("cat 0\nno terminal");
});

test("a background command that prints without end leaves a bounded result", async () => {
  const { bash, use } = await bench(space());
  const task_id = (await bash("yes | head -c 100000000; echo last", { run_in_background: true })).data.backgroundTaskId;
  const { text } = await use("TaskOutput", { task_id, timeout: 50_000 });
  expect(text).toMatch(/bytes left out.*last/s);
  expect(text.length).toBeLessThan(31_000);
});

test("commands that end share one pipe, and lose none of their output", async () => {
  const here = space();
  const { bash } = await bench(here);
  for (let at = 0; at < 5; at++) expect((await bash(`seq 3000; echo ${at}`)).text).toMatch(`2999\n3000\n${at}`);
  const state = readdirSync(here.home, { recursive: true });
  expect(state.filter((name) => name.endsWith(".pipe"))).toHaveLength(1);
});
