// Forges to test against, all on loopback. Each has the users "owner", "writer" and "stranger".
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { createEmulator } from "emulate";
import { onTestFinished } from "vitest";
import { openTracker } from "../../../src/dispatch/trackers/index.ts";
import { createProcesses } from "../../../src/platform/process/spawn.ts";
import { workspace } from "../../support/workspace.ts";

export const USERS = ["owner", "writer", "stranger"];

/** A forge's clock counts whole seconds. */
export const nextSecond = () => setTimeout(1010 - (Date.now() % 1000));

/** The port stays taken until `meanwhile` is done, so that no server that it starts gets the same one. */
export async function freePort(meanwhile = () => {}) {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address();
  await meanwhile(port);
  await new Promise((resolve) => server.close(resolve));
  return port;
}

export function contextWith(env, signal) {
  const processes = createProcesses({ PATH: "/nonexistent", ...env });
  onTestFinished(() => processes.close());
  const warnings = [];
  return { processes, signal, warnings, warn: (text) => warnings.push(text) };
}

export async function open(board, env = {}, signal) {
  const context = contextWith(env, signal);
  return { ...(await openTracker(board, context)), warnings: context.warnings };
}

/** Calls the API as a user would, without the code under test. */
export function client(base, tokens) {
  return async (method, path, body, user = "owner") => {
    const headers = { authorization: `token ${tokens[user]}`, "content-type": "application/json" };
    const response = await fetch(base + path, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text ? JSON.parse(text) : undefined;
  };
}

/** A new repository on a new stand-in for GitHub, which `options` go to. */
export async function githubRepo(options) {
  const tokens = Object.fromEntries(USERS.map((login) => [login, `dummy-${login}`]));
  // It reads 20 MB of descriptions, which tests without a GitHub need not wait for.
  const { startStandIn } = await import("./github-stand-in.ts");
  let standIn = null;
  const port = await freePort(async (taken) => (standIn = await startStandIn(`http://127.0.0.1:${taken}`, options)));
  const { url, log, faults, ci } = standIn;
  const emulator = await createEmulator({
    service: "github",
    port,
    baseUrl: url,
    seed: {
      tokens: Object.fromEntries(USERS.map((login) => [tokens[login], { login, scopes: ["repo"] }])),
      github: { users: USERS.map((login) => ({ login })), repos: [{ owner: "owner", name: "app", auto_init: true }] },
    },
  });
  onTestFinished(() => emulator.close());
  const call = client(`${url}/repos/owner/app`, tokens);
  const repo = {
    url,
    log,
    faults,
    ci,
    pageSize: 100,
    call,
    webUrl: `${url}/owner/app`,
    board: { kind: "github", repo: "owner/app", label: "gaffer" },
    env: { GITHUB_API_URL: url, GITHUB_TOKEN: tokens.owner },
    grant: (user, access) =>
      call("PUT", `/collaborators/${user}`, { permission: access === "write" ? "push" : "pull" }),
    label: (id, labels, user) => call("POST", `/issues/${id}/labels`, { labels }, user),
    unlabel: (id, name) => call("DELETE", `/issues/${id}/labels/${name}`),
    // The emulator opens a pull request from any name.
    branch: async () => {},
    merge: (number) => call("PUT", `/pulls/${number}/merge`, { merge_method: "merge" }),
    async setDraft(number, draft, user) {
      const mutation = draft ? "convertPullRequestToDraft" : "markPullRequestReadyForReview";
      const { node_id } = await call("GET", `/pulls/${number}`);
      const query = `mutation { ${mutation}(input: { pullRequestId: "${node_id}" }) { clientMutationId } }`;
      await client(url, tokens)("POST", "/graphql", { query }, user);
    },
    // Lets the forge's clock move on. The emulator's counts milliseconds.
    tick: () => setTimeout(2),
    statusesOn: async (commit) => (await call("GET", `/commits/${commit}/status`)).statuses,
    /** As GitHub Actions reports a job. */
    failCi: (commit, name, description, log) => ci.failJob(commit, name, description, log),
    async review(number, body, line, user, event = "COMMENT") {
      await call("POST", `/pulls/${number}/reviews`, { event, body }, user);
      const commit_id = (await call("GET", `/pulls/${number}`)).head.sha;
      await call("POST", `/pulls/${number}/comments`, { ...line, commit_id }, user);
    },
  };
  await repo.grant("writer", "write");
  return withIssues(repo);
}

/** The emulator serves no git, so git's own settings send its address to a bare repository. */
export async function githubWithClone(files, options) {
  const space = workspace(files);
  const remote = join(space.root, "forge.git");
  const headOf = (branch) => readFileSync(join(remote, "refs/heads", branch), "utf8").trim();
  const repo = await githubRepo({ headOf, ...options });
  space.git("clone", "-q", "--bare", ".", remote);
  space.git("config", "--global", `url.${remote}.insteadOf`, `${repo.webUrl}.git`);
  return { repo, space, remote, token: repo.env.GITHUB_TOKEN, board: ["--github", "owner/app"] };
}

export function withIssues(repo) {
  return {
    ...repo,
    async issue(title, { body = "", labels = ["gaffer"], author = "owner", labeller = "owner" } = {}) {
      const id = String((await repo.call("POST", "/issues", { title, body }, author)).number);
      if (labels.length > 0) await repo.label(id, labels, labeller);
      return id;
    },
    comment: (id, body, user) => repo.call("POST", `/issues/${id}/comments`, { body }, user),
    edit: (id, change, user) => repo.call("PATCH", `/issues/${id}`, change, user),
    commentsOn: async (id) => (await repo.call("GET", `/issues/${id}/comments`)).map(({ body }) => body),
    labelsOf: async (id) => (await repo.call("GET", `/issues/${id}`)).labels.map(({ name }) => name).sort(),
    pulls: () => repo.call("GET", "/pulls?state=all"),
  };
}
