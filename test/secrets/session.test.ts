import { join } from "node:path";
import { expect, test } from "vitest";
import * as z from "zod";
import { defineTool } from "../../src/sdk/index.ts";
import { openWorkspace } from "../../src/sdk/workspace/workspace.ts";
import { calls, cast, commandHook, lastSeenBy } from "../subagents/support.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call, open, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { filesBelow, leaksIn, plantedSecret, randomFrom } from "./support.ts";

const ALLOWED = { permissionMode: "bypassPermissions" };
const BYPASS = ["--permission-mode", "bypassPermissions"];
const stateOf = (space) => filesBelow(join(space.home, ".gaffer"));

/** So dense with secrets that nearly every cut falls inside one, wherever it is. */
function packed(random, secrets, length, lineEvery = 0) {
  let text = ".".repeat(random(40));
  for (let count = 1; text.length < length; count++) {
    text += secrets[random(secrets.length)] + (lineEvery && count % lineEvery === 0 ? "\n" : ".");
  }
  return text;
}

test("no piece of a secret gets past any cut into a request, a stored file or the output", async () => {
  const random = randomFrom(14);
  const secrets = Array.from({ length: 4 }, () => plantedSecret(random));
  const [key, token, password, fromSettings] = secrets;
  const env = { ANTHROPIC_API_KEY: key, GH_TOKEN: token, DATABASE_URL: `postgres://app:${password}@db/app` };
  const settings = {
    env: { SERVICE_SECRET: fromSettings },
    hooks: {
      SessionStart: commandHook('cat "$DATA/lines.txt"'),
      PostToolUse: commandHook('cat "$DATA/line.txt" >&2; exit 1', "Grep"),
      PreToolUse: commandHook('cat "$DATA/lines.txt" >&2; exit 2', "Glob"),
    },
  };
  const space = workspace({ "app.txt": "one\n", ".gitignore": "data\n" }, { home: { ".gaffer.json": settings } });
  space.write({
    "data/line.txt": packed(random, secrets, 90_000),
    "data/lines.txt": packed(random, secrets, 200_000, 3),
    "data/long-lines.txt": packed(random, secrets, 60_000, 200),
    "CLAUDE.local.md": `The token is ${token}.\n`,
  });
  const slowly = `for at in 0 9 18 27 36; do printf %s "\${GH_TOKEN:$at:9}"; sleep 0.03; done`;
  const server = await mock([
    calls(
      ["Bash", { command: "env" }],
      ["Bash", { command: "cat data/line.txt" }],
      ["Bash", { command: "cat data/lines.txt >&2; exit 1" }],
      ["Bash", { command: slowly }],
      ["Read", { file_path: "data/long-lines.txt" }],
      ["Grep", { pattern: "\\.", path: "data/long-lines.txt", output_mode: "content" }],
      ["Glob", { pattern: "*" }],
      ["Write", { file_path: "new.txt", content: "two\n" }],
    ),
    ...Array(6).fill("Done."),
  ]);
  const check = `node -p process.env; cat data/long-lines.txt data/lines.txt; exit 1 # ${token}`;
  const flags = ["--output-format", "stream-json", "--verbose", "--settings", join(space.home, ".gaffer.json")];
  const options = { env: { ...server.env, ...env, DATA: space.path("data") } };
  const run = await gaffer(space, ["-p", `Use ${token}`, "--check", check, ...flags, ...BYPASS], options);
  const ledger = await gaffer(space, ["ledger", "--json"]);

  const requests = JSON.stringify(server.requests.map(({ body }) => body));
  const state = stateOf(space);
  const outputs = { requests, stdout: run.stdout, stderr: run.stderr, ledger: ledger.stdout };
  expect(leaksIn({ ...outputs, ...state }, secrets)).toEqual([]);
  expect(server.rejected).toEqual([]);
  for (const text of [requests, run.stdout, ledger.stdout]) expect(text).toContain("[redacted:GH_TOKEN]");
  for (const cut of ["bytes left out", "long line cut", "line has"]) expect(requests).toContain(cut);
  expect(Object.keys(state).filter((path) => path.includes("/output/")).length).toBeGreaterThan(1);
});

test("a secret at each offset around the cap on a result is replaced whole", async () => {
  const secret = plantedSecret(randomFrom(5), 24);
  const space = workspace({}, { git: false });
  const echo = defineTool({
    name: "Echo",
    description: "Prints a secret after some dots.",
    schema: z.object({ dots: z.number() }),
    effect: "read",
    maxChars: 100,
    run: ({ dots }) => `${".".repeat(dots)}${secret}${".".repeat(200)}${secret}${".".repeat(dots)}`,
  });
  const script = [calls(...Array.from({ length: 30 }, (_, at) => ["Echo", { dots: 24 + at }])), "Done."];
  const { run, model } = await open(space, script, { tools: [echo], env: { ...space.env, API_KEY: secret } });
  const { events, results } = await run();
  expect(results.filter(({ text }) => text.includes("characters left out"))).toHaveLength(30);
  const texts = { request: seen(model.requests[1]), events: JSON.stringify(events), ...stateOf(space) };
  expect(leaksIn(texts, [secret])).toEqual([]);
});

test("a file that holds a secret can be edited, and no placeholder is written in a value's place", async () => {
  const secret = plantedSecret(randomFrom(6));
  const space = workspace({ "a.js": `key = "${secret}";\nport = 1;\n`, "b.js": `key = "${secret}";\n` });
  const shown = "[redacted:API_KEY]";
  const script = [
    calls(["Read", { file_path: "a.js" }], ["Read", { file_path: "b.js" }]),
    call("Write", { file_path: "a.js", content: `// Settings\nkey = "${shown}";\nport = 1;\n` }),
    call("Edit", { file_path: "a.js", old_string: `${shown}";\nport = 1`, new_string: `${shown}";\nport = 2` }),
    call("Edit", { file_path: "b.js", old_string: `"${shown}"`, new_string: "process.env.API_KEY" }),
    call("Write", { file_path: "c.js", content: shown }),
    call("Bash", { command: `echo '${shown}' > d.js` }),
    "Done.",
  ];
  const { run } = await open(space, script, { ...ALLOWED, env: { ...space.env, API_KEY: secret } });
  const { results, events } = await run();
  expect(results.map(({ isError }) => isError)).toEqual([false, false, false, false, false, true, true]);
  expect(space.read("a.js")).toBe(`// Settings\nkey = "${secret}";\nport = 2;\n`);
  expect(space.read("b.js")).toBe("key = process.env.API_KEY;\n");
  expect(space.git("status", "--porcelain")).not.toMatch(/[cd]\.js/);
  expect(leaksIn({ events: JSON.stringify(events) }, [secret])).toEqual([]);
});

test("signed thinking goes back as it came, and each request starts with the one before", async () => {
  const secret = plantedSecret(randomFrom(7));
  const space = workspace({ "CLAUDE.md": `Use ${secret}.\n` });
  const thinking = `It could be ${secret}.`;
  const look = { thinking, ...call("Bash", { command: "echo $API_KEY" }) };
  const server = await mock([look, look, "Done."]);
  const run = await gaffer(space, ["-p", "Go", ...BYPASS], { env: { ...server.env, API_KEY: secret } });
  expect([run.code, server.rejected]).toEqual([0, []]);
  const [, second, third] = server.requests;
  expect(third.messages[1].content[0]).toMatchObject({ type: "thinking", thinking });
  expect(third.system).toBe(second.system);
  expect(third.messages.slice(0, second.messages.length)).toEqual(second.messages);
  expect(seen(third)).not.toContain(secret);
});

test("a check whose command holds a secret is not stored, and still runs after a resume", async () => {
  const secret = plantedSecret(randomFrom(8));
  const space = workspace({ "app.txt": "one\n" });
  const env = { ...space.env, API_KEY: secret };
  const write = (name) => [call("Write", { file_path: name, content: "text" }), ...Array(5).fill("Done.")];
  const checks = [`test -e three.txt && test "$API_KEY" = '${secret}'`];
  const first = await open(space, write("two.txt"), { ...ALLOWED, env, checks });
  expect((await first.run()).terminal.verification.verdict).toBe("failed");
  await first.session.close();
  const second = await open(space, write("three.txt"), { ...ALLOWED, env, resume: true });
  expect((await second.run()).terminal.verification.verdict).toBe("verified");
  const state = stateOf(space);
  const statements = Object.values(state).flatMap((text) => text.match(/(?<="payload": ?")[^"]+/g) ?? []);
  expect(statements.length).toBeGreaterThan(0);
  const attested = statements.map((payload) => Buffer.from(payload, "base64")).join();
  expect(leaksIn({ ...state, attested }, [secret])).toEqual([]);
});

test("a child redacts the secrets of the .env file that was copied to its worktree", async () => {
  const secret = plantedSecret(randomFrom(9));
  const space = workspace({ ".gitignore": ".env\n", ".worktreeinclude": ".env\n" });
  space.write({ ".env": `SERVICE_TOKEN=${secret}\n` });
  const script = cast({
    Lead: [call("Agent", { description: "Look", prompt: "Child: look", isolation: "worktree" }), "Done."],
    Child: [call("Bash", { command: "cat .env" }), "Seen."],
  });
  const { run, model } = await open(space, script, ALLOWED);
  await run("Lead");
  expect(lastSeenBy(model, "Child: look")).toContain("SERVICE_TOKEN=[redacted:SERVICE_TOKEN]");
  expect(leaksIn({ requests: JSON.stringify(model.requests), ...stateOf(space) }, [secret])).toEqual([]);
});

test("a secret that a hook exports is redacted, and a typed one is not kept in the prompt history", async () => {
  const random = randomFrom(10);
  const exported = plantedSecret(random);
  const typed = plantedSecret(random);
  const space = workspace({}, { git: false, home: { "exports.sh": `export VAULT_TOKEN=${exported}\n` } });
  const settings = { hooks: { SessionStart: commandHook('cat ~/exports.sh >> "$CLAUDE_ENV_FILE"') } };
  const { run } = await open(space, [call("Bash", { command: "echo $VAULT_TOKEN" }), "Done."], {
    ...ALLOWED,
    settings,
  });
  expect((await run()).results[0].text).toBe("[redacted:VAULT_TOKEN]");

  const folder = await openWorkspace({ cwd: space.cwd, env: { ...space.env, API_KEY: typed } });
  folder.addToHistory(`Try ${typed}`);
  expect(folder.history()).toEqual([`Try ${typed}`]);
  expect(leaksIn(stateOf(space), [typed])).toEqual([]);
});

test("an MCP server's results, errors and last words are redacted", async () => {
  const secret = plantedSecret(randomFrom(11));
  const space = workspace({}, { git: false });
  const leaky = {
    command: process.execPath,
    args: [join(import.meta.dirname, "leaky-server.mjs")],
    env: { SERVER_TOKEN: secret },
  };
  const names = ["text", "structured", "resource", "failure", "error", "crash", "flood"];
  const server = await mock([...names.map((name) => call(`mcp__leaky__${name}`)), "Done."]);
  const flags = [
    "--mcp-config",
    JSON.stringify({ mcpServers: { leaky } }),
    "--output-format",
    "stream-json",
    "--verbose",
  ];
  const { stdout, stderr } = await gaffer(space, ["-p", "Go", ...flags, ...BYPASS], { env: server.env });
  const results = server.requests.slice(1).map(({ messages }) => seen({ messages: messages.slice(-1) }));
  expect(results).toEqual(names.map(() => expect.stringContaining("[redacted:SERVER_TOKEN]")));
  const requests = JSON.stringify(server.requests.map(({ body }) => body));
  expect(leaksIn({ requests, stdout, stderr, ...stateOf(space) }, [secret])).toEqual([]);
});
