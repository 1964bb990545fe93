import fc from "fast-check";
import { expect, test } from "vitest";
import { ModelError } from "../../src/core/model/model.ts";
import { DEFAULT_RETRY, request } from "../../src/core/model/request.ts";

/** How many attempts a request gets, when they fail with these limits of their own, and then for good. */
async function attemptsAfter(limits, maxRetries) {
  let attempts = 0;
  function stream() {
    const details = attempts < limits.length ? { maxRetries: limits[attempts] } : { retryable: false };
    attempts++;
    throw new ModelError("network", "Lost.", details);
  }
  const step = { model: { id: "a/b", stream }, system: "", tools: [], messages: [] };
  const retry = { ...DEFAULT_RETRY, maxRetries, baseDelayMs: 0 };
  const context = { signal: new AbortController().signal, retry, emit() {}, onDiscard() {} };
  await expect(request(step, context)).rejects.toThrow("Lost.");
  return attempts;
}

test("a request is retried until one sort of failure passes its own limit, or all pass the policy's", async () => {
  const failures = fc.array(fc.constantFrom(undefined, 1, 2), { maxLength: 6 });
  const holds = fc.asyncProperty(failures, fc.nat(8), async (limits, maxRetries) => {
    const countUpTo = (at) => limits.slice(0, at + 1).filter((limit) => limit === limits[at]).length;
    const fatal = limits.findIndex((limit, at) => limit !== undefined && countUpTo(at) > limit);
    const retries = Math.min(maxRetries, fatal < 0 ? limits.length : fatal);
    expect(await attemptsAfter(limits, maxRetries)).toBe(retries + 1);
  });
  await fc.assert(holds, { numRuns: 40 });
});
