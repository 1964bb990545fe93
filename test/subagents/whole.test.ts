// The built command line, against the mock server.
import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { gaffer, startGaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { eventually, isRunning, LEAVE_GROUP } from "../support/processes.ts";
import { call, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { calls, cast, commandHook, lastSeenBy, requestsOf } from "./support.ts";

const FREE = "--dangerously-skip-permissions";
const spawn = (brief, tier = "fast") => ["vibe_spawn", { brief, tier }];
const wait = (worker_id) => ["vibe_wait", { worker_id }];

describe("a parent that holds 150k tokens, and whose hooks inject at start and on each prompt", () => {
  it("starts each kind of child on a 32k model, and each works", async () => {
    const inject = (event) => commandHook(`echo ${event} >> $HOME/fired; yes INJECTED-${event} | head -400`);
    const settings = {
      hooks: {
        SessionStart: inject("SessionStart"),
        UserPromptSubmit: inject("UserPromptSubmit"),
        Stop: commandHook("echo Stop >> $HOME/fired"),
        SubagentStart: commandHook("echo Child >> $HOME/fired"),
      },
      providers: { small: { wire: "anthropic", apiKeyEnv: "ANTHROPIC_API_KEY", window: 32_000 } },
      models: { fast: "small/model" },
      catalogue: { "claude-sonnet-4-5": { window: 400_000 } },
    };
    const job = [call("Read", { file_path: "a.txt" }), "It works."];
    const small = await mock(cast({ SUB: job, BACK: job, MATE: job, TREE: job, WORKER: job }), { window: 32_000 });
    const kinds = [{ prompt: "SUB" }, { prompt: "BACK", run_in_background: true }, { prompt: "MATE", name: "mate" }];
    const children = [...kinds, { prompt: "TREE", isolation: "worktree" }].map((kind) => [
      "Agent",
      { ...kind, model: "fast" },
    ]);
    const big = await mock((request, index) => {
      if (index === 0) return calls(...children);
      const isDue = request.system.includes("Director mode") && !seen(request).includes("Started w1");
      return isDue ? calls(spawn("WORKER"), wait("w1")) : "Done.";
    });
    settings.providers.small.baseUrl = small.url;
    const space = workspace(
      { "a.txt": "text", "CLAUDE.md": "Use tabs." },
      { home: { ".claude/settings.json": settings } },
    );
    const input = ["PARENT-TALK is long. ".repeat(29_000), "/vibe Go on"]
      .map((content) => `${JSON.stringify({ type: "user", message: { role: "user", content } })}\n`)
      .join("");
    const flags = ["-p", "--model", "claude-sonnet-4-5", "--input-format", "stream-json", "--output-format", "json"];
    const { code, stdout } = await gaffer(space, flags, { env: big.env, input });

    expect([code, stdout.trim().split("\n").length, small.rejected]).toEqual([0, 2, []]);
    expect(big.requests[0].tokens).toBeGreaterThan(150_000);
    expect(seen(big.requests[0])).toMatch(/INJECTED-SessionStart[\s\S]*INJECTED-UserPromptSubmit/);
    expect(seen(big.requests.at(-1)).match(/— done \(\d+s\)\nIts claim:\n> It works\./g)).toHaveLength(5);
    for (const request of small.requests) {
      expect(seen(request)).toContain("Use tabs.");
      expect(seen(request)).not.toMatch(/INJECTED|PARENT-TALK/);
    }
    const fired = "SessionStart UserPromptSubmit Child Child Child Child Stop UserPromptSubmit Child Stop";
    expect(space.read("../home/fired").trim().replaceAll("\n", " ")).toBe(fired);
  });
});

describe("a director who finds a false report", () => {
  it("is shown by gaffer demo vibe", async () => {
    const { code, stdout } = await gaffer(workspace({}, { git: false }), ["demo", "vibe"]);
    expect(stdout).toMatch(/All tests pass\.\s+Measured by the harness:\s+- Files changed: none[\s\S]*verified/i);
    expect(code).toBe(0);
  });
});

describe("SIGKILL", () => {
  it("of a director with eight busy workers leaves nothing running, and a ninth was refused", async () => {
    const space = workspace({}, { git: false });
    const busy = call("Bash", {
      command: `${LEAVE_GROUP} sleep 600 & echo $PPID $$ $! | sh -c 'cat >> "$0"' pids; wait`,
    });
    const server = await mock(cast({ Go: [calls(...Array(9).fill(spawn("JOB"))), "Waiting."], JOB: [busy] }));
    const { child, done } = startGaffer(space, ["-p", "/vibe Go", FREE], { env: server.env });
    const pids = () => String(readFileSync(space.path("pids"), { flag: "a+" })).match(/\d+/g) ?? [];
    await eventually(() => new Set(pids()).size === 24 && requestsOf(server, "Go").length > 1);
    expect(lastSeenBy(server, "Go")).toContain("8 workers are running, which is the limit");
    child.kill("SIGKILL");
    await done;
    await eventually(() => !pids().map(Number).some(isRunning));
  });
});
