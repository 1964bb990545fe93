// Tokens that expire, and the advice for refusals that no new token mends.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createLogin } from "../../../src/dispatch/trackers/github-compatible/login.ts";
import { downloadLog } from "../../../src/dispatch/trackers/github-compatible/logs.ts";
import { openTracker } from "../../../src/dispatch/trackers/index.ts";
import { configuredToken } from "../../../src/dispatch/trackers/token-command.ts";
import { workspace, writeFiles } from "../../support/workspace.ts";
import { contextWith, githubRepo, open } from "./forges.ts";

/** A program named `gh` that prints the newest token, and notes the folder of each of its runs. */
function issuer() {
  const { root } = workspace({}, { git: false });
  writeFiles(root, { gh: `#!/bin/sh\npwd >> '${root}/runs'; exec cat '${root}/token'\n` });
  let serial = 0;
  const tokens = {
    env: { PATH: `${root}:${process.env.PATH}` },
    runs: () => readFileSync(join(root, "runs"), "utf8").trim().split("\n"),
    accepts: ({ headers }) => headers.authorization === `token ${tokens.valid}`,
    expire() {
      tokens.valid = `dummy-expiring-${++serial}-5f1c9e`;
      writeFiles(root, { token: `${tokens.valid}\r\n` });
    },
  };
  tokens.expire();
  return tokens;
}

test.each(["gh", "the setting"])("a token from %s is renewed at any request, and no write is doubled", async (from) => {
  const tokens = issuer();
  let expiries = 0;
  let isRepeat = false;
  const repo = await githubRepo({
    answer(request, pass) {
      // Each request finds its token expired.
      if (!isRepeat) {
        tokens.expire();
        expiries++;
      }
      isRepeat = !tokens.accepts(request);
      if (isRepeat) return { status: 401, json: { message: "Bad credentials" } };
      return pass({ headers: { ...request.headers, authorization: "token dummy-owner" } });
    },
  });
  const id = await repo.issue("Work");
  const context = contextWith({ ...tokens.env, GITHUB_API_URL: repo.url, ...(from !== "gh" && { GH_TOKEN: "old" }) });
  const tokenCommands = from === "gh" ? {} : { [repo.url]: "gh" };
  const { get, forge } = await openTracker(repo.board, { ...context, tokenCommands });
  expect(await get(id)).toMatchObject({ title: "Work" });
  await forge.putPull({ branch: "gaffer/1", base: "main", title: "Work", body: "Done", draft: false });
  await forge.putComment(id, "key", `It printed ${tokens.valid}`);
  expect(await repo.pulls()).toHaveLength(1);
  expect(await repo.commentsOn(id)).toEqual([expect.stringContaining("It printed [redacted:FORGE_TOKEN")]);
  const { env } = await forge.remote();
  expect(env.GIT_CONFIG_VALUE_1).toBe(`Authorization: Basic ${btoa(`x-access-token:${tokens.valid}`)}`);
  expect(context.processes.redactor.redact(env.GIT_CONFIG_VALUE_1)).toContain("[redacted:");
  expect(tokens.runs()).toEqual(Array(expiries + 1).fill("/"));
});

test("downloads that are refused together share one renewal", async () => {
  const tokens = issuer();
  const server = createServer((request, response) =>
    response.writeHead(tokens.accepts(request) ? 200 : 401).end("log"),
  );
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close().closeAllConnections());
  const webUrl = `http://127.0.0.1:${server.address().port}`;
  const { processes, warn } = contextWith(tokens.env);
  const token = await configuredToken(webUrl, { processes, tokenCommands: { [webUrl]: "gh" } });
  const login = createLogin({ webUrl, token }, processes, warn);
  tokens.expire();
  expect(await Promise.all([1, 2, 3].map(() => downloadLog(webUrl, login, {})))).toEqual(["log", "log", "log"]);
  expect(tokens.runs()).toHaveLength(2);
});

test("a command serves only its own host, and its failure is named without its output", async () => {
  const { processes } = contextWith({ PATH: process.env.PATH });
  const tokenAt = (url, command = "echo dummy") =>
    configuredToken(url, { processes, tokenCommands: { "Forge.invalid": command } });
  expect(await tokenAt("https://forge.invalid/sub")).toMatchObject({ value: "dummy" });
  for (const url of ["http://forge.invalid", "https://forge.invalid:8443", "https://forge.invalid.example"])
    expect(await tokenAt(url)).toBeUndefined();
  const failing = "echo dummy-7a3b2d4086; echo no key for dummy-7a3b2d4086 >&2; exit 4";
  await expect(tokenAt("https://forge.invalid", failing)).rejects.toThrow(/exit code 4. no key for \[redacted:/);
  await expect(tokenAt("https://forge.invalid", "echo Welcome; echo dummy")).rejects.toThrow(
    /a token, and nothing else\.$/,
  );
});

test("a refusal stands, with no second request, if the command has no newer token", async () => {
  const repo = await githubRepo({ answer: () => ({ status: 401, json: { message: "Bad credentials" } }) });
  const { ready } = await open(repo.board, { ...issuer().env, GITHUB_API_URL: repo.url });
  await expect(ready()).rejects.toThrow(/"gh auth token" is wrong or has expired/);
  expect(repo.log).toHaveLength(1);
});

test("the advice names the setting that forbids Actions a pull request, and the tokens that read a project", async () => {
  const message = "GitHub Actions is not permitted to create or approve pull requests.";
  const errors = [{ type: "FORBIDDEN", message: "Resource not accessible by personal access token" }];
  const repo = await githubRepo({
    answer({ method, path }) {
      if (path === "/graphql") return { json: { data: null, errors } };
      return method === "POST" && { status: 403, json: { message } };
    },
  });
  const { forge, ready } = await open({ ...repo.board, project: "5", column: "Ready" }, repo.env);
  const pull = { branch: "gaffer/1", base: "main", title: "Work", body: "Done", draft: false };
  await expect(forge.putPull(pull)).rejects.toThrow(/Turn on "Allow GitHub Actions to create(?!.*write access)/);
  await expect(ready()).rejects.toThrow(/fine-grained token.*cannot read a user's project/);
});
