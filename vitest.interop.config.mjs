// Tests against other people's programs: bubblewrap, a forge, Temporal, a browser, Claude Code. .ci/run installs them.
import { defineConfig } from "vitest/config";
import base from "./vitest.config.mjs";

export default defineConfig({
  test: {
    ...base.test,
    include: ["test/interop/**/*.test.ts"],
    exclude: [],
    setupFiles: ["test/support/setup.ts"],
    // These replace functions of Temporal's modules.
    isolate: true,
    testTimeout: 240_000,
    hookTimeout: 240_000,
  },
});
