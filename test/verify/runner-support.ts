// Runs one check on a project, as the gate does.
import { onTestFinished } from "vitest";
import { createProcesses } from "../../src/platform/process/spawn.ts";
import { runCheck } from "../../src/verification/checks/run-check.ts";

export function check(space, command, focus?, more = {}) {
  const processes = createProcesses(space.env);
  onTestFinished(() => processes.close());
  return runCheck({ processes, cwd: space.cwd }, { command, ...more }, "work", focus);
}

/** One sorted line for each test. */
export const listed = ({ tests }) =>
  tests.map(({ file, name, outcome, broken }) => `${file}: ${name}: ${broken ? "broken" : outcome}`).sort();

export const named = ({ tests }, name) => tests.find((test) => test.name === name);
