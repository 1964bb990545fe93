import { once } from "node:events";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { createExcerpt } from "../../src/platform/process/excerpt.ts";
import { execute } from "../../src/platform/process/execute.ts";
import { createProcesses } from "../../src/platform/process/spawn.ts";
import { eventually, isRunning } from "../support/processes.ts";
import { workspace } from "../support/workspace.ts";

function owner() {
  const space = workspace({}, { git: false });
  const processes = createProcesses(space.env);
  onTestFinished(() => processes.close());
  return { space, processes, run: (command, more) => execute(processes, { command, cwd: space.cwd, ...more }) };
}

test("arguments reach the program as they are", async () => {
  const { stdout } = await owner().run(["printf", "%s|", "$(touch x)", "한 글", "'\"", ""]);
  expect(stdout).toBe("$(touch x)|한 글|'\"||");
});

test("a command that reads stdin ends at once, and a missing folder is named", async () => {
  const { run } = owner();
  expect((await run("cat; exit 7")).code).toBe(7);
  await expect(run("true", { cwd: "/no/such/folder" })).rejects.toThrow("/no/such/folder does not exist");
});

test("a background child that holds the pipe does not hold up the result", async () => {
  const { stdout, stopped } = await owner().run("sleep 600 & echo $!");
  expect(stopped).toBeUndefined();
  expect(isRunning(Number(stdout))).toBe(true);
});

test("a time-out ends the command with its children, also those that ignore TERM", async () => {
  const { stdout, stopped } = await owner().run("trap '' TERM; sleep 600 & echo $!; wait", { timeoutMs: 500 });
  expect(stopped).toBe("timeout");
  expect(isRunning(Number(stdout))).toBe(false);
});

test("a command that ignores TERM is killed even if this process is paused for a minute meanwhile", async () => {
  const { space, processes } = owner();
  const child = processes.spawn({ command: "trap '' TERM; echo Ready; exec sleep 600", cwd: space.cwd });
  await once(child.process.stdout, "data");
  const stopping = child.stop();
  const now = Date.now;
  const clock = vi.spyOn(Date, "now").mockImplementation(() => now() + 60_000);
  await stopping.finally(() => clock.mockRestore());
  await eventually(() => !isRunning(child.process.pid));
});

test("an excerpt is the two ends of the stream, however that was chunked", () => {
  const chunks = fc.array(fc.stringMatching(/^[a-z]{0,30}$/));
  fc.assert(
    fc.property(chunks, fc.integer({ min: 1, max: 20 }), (parts, half) => {
      const excerpt = createExcerpt(2 * half);
      for (const part of parts) excerpt.add(Buffer.from(part));
      const whole = parts.join("");
      const gap = whole.length - 2 * half;
      expect(excerpt.text()).toBe(
        gap <= 0 ? whole : `${whole.slice(0, half)}\n[${gap} bytes left out]\n${whole.slice(-half)}`,
      );
    }),
  );
});
