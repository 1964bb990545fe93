// A real Gitea on loopback, from PATH.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { vi } from "vitest";
import { client, freePort, nextSecond, USERS, withIssues } from "../dispatch/trackers/forges.ts";

const NOBODY = 65534;
/** Small, so that every list in the tests has several pages. */
const PAGE_SIZE = 3;

export async function startGitea({ actions = false } = {}) {
  const home = mkdtempSync(join(tmpdir(), "gaffer-test-gitea-"));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const config = join(home, "app.ini");
  writeFileSync(config, settings(home, port, actions));
  // Gitea refuses to run as root.
  const account = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (account.uid) for (const path of [home, config]) chownSync(path, NOBODY, NOBODY);
  const options = { ...account, cwd: home, env: { PATH: process.env.PATH, HOME: home, GITEA_WORK_DIR: home } };
  const run = (...args) => execFileSync("gitea", [...args, "--config", config], { ...options, encoding: "utf8" });

  run("migrate");
  const tokens = {};
  for (const name of USERS) {
    const login = ["--username", name, "--email", `${name}@example.invalid`, "--password", "dummy-password"];
    const output = run("admin", "user", "create", ...login, "--must-change-password=false", "--access-token");
    tokens[name] = /\b[0-9a-f]{40}\b/.exec(output)[0];
  }
  const scopes = ["--scopes", "write:issue,write:repository", "--token-name", "gaffer", "--raw"];
  tokens.gaffer = /\b[0-9a-f]{40}\b/.exec(run("admin", "user", "generate-access-token", "-u", "owner", ...scopes))[0];
  const server = spawn("gitea", ["web", "--config", config], { ...options, stdio: "ignore" });
  const exited = once(server, "exit");
  const stop = async () => {
    server.kill("SIGKILL");
    await exited;
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  };
  const api = client(`${url}/api/v1`, tokens);
  await vi
    .waitFor(() => api("GET", "/version"), { timeout: 180_000, interval: 200 })
    .catch(async (error) => {
      await stop();
      throw error;
    });
  let count = 0;
  return { stop, api, tokens, newRepo: (more) => newRepo(url, api, tokens, `app${++count}`, more) };
}

async function newRepo(url, api, tokens, name, more = { auto_init: true }) {
  await api("POST", "/user/repos", { name, default_branch: "main", ...more });
  const call = (method, path, ...rest) => api(method, `/repos/owner/${name}${path}`, ...rest);
  const labels = new Map();
  const labelId = async (name) => {
    if (!labels.has(name)) labels.set(name, (await call("POST", "/labels", { name, color: "#00aa00" })).id);
    return labels.get(name);
  };
  const webUrl = `${url}/owner/${name}`;
  const repo = {
    name,
    call,
    webUrl,
    pageSize: PAGE_SIZE,
    board: { kind: "gitea", url: webUrl, label: "gaffer" },
    env: { GITEA_TOKEN: tokens.gaffer },
    grant: (user, permission) => call("PUT", `/collaborators/${user}`, { permission }),
    async label(id, names, user) {
      for (const name of names) await call("POST", `/issues/${id}/labels`, { labels: [await labelId(name)] }, user);
    },
    unlabel: (id, name) => call("DELETE", `/issues/${id}/labels/${labels.get(name)}`),
    branch: (branch) => call("POST", "/contents/new.txt", { new_branch: branch, content: btoa("new\n") }),
    // Gitea first works out in the background whether it can be merged.
    merge: (number) =>
      vi.waitFor(() => call("POST", `/pulls/${number}/merge`, { Do: "merge", delete_branch_after_merge: true }), {
        timeout: 60_000,
        interval: 300,
      }),
    async setDraft(number, draft, user) {
      const { title } = await call("GET", `/pulls/${number}`);
      await call("PATCH", `/pulls/${number}`, { title: draft ? `WIP: ${title}` : title.replace("WIP: ", "") }, user);
    },
    tick: nextSecond,
    async statusesOn(commit) {
      const { statuses } = await call("GET", `/commits/${commit}/status`);
      return (statuses ?? []).map(({ status, ...rest }) => ({ ...rest, state: status }));
    },
    /** As a CI outside the forge reports, which keeps its logs to itself. */
    failCi: (commit, context, description) =>
      call("POST", `/statuses/${commit}`, { context, description, state: "failure" }),
    review(number, body, { line, ...comment }, user, event = "COMMENT") {
      const comments = [{ ...comment, new_position: line }];
      return call("POST", `/pulls/${number}/reviews`, { event, body, comments }, user);
    },
  };
  await repo.grant("writer", "write");
  return withIssues(repo);
}

const settings = (home, port, actions) => `WORK_PATH = ${home}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
LOCAL_ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
LFS_START_SERVER = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = ${home}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
[api]
MAX_RESPONSE_ITEMS = ${PAGE_SIZE}
[actions]
ENABLED = ${actions}
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;
