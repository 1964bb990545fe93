// Temporal resumes a workflow by replaying its history with today's code, which must give the same commands. If a
// history here fails, guard the change with `patched`, as docs/fleet.md describes. Never record a history again.
import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { bundleWorkflowCode, DefaultLogger, Runtime, Worker } from "@temporalio/worker";
import { expect, test } from "vitest";
import { readHistory } from "./histories.mjs";

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const FORMATS = pathOf("../fixtures/formats");
const HISTORIES = readdirSync(FORMATS, { recursive: true }).filter((path) => /\/histories\/.+\.jsonl$/.test(path));

const logger = new DefaultLogger("ERROR", () => {});
Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging: { filter: "ERROR", forward: {} } } });
const { code } = await bundleWorkflowCode({ workflowsPath: pathOf("../../dist/lib/workflow.js"), logger });

/** The errors by history. */
async function replay(workflowCode) {
  const histories = HISTORIES.map((path) => ({ workflowId: path, history: readHistory(`${FORMATS}/${path}`) }));
  const results = Worker.runReplayHistories({ workflowBundle: { code: workflowCode } }, histories);
  const errors = {};
  for await (const { workflowId, error } of results) errors[workflowId] = error && `${error.name}: ${error.message}`;
  return errors;
}

test("every recorded history replays", async () => {
  expect(await replay(code)).toStrictEqual(Object.fromEntries(HISTORIES.map((path) => [path, undefined])));
});

test.each([
  ["one more save", "await runtime.waitForSlot();", "await runtime.save(job); $&", "1/histories/open-waiting-for-slot"],
  ["no back-off", "if (job.notBefore)", "if (false)", "1/histories/open-back-off"],
  ["no restart", "if (!restart) return", "return", "2/histories/restart"],
  ["no patch", "version === 1", "false", "1/histories/mixed-fleet"],
])("a workflow with %s does not", async (_change, before, after, history) => {
  const changed = code.replace(before, after);
  expect(changed === code, `The workflow no longer holds "${before}".`).toBe(false);
  expect((await replay(changed))[`${history}.jsonl`]).toMatch(/^DeterminismViolationError/);
});
