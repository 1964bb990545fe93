import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/interop/**", "test/fixtures/**"],
    setupFiles: ["test/support/setup.ts", "test/support/bare-path.ts"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
    // Loading the source anew for each file costs about a second, and the source has no global state.
    isolate: false,
    reporters: ["default", "./test/support/summary-reporter.mjs"],
  },
});
