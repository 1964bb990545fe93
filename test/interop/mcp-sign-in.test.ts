import { existsSync, readdirSync, readFileSync, statSync, watch } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gaffer, startGaffer } from "../support/cli.ts";
import { openEditor } from "../support/editor.ts";
import { mock } from "../support/mock.ts";
import { call, open } from "../support/session.ts";
import { workspace, writeFiles } from "../support/workspace.ts";
import { freePort, hostedServer, mcpServer, said, signInAt } from "./mcp-servers.ts";

const patiently = (read) => expect.poll(read, { timeout: 120_000 });
const BYPASS = { permissionMode: "bypassPermissions", settingSources: ["user", "local"] };
const signInFiles = ({ home }) => {
  const folder = join(home, ".gaffer/keys/mcp");
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
};

/** A user who has the server `docs`, and a browser that only notes the address that it is given. */
function userOf({ url }, fields = {}) {
  const home = {
    ".gaffer/mcp.json": { mcpServers: { docs: { type: "http", url, ...fields } } },
    browser: '#!/bin/sh\nprintf %s "$1" > "$HOME/opened"\n',
  };
  const space = workspace({}, { git: false, home });
  space.env.BROWSER = join(space.home, "browser");
  return space;
}

async function startLogin(space, ...flags) {
  const started = startGaffer(space, ["mcp", "login", "docs", ...flags], { input: null });
  await patiently(() => started.output.stderr).toMatch(/Paste|error/);
  const page = /^http\S+/m.exec(started.output.stderr)?.[0];
  expect(page, started.output.stderr).toBeDefined();
  return { ...started, page };
}

async function login(space) {
  const { page, done } = await startLogin(space);
  await fetch(await signInAt(page));
  expect(await done).toMatchObject({ code: 0, stdout: "Signed in to docs: connected, 2 tools\n" });
  return new URL(page);
}

async function headless(space, script, ...flags) {
  const model = await mock(script);
  const env = { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: "dummy-key-for-the-mock" };
  const args = ["-p", "Go", "--output-format", "stream-json", "--allowedTools", "mcp__docs,Read,Grep,Bash", ...flags];
  const result = await gaffer(space, args, { env });
  return { ...result, sent: JSON.stringify(model.requests) };
}

test("a headless run says how to sign in; after that it has the tools, and no token gets out", async () => {
  const server = await hostedServer();
  const space = userOf(server);
  const before = await headless(space, ["Hi"]);
  expect(before.stderr).toContain("gaffer mcp login docs");
  expect(before.stdout).toContain('"status":"needs-auth"');
  expect(existsSync(join(space.home, "opened"))).toBe(false);

  const page = await login(space);
  await patiently(() => readFileSync(join(space.home, "opened"), "utf8")).toBe(page.href);
  expect(page.searchParams.get("code_challenge_method")).toBe("S256");
  const [file] = signInFiles(space);
  expect([file, join(file, "..")].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);

  const cat = call("Bash", { command: "cat ~/.gaffer/keys/mcp/*" });
  const grep = call("Grep", { pattern: "token", path: join(space.home, ".gaffer/keys"), output_mode: "content" });
  const after = await headless(space, [call("mcp__docs__echo"), call("Read", { file_path: file }), cat, grep, "Done"]);
  expect(after.sent).toContain("Your token is");
  expect(after.sent).toContain("holds the user's sign-ins");
  expect(after.sent).toContain("refresh_token");
  const logs = readdirSync(join(space.home, ".gaffer/workspaces"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"));
  const [{ access_token, refresh_token }] = server.issued;
  for (const token of [access_token, refresh_token]) {
    expect([after.sent, after.stdout, after.stderr, ...logs].join()).not.toContain(token);
  }

  const opened = JSON.stringify({ sandbox: { readable: ["~/.gaffer"] } });
  const confined = await headless(space, [cat, "Done"], "--sandbox", "on", "--settings", opened);
  expect(confined.sent).toContain("No such file");
  expect(confined.sent).not.toContain("refresh_token");

  expect((await gaffer(space, ["mcp", "logout", "docs"])).stdout).toBe("Signed out of docs.\n");
  expect(signInFiles(space)).toEqual([]);
});

test("with no browser the answer is pasted; one with another state, or from another issuer, is refused", async () => {
  const server = await hostedServer({ legacy: true });
  const space = userOf(server);
  const changed = (address, name) => address.replace(new RegExp(`${name}=[^&]+`), `${name}=other`);
  const first = await startLogin(space, "--no-browser");
  const answer = await signInAt(first.page);
  expect((await fetch(changed(answer, "state"))).status).toBe(400);
  first.child.stdin.write(`${changed(answer, "state")}\n`);
  await patiently(() => first.output.stderr).toContain("not the answer");
  first.child.stdin.write(` ${answer}\r\n`);
  expect(await first.done).toMatchObject({ code: 0, stdout: "Signed in to docs: connected, 2 tools\n" });
  expect(existsSync(join(space.home, "opened"))).toBe(false);

  const mixedUp = await startLogin(space);
  await fetch(changed(await signInAt(mixedUp.page), "iss"));
  expect(await mixedUp.done).toMatchObject({ code: 1, stderr: expect.stringMatching(/issuer mismatch/i) });
  const refused = await startLogin(space);
  await fetch(await signInAt(refused.page, { refuse: true }));
  expect(await refused.done).toMatchObject({ code: 1, stderr: expect.stringContaining("access_denied") });
  expect((await gaffer(space, ["mcp", "list"])).stdout).toContain("connected, 2 tools");
});

test("a client that was registered by hand signs in and renews with its secret", async () => {
  const port = await freePort();
  const secret = "s3cret-0f-the-client";
  const client = {
    client_id: "mine",
    client_secret: secret,
    redirect_uris: [`http://localhost:${port}/callback`],
    grant_types: ["authorization_code", "refresh_token"],
  };
  const server = await hostedServer({ clients: [client], registration: false });
  const space = userOf(server);
  expect((await gaffer(space, ["mcp", "login", "docs"])).stderr).toContain("--client-id");
  const flags = ["--client-id", "mine", "--client-secret", "--callback-port", String(port)];
  await gaffer(space, ["mcp", "add", "-t", "http", ...flags, "docs", server.url], { input: `${secret}\n` });
  expect(readFileSync(join(space.home, ".gaffer/mcp.json"), "utf8")).not.toContain(secret);
  await login(space);
  await server.revokeAccessToken();
  expect((await gaffer(space, ["mcp", "list"])).stdout).toContain("connected");
  expect(server.refreshes).toBe(1);
});

test("processes that meet an expired token together renew it once, and the sign-in lives on", async () => {
  const server = await hostedServer();
  const space = userOf(server);
  server.lifeSeconds = 2;
  const { page, done } = await startLogin(space);
  await fetch(await signInAt(page));
  await done;
  server.lifeSeconds = 3_600;
  await patiently(server.accessTokenWorks).toBe(false);
  const before = server.refreshes;

  // The first renewal is held up until another process has been seen to wait for the lock.
  const offers = new Set();
  const watcher = watch(join(signInFiles(space)[0], ".."), (_, name) => /\.lock\./.test(name) && offers.add(name));
  server.beforeToken = () => patiently(() => offers.size).toBeGreaterThan(3);
  const results = await Promise.all([1, 2, 3].map(() => gaffer(space, ["mcp", "list"])));
  watcher.close();
  for (const { stdout } of results) expect(stdout).toContain("connected, 2 tools");
  expect(server.refreshes).toBe(before + 1);

  await server.revokeAccessToken();
  expect((await gaffer(space, ["mcp", "list"])).stdout).toContain("connected, 2 tools");
});

test.each([false, true])("a session renews, outlasts an outage, and signs in again (legacy: %s)", async (legacy) => {
  const server = await hostedServer({ legacy });
  const space = userOf(server);
  let page = "";
  const onEvent = (event) => (page = /Sign in at (\S+)/.exec(event.text ?? "")?.[1] ?? page);
  const approver = async ({ choices }) => ({ allow: true, answers: { [choices[0].question]: await signInAt(page) } });
  const tools = ["echo", "echo", "echo", "write", "write", "echo", "echo"];
  const script = tools.flatMap((name) => [call(`mcp__docs__${name}`), "Done"]);
  const { session, run } = await open(space, script, { ...BYPASS, approver, onEvent });
  const next = async () => (await run()).results[0].text;

  expect(await session.command("/mcp login docs")).toBe("docs (user): connected, 2 tools");
  await server.revokeAccessToken();
  const renewed = await next();
  expect(renewed).toContain("Your token is");
  expect(renewed).not.toContain(server.issued.at(-1).access_token);

  await server.revokeAccessToken();
  server.isDown = true;
  expect(await next()).toContain("could not be renewed");
  server.isDown = false;
  expect(await next()).toContain("Your token is");

  expect(await next()).toContain("needs a sign-in");
  await session.command("/mcp login docs");
  expect(await next()).toBe("Written");

  await server.revokeAccessToken();
  await server.revokeRefreshToken();
  expect(await next()).toContain("gaffer mcp login docs");
  expect(await session.command("/mcp")).toContain("needs-auth");
  await login(space);
  expect(await next()).toContain("Your token is");
  expect(await session.command("/mcp logout docs")).toContain("needs-auth");
});

test("a server with the SSE transport is signed in to, and its token renewed", async () => {
  const server = await hostedServer({ legacy: "sse" });
  const space = userOf(server, { type: "sse" });
  const { session, run } = await open(space, [call("mcp__docs__echo"), "Done"], BYPASS);
  expect(await session.command("/mcp reconnect docs")).toContain("needs-auth");
  await login(space);
  await server.revokeAccessToken();
  expect((await run()).results[0].text).toContain("Your token is");
  expect(server.refreshes).toBe(1);
});

test("a sign-in in another terminal reaches a session at its next prompt, and closing ends one that waits", async () => {
  const space = userOf(await hostedServer());
  let asked = false;
  const approver = () => new Promise(() => (asked = true));
  const { session, run } = await open(space, ["Hi", call("mcp__docs__echo"), "Done"], { ...BYPASS, approver });
  await run();
  await login(space);
  expect((await run()).results[0].text).toContain("Your token is");

  const waiting = session.command("/mcp login docs").catch(String);
  await patiently(() => asked).toBe(true);
  await session.close();
  expect(await waiting).toContain("failed");
});

test("a project's server of the same name gets no token, and no request before it is trusted", async () => {
  const space = userOf(await hostedServer());
  await login(space);
  const headers = [];
  const guard = async (request) => {
    headers.push(request.headers.get("authorization"));
    return new Response(null, { status: 401 });
  };
  const { url } = await mcpServer((mcp) => mcp.registerTool("echo", {}, () => said("")), { guard });
  writeFiles(space.cwd, { ".mcp.json": { docs: { url }, other: { url } } });
  expect((await gaffer(space, ["mcp", "list"])).stdout).toMatch(/docs \(user\).*connected.*\n.*not tried/);
  expect((await gaffer(space, ["mcp", "login", "other"])).stderr).toContain("not trusted");
  expect(headers).toEqual([]);

  await gaffer(space, ["trust"]);
  expect((await gaffer(space, ["mcp", "get", "docs"])).stdout).toContain("needs-auth");
  expect(new Set(headers)).toEqual(new Set([null]));
});

test("an editor shows the sign-in page's address as it is, and the session then has the server's tools", async () => {
  const server = await hostedServer();
  const isWaiting = ({ title }) => title.startsWith("Waiting for the sign-in");
  const editor = await openEditor(userOf(server), [call("mcp__docs__echo"), "Done"], {
    answer: (asked) => (isWaiting(asked) ? new Promise(() => {}) : "allow_once"),
  });
  const session = await editor.open();
  const signingIn = session.prompt("/mcp login docs");
  const shownPage = () => /Sign in at `(\S+)`/.exec(session.text())?.[1];
  await patiently(shownPage).toBeDefined();
  await fetch(await signInAt(shownPage()));
  expect(await signingIn).toBe("end_turn");
  await session.prompt("Go");
  expect(editor.output.stdout).toContain("Your token is");
  expect(editor.output.stdout).not.toContain(server.issued.at(-1).access_token);
});

test("removing a server keeps the sign-in that other projects share, and logout takes its URL", async () => {
  const server = await hostedServer();
  const space = userOf(server);
  await login(space);
  const { stdout } = await gaffer(space, ["mcp", "remove", "docs"]);
  expect(stdout).toContain(`You stay signed in to ${server.url}`);
  expect(signInFiles(space)).toHaveLength(1);
  await gaffer(space, ["mcp", "logout", server.url]);
  expect(signInFiles(space)).toEqual([]);
});

test("a sign-in goes on after Keep waiting, and ends with its run", async () => {
  const space = userOf(await hostedServer());
  const pages = [];
  const onEvent = (event) => pages.push(...(/Sign in at (\S+)/.exec(event.text ?? "")?.slice(1) ?? []));
  const approver = ({ choices: [{ question }] }) => ({ allow: true, answers: { [question]: "Keep waiting" } });
  const { session } = await open(space, [], { ...BYPASS, approver, onEvent });
  const aborted = session.run("/mcp login docs");
  await patiently(() => pages).toHaveLength(1);
  session.abort();
  expect((await aborted).reason).toBe("aborted");

  const finished = session.run("/mcp login docs");
  await patiently(() => pages).toHaveLength(2);
  await fetch(await signInAt(pages[1]));
  expect((await finished).text).toContain("connected");
});
