import { execFile } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { workspace } from "../support/workspace.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

test("a test file that blocks its process for ever fails the run, and is named", async () => {
  const reporters = [[join(ROOT, "test/support/stall-reporter.mjs"), { limitMs: 2000 }]];
  const files = {
    "vitest.config.mjs": `export default { cacheDir: "cache", test: ${JSON.stringify({ globals: true, reporters })} };`,
    "blocked.test.js": 'test("blocks", () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0));',
  };
  const { cwd, env, path } = workspace(files, { git: false });
  symlinkSync(join(ROOT, "node_modules"), path("node_modules"));
  const run = promisify(execFile)(process.execPath, ["node_modules/vitest/vitest.mjs", "run"], { cwd, env });
  await expect(run).rejects.toMatchObject({ code: 1, stderr: expect.stringContaining(path("blocked.test.js")) });
});
