import { defineConfig } from "vitest/config";
import base, { SLOW_TESTS } from "./vitest.config.mjs";

export default defineConfig({
  test: { ...base.test, include: SLOW_TESTS, exclude: ["test/interop/**"], testTimeout: 240_000 },
});
