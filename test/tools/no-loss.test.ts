// What Edit and Write must never cost the user: unseen lines, a notebook, a secret, or a tidy folder.
import { linkSync, readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { createProcesses } from "../../src/platform/process/spawn.ts";
import { fileTools } from "../../src/tools/files/tools.ts";
import { bare } from "../core/bare.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call, open, run, seen } from "../support/session.ts";
import { workspace, writeFiles } from "../support/workspace.ts";
import { bench } from "./bench.ts";

const numbered = (length) => Array.from({ length }, (_, at) => `line ${at + 1}\n`).join("");
const read = (input) => call("Read", { file_path: "f", ...input });
const edit = (old_string, new_string, file_path = "f") => call("Edit", { file_path, old_string, new_string });
const write = (content = "new", file_path = "f") => call("Write", { file_path, content });
const OPTIONS = { permissionMode: "acceptEdits", checks: false };

/** Runs a script that ends in a Write, and returns that call's result. */
async function resultOfLast(space, script, options) {
  const { run, session } = await open(space, [...script, "Done"], { ...OPTIONS, ...options });
  const { results } = await run();
  await session.close();
  return results.at(-1).text;
}

test("Write replaces a file exactly when the model has seen each of its present lines", async () => {
  const LINES = 6;
  const space = workspace({}, { git: false });
  let turns = [];
  const processes = createProcesses(space.env);
  const onlyFileTools = (host) => {
    const { tools } = fileTools({ host, cwd: space.cwd, env: space.env, processes, services: {} });
    return { name: "files", tools: () => tools, judge: () => ({ decision: "allow" }), close: processes.close };
  };
  const { session } = bare(() => turns.shift()?.() ?? "Done", { extensions: [onlyFileTools] });
  let round = 0;
  const page = fc.record({ offset: fc.integer({ min: 1, max: LINES }), limit: fc.integer({ min: 1, max: 9 }) });
  const step = fc.oneof(page, page, fc.constant({ offset: 1, limit: 3 }), fc.constantFrom("edit", "outside"));
  const property = fc.asyncProperty(fc.array(step, { maxLength: 8 }), async (steps) => {
    // To the one session of all rounds, each begins with a file that someone else has changed.
    space.write({ f: `${round++} ${numbered(LINES)}` });
    let known = new Set();
    let isStale = true;
    turns = steps.map((one) => () => {
      if (one === "outside") {
        space.write({ f: `!${space.read("f")}` });
        known = new Set();
        isStale = true;
        return call("Read", { file_path: "missing" });
      }
      if (one === "edit") {
        if (isStale || known.size < LINES) known = new Set();
        return edit("line 2", "line 2+");
      }
      isStale = false;
      for (let line = one.offset; line < one.offset + one.limit && line <= LINES; line++) known.add(line);
      return read(one);
    });
    turns.push(() => write());
    await run(session, "Go");
    expect(space.read("f") === "new").toBe(known.size === LINES);
  });
  await fc.assert(property, { seed: 14, numRuns: 40 });
});

test("a line that was cut is unseen until it is read alone", async () => {
  const space = workspace({ f: `a\n${"x".repeat(3000)}\nb\n` }, { git: false });
  expect(await resultOfLast(space, [read(), write()])).toMatch(/not in your view: line 2\..*limit 1/);
  expect(await resultOfLast(space, [read(), read({ offset: 2, limit: 1 }), write()])).toBe("Replaced f.");
});

test("a Read does not count if its text has not reached the model", async () => {
  const space = workspace({ f: numbered(5) }, { git: false });
  const inOneReply = { calls: [...read().calls, ...write().calls] };
  expect(await resultOfLast(space, [inOneReply])).toContain("view: lines 1-5.");

  const shorten = () => ({
    name: "shorten",
    afterTool: (_, result) => ({ ...result, content: [{ type: "text", text: "1→line 1\n2→line 2" }] }),
  });
  expect(await resultOfLast(space, [read(), write()], { extensions: [shorten] })).toContain("view: lines 3-5.");

  const attach = (passesOn) => (host) => ({
    name: "attach",
    async onPrompt() {
      const { content } = await host.call("Read", { file_path: "f" });
      if (passesOn) host.inbox.push({ source: "file:f", content, passive: true });
    },
  });
  expect(await resultOfLast(space, [write()], { extensions: [attach(false)] })).toContain("view: lines 1-5.");
  expect(await resultOfLast(space, [write()], { extensions: [attach(true)] })).toBe("Replaced f.");
});

test("after a compaction, Edit goes on and Write needs a new Read", async () => {
  const space = workspace({ f: numbered(300) }, { git: false });
  const script = [read(), "Read", "A summary", edit("line 1\n", ""), write(), read(), write(), "Done"];
  const { run } = await open(space, script, OPTIONS);
  await run();
  expect((await run("/compact")).terminal.text).toContain("Compacted");
  expect((await run()).results.map(({ isError }) => isError)).toEqual([false, true, false, false]);
});

test("the CLI refuses to drop the lines past a page, and takes pages from before a resume", async () => {
  const space = workspace({ f: numbered(3000) }, { git: false });
  const server = await mock([read(), write(), "Refused", read({ offset: 2001 }), write(), "Done"]);
  const args = ["-p", "Go", "--permission-mode", "acceptEdits"];
  await gaffer(space, args, { env: server.env });
  expect(seen(server.requests[2])).toContain("not in your view: lines 2001-3000. Use Edit, or Read from offset 2001");
  expect(space.read("f")).toBe(numbered(3000));
  await gaffer(space, [...args, "--continue"], { env: server.env });
  expect(space.read("f")).toBe("new");
});

test("the CLI refuses a change that would break a notebook, and lets a broken one be repaired", async () => {
  const cell = { cell_type: "code", source: ["x = 1\n", "print(x)"] };
  const notebook = JSON.stringify({ cells: [cell], nbformat: 4 }, null, 1);
  const space = workspace({ "n.ipynb": `\uFEFF${notebook}`, "merged.IPYNB": `<<<${notebook}>>>` }, { git: false });
  const steps = [
    [edit("print(x)", 'print("x is", x)\nprint(2)', "n.ipynb"), "would not open"],
    [edit("x = 1\nprint(x)", "y", "n.ipynb"), "Each line of a cell is a string"],
    [edit('"source"', '"sauce"', "n.ipynb"), "cell 1 needs"],
    [write("print(1)", "new.ipynb"), "would not open"],
    [edit("", "{}", "new.ipynb"), "would not open"],
    [edit("print(x)", 'print(\\"x\\")', "n.ipynb"), "Edited n.ipynb"],
    [edit("<<<", "", "merged.IPYNB"), "still does not open"],
    [edit(">>>", "", "merged.IPYNB"), "Edited merged.IPYNB"],
  ];
  const server = await mock([...steps.map(([turn]) => turn), "Done"]);
  await gaffer(space, ["-p", "Go", "--permission-mode", "acceptEdits"], { env: server.env });
  const results = server.requests.slice(1).map(({ messages }) => seen({ messages: messages.slice(-1) }));
  expect(results).toEqual(steps.map(([, text]) => expect.stringContaining(text)));
  expect(JSON.parse(space.read("n.ipynb").slice(1)).cells[0].source).toEqual(["x = 1\n", 'print("x")']);
  expect([space.read("merged.IPYNB"), readdirSync(space.cwd).length]).toEqual([notebook, 2]);
});

const SECRET = "s3cr3t-Value-0123456789";
const PLACEHOLDER = "[redacted:DB_PASSWORD]";

test("a secret's placeholder is never written, and no cut shows a part of the secret", async () => {
  const long = `${"x".repeat(1990)}${SECRET}`;
  const space = workspace({ f: `a\npass ${SECRET}\n`, long }, { git: false });
  const { use } = await bench(space, { env: { ...space.env, DB_PASSWORD: SECRET } });
  await use("Read", { file_path: "f" });
  await use("Write", { file_path: "f", content: `b\npass ${PLACEHOLDER}\n` });
  await use("Edit", { file_path: "f", old_string: `pass ${PLACEHOLDER}`, new_string: `word ${PLACEHOLDER}` });
  expect(space.read("f")).toBe(`b\nword ${SECRET}\n`);
  expect((await use("Write", { file_path: "copy", content: PLACEHOLDER })).text).toContain("stands for a secret");
  expect((await use("Read", { file_path: "long" })).text).not.toContain(SECRET.slice(0, 6));
});

test("a placeholder from before a resume is not written when its secret is no longer known", async () => {
  const space = workspace({ f: `pass ${SECRET}\n` }, { git: false });
  await resultOfLast(space, [read()], { env: { ...space.env, DB_PASSWORD: SECRET } });
  expect(await resultOfLast(space, [write(`word ${PLACEHOLDER}\n`)], { resume: true })).toContain("view: line 1.");
});

test.each([
  ["the backup of a file", "f", 1],
  ["a new file in a new folder", "deep/er/new", 1],
  ["a file with a hard link", "linked", 2],
])("a kill in the middle of writing %s leaves the folder as it was", async (_, name, nthTruncation) => {
  const space = workspace({ f: "old text", linked: "old text" }, { git: false });
  linkSync(space.path("linked"), space.path("twin"));
  const kill = `let count = 0;
    require("fs").ftruncateSync = () => ++count === ${nthTruncation} && process.kill(process.pid, "SIGKILL");`;
  writeFiles(space.root, { "kill.cjs": kill });
  const server = await mock([name.includes("/") ? write("new", name) : edit("old text", "new", name)]);
  const env = { ...server.env, NODE_OPTIONS: `--require ${join(space.root, "kill.cjs")}` };
  const { signal } = await gaffer(space, ["-p", "Go", "--permission-mode", "acceptEdits"], { env });
  expect([signal, server.requests.length]).toEqual(["SIGKILL", 1]);
  const contents = () => Object.fromEntries(readdirSync(space.cwd).map((file) => [file, space.read(file)]));
  await vi.waitFor(() => expect(contents()).toEqual({ f: "old text", linked: "old text", twin: "old text" }), 30_000);
});
