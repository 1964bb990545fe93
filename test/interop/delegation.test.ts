// The built command line, against the mock server.
import { mkdirSync, symlinkSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, expect, it } from "vitest";
import { textOf } from "../../src/core/model/message.ts";
import { findSession } from "../../src/platform/state/sessions.ts";
import { calls, cast, lastSeenBy, logAt, notesOf, requestsOf } from "../subagents/support.ts";
import { gaffer, startGaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { eventually, isRunning } from "../support/processes.ts";
import { call, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const spawn = (brief, tier = "fast") => ["vibe_spawn", { brief, tier }];
const wait = (worker_id) => ["vibe_wait", { worker_id }];
const leadLog = (space) => logAt(findSession(space.env, space.cwd).path);

describe("a director on a TypeScript project", () => {
  it("finds a false report through the language server, briefs again, gets a review, and is verified", async () => {
    const names = ["auth", "billing", "profile"];
    const source = `import { store } from "./store";\n\nexport const load = async (): Promise<string> => store.read("k");\n`;
    const space = workspace({
      ".gitignore": "node_modules\n",
      "tsconfig.json": {
        compilerOptions: { strict: true, noEmit: true, lib: ["es2015"], types: [] },
        include: ["src"],
      },
      "src/store.ts": "export const store = { get: async (key: string) => key };\n",
      ...Object.fromEntries(names.map((name) => [`src/${name}.ts`, source])),
    });
    mkdirSync(space.path("node_modules/.bin"), { recursive: true });
    for (const name of ["typescript", ".bin/tsc", ".bin/typescript-language-server"]) {
      symlinkSync(
        fileURLToPath(new URL(`../../node_modules/${name}`, import.meta.url)),
        space.path(`node_modules/${name}`),
      );
    }
    const migrate = (name) =>
      call("Edit", { file_path: `src/${name}.ts`, old_string: "store.read", new_string: "await store.get" });
    const diagnose = ["lsp", { action: "diagnostics", file: "*" }];
    const rebrief = (request) => {
      const [, name] = /(\w+)\.ts\S*.*Property 'read' does not exist/.exec(seen(request));
      return calls(["vibe_send", { worker_id: `w${names.indexOf(name) + 1}`, message: "Not done." }], ["vibe_wait"]);
    };
    const server = await mock(
      cast({
        Migrate: [
          calls(...names.map((name) => spawn(`In ${name}`)), wait("w1"), wait("w2"), wait("w3"), diagnose),
          rebrief,
          calls(spawn("Review", "good")),
          "Waiting.",
          "Migrated.",
        ],
        "In auth": [migrate("auth"), "Done."],
        "In billing": ["Done, and it compiles.", migrate("billing"), "Now done."],
        "In profile": [migrate("profile"), "Done."],
        Review: [call("Grep", { pattern: "store.read" }), "Nothing is left."],
      }),
    );
    const flags = ["--model", "claude-sonnet-4-5", "--check", "node_modules/.bin/tsc", "--output-format", "json"];
    const done = await gaffer(space, ["-p", "/vibe Migrate", "--permission-mode", "acceptEdits", ...flags], {
      env: server.env,
    });

    expect([done.code, server.rejected]).toEqual([0, []]);
    expect(done.json().verification).toMatchObject({
      verdict: "verified",
      changed_files: names.map((name) => `src/${name}.ts`),
    });
    expect(lastSeenBy(server, "Migrate")).toMatch(
      /it compiles\.\nMeasured by the harness:\n- Files changed: none[\s\S]*> Nothing is left/,
    );
    expect(["In auth", "Review"].map((key) => requestsOf(server, key)[0].model)).toEqual([
      expect.stringContaining("haiku"),
      "claude-sonnet-4-5",
    ]);
  });
});

describe("a ninth worker", () => {
  it("takes the process of the oldest idle one, which later resumes with its conversation", async () => {
    const space = workspace({}, { git: false });
    const ids = Array.from({ length: 8 }, (_, at) => `w${at + 1}`);
    const pids = () => space.read("pids").trim().split("\n").map(Number);
    const note = call("Bash", { command: "echo $PPID >> pids" });
    const alive = [];
    const counting = (turn) => async () => {
      await eventually(() => pids().filter(isRunning).length <= 8);
      alive.push(pids().flatMap((pid, at) => (isRunning(pid) ? [] : at)));
      return turn;
    };
    const server = await mock(
      cast({
        Go: [
          calls(...ids.flatMap((id) => [spawn(`JOB ${id}`), wait(id)])),
          calls(spawn("JOB w9"), wait("w9")),
          counting(calls(["vibe_send", { worker_id: "w1", message: "Again" }], wait("w1"))),
          counting("Done."),
        ],
        JOB: [note, "First.", note, "Second."],
      }),
    );
    const done = await gaffer(space, ["-p", "/vibe Go", "--dangerously-skip-permissions"], { env: server.env });
    expect([done.code, server.rejected, alive]).toEqual([0, [], [[0], [0, 1]]]);
    expect(lastSeenBy(server, "JOB w1")).toMatch(/First\.[\s\S]*Again/);
    expect(lastSeenBy(server, "Go")).toMatch(/w1 \[fast\] JOB w1 — done.*\nIts claim:\n> Second\./);
  });
});

describe("SIGKILL", () => {
  it("of a lead, and kills of its teammates, lose and repeat none of 1,000 messages among five", async () => {
    const space = workspace({}, { git: false });
    const names = ["ann", "bob", "cy", "dee", "eve"];
    const EACH = 200;
    const mail = () => notesOf(leadLog(space), "mail").filter(({ text }) => text.startsWith("#"));
    const hire = (name) => ["Agent", { name, prompt: `You are ${name}.` }];
    const revive = (name) => [["TaskStop", { task_id: name }], hire(name)];
    let running: unknown;
    let isFresh = true;
    let sendTurns = 0;
    const server = await mock(
      ({ system }) => {
        const me = /You are (\w+), on a team/.exec(system)?.[1];
        if (!me) {
          const orders =
            sendTurns === 0 ? names.map(hire) : [["SendMessage", { to: "*", message: "Go on" }], ...revive("cy")];
          const reply = isFresh ? calls(...orders) : "Waiting.";
          isFresh = false;
          return reply;
        }
        // After a kill, a sender cannot know whether its last message left. The log does.
        const sent = mail().filter(({ from }) => from === me).length;
        if (sent >= EACH) return "Idle.";
        if (++sendTurns % 13 === 0) setTimeout((victim) => victim.kill("SIGKILL"), sendTurns % 7, running.child);
        const others = names.filter((name) => name !== me);
        const serials = Array.from({ length: Math.min(25, EACH - sent) }, (_, at) => sent + at);
        return calls(
          ...serials.map((serial) => ["SendMessage", { to: others[serial % 4], message: `#${me}-${serial}` }]),
        );
      },
      { record: false },
    );
    const signals = [];
    for (let code = null; code === null; ) {
      isFresh = true;
      running = startGaffer(space, ["-p", "Go", ...(signals.length > 0 ? ["--continue"] : [])], { env: server.env });
      const ended = await running.done;
      signals.push(ended.signal);
      code = ended.code;
    }

    expect(signals.slice(0, 3)).toEqual(["SIGKILL", "SIGKILL", "SIGKILL"]);
    const statuses = notesOf(leadLog(space), "worker");
    expect(statuses.filter(({ state }) => state === "killed").length).toBeGreaterThan(0);
    expect(new Set(mail().map(({ text }) => text)).size).toBe(1000);
    for (const name of names) {
      const log = logAt(statuses.findLast(({ id }) => id === name).logPath);
      const read = log.flatMap((entry) => (entry.key && /^#.*/m.exec(textOf(entry.message.content))) || []);
      expect(read).toEqual(mail().flatMap(({ to, text }) => (to === name ? text : [])));
    }
  });
});
