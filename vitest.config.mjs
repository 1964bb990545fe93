import { defineConfig } from "vitest/config";

/** Long simulations and end-to-end tables. `npm run test:slow` runs them, so that `npm test` stays under five minutes. */
export const SLOW_TESTS = [
  "test/**/*.slow.test.ts",
  "test/checkpoints/{merge,undo}.test.ts",
  "test/cli/eval.test.ts",
  "test/context/simulation.test.ts",
  "test/dispatch/{base,crash,declared,earlier-work,gate,mishaps,operating,own-tracker-and-worker,second-try}.test.ts",
  "test/hooks/gates.test.ts",
  "test/mcp/{awkward,everything}.test.ts",
  "test/providers/history.test.ts",
  "test/subagents/whole.test.ts",
  "test/verify/{base,challenge,cli,fakes,gaming,session}.test.ts",
  "test/*/{director,honest}.test.ts",
];

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/interop/**", "test/fixtures/**", ...SLOW_TESTS],
    setupFiles: ["test/support/setup.ts", "test/support/bare-path.ts"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
    // Loading the source anew for each file costs about a second, and the source has no global state.
    isolate: false,
    reporters: ["default", "./test/support/summary-reporter.mjs", "./test/support/stall-reporter.mjs"],
  },
});
