// Job records for the dashboard's tests and benchmark.
export const POLICY = { attempts: 3, retryDelayMs: 0, bigContext: false };

const CHECKS = {
  verified: [{ command: "npm test", exit_code: 0, duration_ms: 812 }],
  failed: [{ command: "npm test", exit_code: 1, duration_ms: 790, output: "not ok 1 - adds\n  expected 3, got -1" }],
  passed: [{ command: "npm test", exit_code: 0, duration_ms: 808 }],
  tests_changed: [{ command: "npm test", exit_code: 0, duration_ms: 805 }],
};

/** An attempt's result with this verdict. */
export function judged(verdict, more = {}) {
  const verification = { verdict, tree: "0".repeat(40), changed_files: ["sum.js"], checks: CHECKS[verdict] ?? [] };
  return { end: "judged", claim: "Done. All tests pass.", costUsd: 0.25, verification, ...more };
}

/** A finished job with one attempt a result, each of five minutes. `more` overrides its fields. */
export function jobOf(id, results, { title = `Issue ${id}`, body = "", at = Date.now() - 1000, ...more } = {}) {
  const claimedAt = at - results.length * 300_000;
  const attempts = results.map((result, index) => {
    const startedAt = claimedAt + index * 300_000;
    return {
      key: `c-${index + 1}`,
      startedAt,
      bigContext: false,
      ...(result && { endedAt: startedAt + 300_000, result }),
    };
  });
  const ending = { state: "done", outcome: results.at(-1)?.verification?.verdict ?? "error", finishedAt: at };
  return {
    issue: { id, title, body, createdAt: new Date(claimedAt).toISOString(), blockedBy: [] },
    board: { kind: "task" },
    branch: `gaffer/${id}`,
    claim: "c",
    claimedAt,
    after: [],
    attempts,
    earlier: [],
    ...(more.state ? {} : ending),
    ...more,
  };
}

/** A month of work: of ten issues, one fails, one is blocked, and two need a second attempt. */
export function monthOfJobs(amount) {
  const kinds = [["failed", "failed", "failed"], ["blocked"], ["failed", "verified"], ["failed", "verified"]];
  return Array.from({ length: amount }, (_, index) => {
    const results = (kinds[index % 10] ?? ["verified"]).map((verdict) => judged(verdict));
    const at = Date.now() - Math.round(((amount - index) / amount) * 28 * 86_400_000);
    const body = "A paragraph of the issue's text, as long as such paragraphs are.\n".repeat(20);
    return jobOf(String(index + 1), results, { title: `Mend the parser's handling of case ${index + 1}`, body, at });
  });
}

export const FORGE = { kind: "gitea", url: "http://127.0.0.1:1/o/r", label: "gaffer" };
export const TIPS = { head: "a".repeat(40), base: "b".repeat(40) };

/** A job of a forge's board with an open pull request. `measured` and `review` are added to what publishing records. */
export function pullJobOf(id, verdict, { measured, review, ...more } = {}) {
  return jobOf(id, [judged(verdict, { base: TIPS.base, commit: TIPS.head })], {
    board: FORGE,
    pullUrl: `https://forge.invalid/o/r/pull/${id}`,
    measured: { ...TIPS, verdict, at: Date.now() - 2000, headSince: Date.now() - 2000, ...measured },
    review: { handled: [], rounds: 0, spentUsd: 0, ...review },
    ...more,
  });
}
