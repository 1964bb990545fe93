import { statSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  addToArchive,
  compactArchive,
  readArchive,
  supersededBytes,
} from "../../src/dispatch/engines/temporal/archive.ts";
import { openJobCache } from "../../src/dispatch/engines/temporal/job-cache.ts";
import { tryLock } from "../../src/platform/files/lock.ts";
import { workspace } from "../support/workspace.ts";

const jobOf = (id, title) => ({ issue: { id, title }, state: "done" });
const archivePath = () => workspace({}, { git: false }).path("fleet.jsonl");

test("a compacted archive gives the same jobs, with one record for each", () => {
  const records = fc.array(fc.record({ id: fc.constantFrom("a", "b"), startedAt: fc.nat(3), revision: fc.nat(3) }));
  fc.assert(
    fc.property(records, (all) => {
      const path = archivePath();
      addToArchive(path, [], 0);
      for (const [at, { id, ...when }] of all.entries())
        addToArchive(path, [{ version: 1, ...when, job: jobOf(id, at) }], at + 1);
      const known = () => ["a", "b"].map(openJobCache({}, "fleet", path, () => {}).known);
      const [before, size] = [known(), statSync(path).size - supersededBytes(path)];
      compactArchive(path);
      expect([known(), statSync(path).size]).toEqual([before, size]);
      expect(readArchive(path)).toMatchObject({
        finished: { length: before.filter(Boolean).length },
        listedUpTo: all.length,
      });
    }),
    { numRuns: 30 },
  );
});

test("the archive stays small through many rechecks, and misses no job while it is locked", async () => {
  const path = archivePath();
  let runs = 0;
  const describe = async (id) => {
    const memo = { version: 2, revision: 1, job: jobOf(id, ++runs) };
    return { memo, startTime: new Date(runs), closeTime: new Date(runs) };
  };
  const workflow = { getHandle: (workflowId) => ({ describe: () => describe(workflowId.split("/")[1]) }) };
  const cache = openJobCache({ client: { workflow }, withTimeout: (ask) => ask() }, "fleet", path, () => {});
  const lock = tryLock(`${path}.lock`);
  await cache.job("b");
  expect([compactArchive(path), readArchive(path).finished]).toEqual([false, []]);
  lock.release();
  while (runs < 300) await cache.job("a");
  expect(readArchive(path).finished.length).toBeLessThan(110);
  const { known } = openJobCache({}, "fleet", path, () => {});
  expect([known("a"), known("b")]).toEqual([jobOf("a", 300), jobOf("b", 1)]);
});
