// No test may see the developer's keys, settings or state.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, vi } from "vitest";

const home = mkdtempSync(join(tmpdir(), "gaffer-test-home-"));
for (const name of Object.keys(process.env)) {
  if (!/^(PATH|TMPDIR|NODE_ENV|VITEST.*)$/.test(name)) delete process.env[name];
}
process.env.HOME = home;
afterAll(() => {
  rmSync(home, { recursive: true, force: true });
  // The next file runs in the same process.
  vi.useRealTimers();
  vi.restoreAllMocks();
});

fc.configureGlobal({ seed: 20261225 });
