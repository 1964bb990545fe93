// Nothing here sends a request.
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { columnOf } from "../../../src/dispatch/trackers/github/column-rule.ts";
import { addressOf, tokenFor } from "../../../src/dispatch/trackers/github/endpoint.ts";
import { waitAskedBy, withRateLimits } from "../../../src/dispatch/trackers/github-compatible/rate-limit.ts";
import { issueFromUrl, withoutForgeTokens } from "../../../src/dispatch/trackers/index.ts";
import { asShown, fitBody, fitTitle } from "../../../src/dispatch/trackers/markdown/text.ts";
import { priorityOfLabels } from "../../../src/dispatch/trackers/priority.ts";
import { execute } from "../../../src/platform/process/execute.ts";
import { workspace } from "../../support/workspace.ts";
import { contextWith, open } from "./forges.ts";

test.each([
  ["o/r", {}, "https://api.github.com", "https://github.com"],
  ["https://www.github.com/o/r.git", {}, "https://api.github.com", "https://github.com"],
  ["o/r", { GITHUB_API_URL: "https://api.github.com" }, "https://api.github.com", "https://github.com"],
  ["o/r", { GH_HOST: "corp.ghe.com" }, "https://api.corp.ghe.com", "https://corp.ghe.com"],
  ["o/r", { GITHUB_API_URL: "https://git.example/api/v3/" }, "https://git.example/api/v3", "https://git.example"],
  ["https://git.example/o/r/", {}, "https://git.example/api/v3", "https://git.example"],
])("%s with %j is served by %s", (repo, env, apiUrl, webUrl) => {
  expect(addressOf({ repo }, env)).toEqual({ repo: "o/r", apiUrl, webUrl });
});

test.each(["o", "o/..", "o/r/pulls", "o/r r", "https://git.example/o", "https://git.example/o/r/issues/1"])(
  "%s is refused as a repository",
  (repo) => expect(() => addressOf({ repo }, {})).toThrow("Write owner/name"),
);

test("a bad Gitea board is refused before any request, without repeating a password", async () => {
  const board = { kind: "gitea", url: "http://127.0.0.1/o/r", label: "gaffer" };
  const env = { GITEA_TOKEN: "dummy" };
  await expect(open(board)).rejects.toThrow("Set GITEA_TOKEN");
  await expect(open({ ...board, url: "o/r" }, env)).rejects.toThrow("Write https://host/owner/name");
  await expect(open({ ...board, url: "http://me:secret@127.0.0.1/o/r" }, env)).rejects.toThrow(
    /^(?!.*secret).*a login/,
  );
  await expect(open({ ...board, label: "gaffer:working" }, env)).rejects.toThrow("Choose another");
});

test("GITHUB_TOKEN is only for GitHub and the host that the environment names; gh answers for the rest", async () => {
  const space = workspace({ "bin/gh": '#!/bin/sh\n[ "$4" = git.example ] && echo "$*"\n' }, { git: false });
  const token = async (site, env) => (await tokenFor(site, contextWith(env).processes)).value;
  const env = { GITHUB_TOKEN: "public\n", PATH: join(space.cwd, "bin") };
  expect(await token("https://github.com", env)).toBe("public");
  expect(await token("https://git.example", env)).toBe("auth token --hostname git.example");
  expect(await token("https://git.example", { ...env, GH_HOST: "git.example" })).toBe("public");
  await expect(token("https://other.example", env)).rejects.toThrow("Set GH_ENTERPRISE_TOKEN");
  await expect(token("https://github.com", {})).rejects.toThrow('Set GH_TOKEN, or run "gh auth login');
});

test("a child gets no forge token, even where the clean environment is laid over the full one", async () => {
  const tokens = { GH_TOKEN: "x", FORGEJO_TOKEN: "x", TEMPORAL_API_KEY: "x", TEMPORAL_TLS_CLIENT_KEY_DATA: "x" };
  const { processes } = contextWith({ PATH: process.env.PATH, ...tokens, KEPT: "yes" });
  const { stdout } = await execute(processes, { command: "env", cwd: "/", env: withoutForgeTokens(processes.env) });
  expect(stdout).toContain("KEPT=yes");
  expect(stdout).not.toMatch(/TOKEN|TEMPORAL/);
});

test("a task that only mentions an address is not an issue, and another kind of forge is refused", async () => {
  for (const task of ["Fix http://127.0.0.1/o/r/issues/1", "http://127.0.0.1/o/r/issues/1 is wrong", "issues/1"]) {
    expect(await issueFromUrl(task, contextWith({}))).toBeUndefined();
  }
  await expect(issueFromUrl("http://127.0.0.1/o/r/-/issues/1", contextWith({}))).rejects.toThrow("as text instead");
});

test.each(["5", "o/5", "https://git.example/orgs/o/projects/5/views/1", "https://git.example/users/o/projects/5"])(
  "%s names a project",
  (project) => expect(columnOf("o/r", project, "Ready")).toEqual({ owner: "o", project: 5, name: "Ready" }),
);

test.each([
  [["P2", "bug", "priority: critical"], 0],
  [["Priority/High"], 1],
  [["priority-2"], 2],
  [["low priority"], 3],
  [["p1: soon"], 1],
  [["high", "2026", "p2p", "priority: someday"], undefined],
])("the labels %j have the priority %s", (labels, priority) => expect(priorityOfLabels(labels)).toBe(priority));

test.each([
  [429, { "retry-after": "7", "x-ratelimit-remaining": "0", "x-ratelimit-reset": "900" }, "", 7000],
  [403, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "90", date: new Date(60_000).toUTCString() }, "", 30_000],
  [403, {}, "You have exceeded a secondary rate limit", 120_000],
  [200, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "90" }, '{"errors":[{"type":"RATE_LIMITED"}]}', 90_000],
  [200, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "90" }, "[]", undefined],
  [403, {}, "Resource not accessible", undefined],
])("a second %i with %j and %j asks for a wait of %s", (status, headers, text, wait) => {
  expect(waitAskedBy({ status, headers: new Headers(headers), text }, 2, 0)).toBe(wait);
});

test("requests go one at a time, and only a write waits for the gap after the last", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const start = Date.now();
  const sent = [];
  const exchange = async (url) => {
    sent.push([url, Date.now() - start]);
    await new Promise((resolve) => setTimeout(resolve, 10));
    return { status: 200, headers: new Headers(), text: "" };
  };
  const send = withRateLimits(exchange, { writeGapMs: 1000 })(0);
  send("/a", { method: "POST" });
  send("/b", { method: "GET" });
  send("/graphql", { method: "POST", body: JSON.stringify({ query: "query { a }" }) });
  send("/graphql", { method: "POST", body: JSON.stringify({ query: "mutation { a }" }) });
  await vi.runAllTimersAsync();
  expect(sent.map(([, at]) => at)).toEqual([0, 10, 20, 1010]);
});

test("hidden text goes, and code stays", () => {
  const code = "```html\n<!-- shown -->\n```";
  expect(asShown(`a<!-- b\nc -->d\u{e0041}\n${code}\n1 <!-- 2\n<!-- never closed\nmore`)).toBe(`ad\n${code}\n1 <!-- 2`);
});

test("any title and body are made to fit, with whole characters and the body's end", () => {
  fc.assert(
    fc.property(fc.string({ unit: "grapheme", minLength: 1 }), fc.nat(30_000), (piece, times) => {
      const body = fitBody(`${piece.repeat(times)}\nCloses #1`);
      const title = fitTitle(piece.repeat(times % 300));
      expect(Buffer.byteLength(body)).toBeLessThanOrEqual(60_000);
      expect(body.endsWith("\nCloses #1") && body.isWellFormed() && title.isWellFormed()).toBe(true);
      expect(title.length).toBeLessThanOrEqual(240);
    }),
    { numRuns: 40 },
  );
});

test("a cut that takes a code block's end still leaves Closes outside it", () => {
  const body = fitBody(`\`\`\`\`\n${"log\n".repeat(15_000)}\`\`\`\`\n${"prose\n".repeat(2000)}Closes #1`);
  expect(body.match(/^````$/gm)).toHaveLength(2);
});
