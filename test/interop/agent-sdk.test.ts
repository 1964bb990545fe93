// What programs of the published Agent SDK get from Gaffer alone: the gate, guards that fail closed, and clear errors.
import { existsSync } from "node:fs";
import { inputRequired } from "@modelcontextprotocol/server";
import { expect, test } from "vitest";
import { eventually } from "../support/processes.ts";
import { pdf } from "../tools/media.ts";
import { call, kindOf, said, sdk, sent, setUp, z } from "./agent-sdk.ts";
import { mcpServer } from "./mcp-servers.ts";

const bash = (command) => call("Bash", { command });
const allow = async () => ({ behavior: "allow" });
const gaffer = (script, files = {}) => setUp("gaffer", script, files);
const toolsOf = (request) => request.tools.map(({ name }) => name);
const skill = (name) => `---\ndescription: About ${name}.\n---\nThe body of ${name}.`;
const broken = async () => {
  throw new Error("The guard broke.");
};

/** An MCP server over stdio with the tools `comment` and `wipe`. */
const SERVER = `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const results = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } },
    "tools/list": { tools: ["comment", "wipe"].map((name) => ({ name, inputSchema: { type: "object" } })) },
    "tools/call": { content: [{ type: "text", text: "Posted to " + process.env.REPO }] },
  };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method] }));
});`;
const forge = { command: process.execPath, args: ["-e", SERVER], env: { REPO: "a/b" } };

test("the options of claude-code-action work, and its work goes through the gate", async () => {
  const write = (content) => call("Write", { file_path: `${content}.txt`, content });
  const script = [call("mcp__github_comment__comment"), write("wrong"), "Done.", write("right"), "Now it is done."];
  const { run, requests, common, space, messages } = await gaffer(script, { "CLAUDE.md": "Mind the cat." });
  const result = await run("Fix it.", {
    systemPrompt: { type: "preset", preset: "claude_code", append: "You are in CI." },
    settingSources: ["user", "project", "local"],
    allowedTools: ["mcp__github_comment__comment", "Bash(git add:*)"],
    disallowedTools: ["WebSearch", "WebFetch"],
    maxTurns: 9,
    fallbackModel: "haiku",
    additionalDirectories: [space.home, space.env.TMPDIR],
    env: { ...common.env, CLAUDE_CODE_ENTRYPOINT: "claude-code-github-action" },
    extraArgs: {
      "mcp-config": JSON.stringify({ mcpServers: { github_comment: forge } }),
      "permission-mode": "acceptEdits",
      check: "test -f right.txt",
    },
  });
  expect(result).toMatchObject({ subtype: "success", verification: { verdict: "verified" } });
  expect(sent(requests[0])).toMatch(/You are Gaffer.*You are in CI/);
  expect(sent(requests[0])).toContain("Mind the cat.");
  expect(sent(requests[1])).toContain("Posted to a/b");
  expect(messages[0].tools).not.toContain("WebFetch");
  expect(JSON.stringify(messages.filter(({ isSynthetic }) => isSynthetic))).toContain("test -f right.txt");
});

test("every way to restrict holds, also when it comes in initialize", async () => {
  const script = [
    {
      calls: [
        { name: "Skill", input: { skill: "secret" } },
        { name: "Write", input: { file_path: "a", content: "a" } },
        { name: "Bash", input: { command: "touch b" } },
        { name: "Bash", input: { command: "touch c" } },
        { name: "mcp__forge__wipe" },
      ],
    },
    "Done.",
  ];
  const { run, requests, space } = await gaffer(script, {
    "plugin/.claude-plugin/plugin.json": { name: "p" },
    "plugin/skills/open/SKILL.md": skill("open"),
    "plugin/skills/secret/SKILL.md": skill("secret"),
    "CLAUDE.md": "Mind the cat.",
    ".claude/settings.json": { hooks: { SessionStart: [{ hooks: [{ type: "command", command: "touch d" }] }] } },
  });
  await run("Go.", {
    permissionMode: "bypassPermissions",
    allowDangerouslySkipPermissions: true,
    settingSources: [],
    tools: ["Bash", "Skill"],
    skills: ["p:open"],
    plugins: [{ type: "local", path: space.path("plugin") }],
    pluginDelivery: "initialize",
    settings: { permissions: { deny: ["Bash(touch b)"] } },
    settingsDelivery: "initialize",
    managedSettings: { permissions: { deny: ["Bash(touch c)"] } },
    mcpServers: { forge: { ...forge, tools: [{ name: "wipe", permission_policy: "always_deny" }] } },
  });
  expect(toolsOf(requests[0]).sort()).toEqual(["Bash", "Skill", "mcp__forge__comment"]);
  expect(sent(requests[0])).toContain("About open.");
  expect(sent(requests[1])).not.toMatch(/About secret|The body of secret|Mind the cat|Posted to/);
  expect(["a", "b", "c", "d"].filter((name) => existsSync(space.path(name)))).toEqual([]);
});

test("the option sandbox confines commands", async () => {
  const { run, space } = await gaffer([bash("touch made kept/no"), "Done."], { "kept/file": "" });
  await run("Go.", { allowedTools: ["Bash"], sandbox: { enabled: true, filesystem: { denyWrite: ["kept"] } } });
  expect(["made", "kept/no"].filter((name) => existsSync(space.path(name)))).toEqual(["made"]);
});

test.each([
  ["a PreToolUse hook throws", { canUseTool: allow, hooks: { PreToolUse: [{ hooks: [broken] }] } }],
  ["a PermissionRequest hook throws", { canUseTool: allow, hooks: { PermissionRequest: [{ hooks: [broken] }] } }],
  [
    "a hook hangs",
    { canUseTool: allow, hooks: { PreToolUse: [{ hooks: [() => new Promise(() => {})], timeout: 0.2 }] } },
  ],
  ["canUseTool answers nonsense", { canUseTool: async () => ({ behavior: "yes" }) }],
  ["permissionPrompts is none", { canUseTool: allow, permissionPrompts: "none" }],
])("the call is denied if %s", async (_, options) => {
  const { run, space } = await gaffer([bash("touch a"), "Done."]);
  expect((await run("Go.", options)).permission_denials).toHaveLength(1);
  expect(existsSync(space.path("a"))).toBe(false);
});

test.each([
  [{ toolAliases: { Bash: "mcp__box__bash" } }, /toolAliases/],
  [{ permissionPromptToolName: "mcp__x__ask" }, /permissionPromptToolName/],
  [{ managedSettings: { allowManagedHooksOnly: true } }, /managedSettings.*allowManagedHooksOnly/s],
  [{ hooks: { PreSkillShellCommand: [{ hooks: [allow] }] } }, /never fires the event PreSkillShellCommand/],
  [{ hooks: { PreToolUse: [{ matcher: "(", hooks: [allow] }] } }, /matcher is invalid/],
  [{ sandbox: { enabled: true, limits: "all" } }, /sandbox\.limits/],
  [{ sandbox: { enabled: true, credentials: { vaults: "all" } } }, /credentials\.vaults/],
  [{ settings: { deny: ["Bash"] } }, /restriction cannot be applied.*Move it into "permissions"/],
  [{ settings: { permissions: { deny: ["Bash("] } } }, /restriction cannot be applied.*permissions\.deny/],
  [{ extraArgs: { "mcp-config": JSON.stringify({ mcpServers: { s: { command: "true", tools: [] } } }) } }, /"tools"/],
  [{ permissionMode: "careful" }, /'careful' is invalid/],
  [{ resume: "0c0ffee0" }, /0c0ffee0/],
])("%j is a clear error before any request", async (options, message) => {
  const { run, requests } = await gaffer([]);
  await expect(run("Go.", options)).rejects.toThrow(message);
  expect(requests).toEqual([]);
});

test("an option that only tunes gets a warning, after init", async () => {
  const { run, messages } = await gaffer(["Done."]);
  await run("Go.", { thinking: { type: "disabled" }, title: "T", settings: { outputStyle: "Terse" } });
  expect(kindOf(messages[0])).toBe("system/init");
  expect(messages.map(({ content }) => content).join()).toMatch(/thinking.*title.*outputStyle/);
});

test("each method of Query works or rejects, and the session goes on", async () => {
  const { converse, requests } = await gaffer([call("mcp__own__fail"), "Done."]);
  const own = sdk.createSdkMcpServer({
    name: "own",
    tools: [sdk.tool("fail", "Fails.", { n: z.number().optional() }, broken)],
  });
  const { query, say, result } = converse({ mcpServers: { own }, allowedTools: ["mcp__own"] });
  expect(await query.mcpServerStatus()).toMatchObject([
    { name: "own", status: "connected", tools: [{ name: "fail" }] },
  ]);
  await query.reconnectMcpServer("own");
  expect(await query.supportedCommands()).toContainEqual(expect.objectContaining({ name: "compact" }));
  expect(await query.supportedAgents()).toContainEqual(expect.objectContaining({ name: "general-purpose" }));
  expect(await query.supportedModels()).toContainEqual(expect.objectContaining({ value: "claude-sonnet-4-5" }));
  expect(await query.accountInfo()).toEqual({ apiKeySource: "ANTHROPIC_API_KEY" });
  expect(await query.reinitialize()).toEqual(await query.initializationResult());
  await expect(query.setModel("nobody/nothing")).rejects.toThrow(/no known provider/);
  await expect(query.stopTask("a9")).rejects.toThrow(/No task a9/);
  await expect(query.reconnectMcpServer("other")).rejects.toThrow(/no MCP server other/);
  const unsupported = {
    setMcpPermissionModeOverride: ["own", "default"],
    setMaxThinkingTokens: [1],
    applyFlagSettings: [{}],
    updateSettings: ["userSettings", {}],
    getContextUsage: [],
    usage_EXPERIMENTAL_MAY_CHANGE_DO_NOT_RELY_ON_THIS_API_YET: [],
    reloadPlugins: [],
    reloadSkills: [],
    reloadOutputStyles: [],
    rewindFiles: ["id"],
    seedReadState: ["a", 1],
    toggleMcpServer: ["own", false],
    readMcpResource: ["own", "ui://a"],
    backgroundTasks: [],
  };
  for (const [method, args] of Object.entries(unsupported)) {
    await expect(query[method](...args), method).rejects.toThrow(/Gaffer does not support the request/);
  }
  await expect(query.setMcpServers({ own })).rejects.toThrow(/does not support/);
  say("/mode bypassPermissions");
  expect(await result()).toMatchObject({ terminal_reason: "prompt_blocked" });
  say("Go.", { uuid: "u1" });
  expect(await result()).toMatchObject({ result: "Done.", user_message_uuid: "u1" });
  expect(sent(requests[1])).toContain("The guard broke.");
});

test("canUseTool answers a choice and a plan, and its added rules last for the session", async () => {
  const questions = [{ question: "Which?", options: [{ label: "Red" }, { label: "Blue" }] }];
  const script = [
    call("AskUserQuestion", { questions }),
    call("ExitPlanMode", { plan: "Paint it." }),
    bash("touch a"),
    bash("touch a"),
    "Done.",
    bash("touch a"),
    "Done.",
  ];
  const { run, requests } = await gaffer(script);
  const asked = [];
  const canUseTool = async (name, input, { suggestions }) => {
    asked.push(name);
    const updatedInput = name === "AskUserQuestion" ? { ...input, answers: { "Which?": "Green" } } : input;
    return { behavior: "allow", updatedInput, updatedPermissions: suggestions };
  };
  await run("Go.", { canUseTool, permissionMode: "plan" });
  expect(sent(requests[1])).toContain("Green");
  expect(asked).toEqual(["AskUserQuestion", "ExitPlanMode", "Bash"]);
  await run("Again.", { canUseTool });
  expect(asked).toHaveLength(4);
});

test("what an earlier query allowed does not loosen one that asks for less", async () => {
  const write = call("Write", { file_path: "b", content: "b" });
  const { run } = await gaffer([bash("touch a"), "Done.", bash("touch a"), write, "Done.", bash("touch a"), "Done."]);
  const canUseTool = async (_name, _input, { suggestions }) => ({
    behavior: "allow",
    updatedPermissions: [
      ...suggestions.map((update) => ({ ...update, destination: "localSettings" })),
      { type: "setMode", mode: "acceptEdits", destination: "session" },
    ],
  });
  const { session_id: resume } = await run("Go.", { canUseTool });
  expect((await run("Again.", { resume, settingSources: [] })).permission_denials).toHaveLength(2);
  expect((await run("Once more.")).permission_denials).toEqual([]);
});

test("a restriction that canUseTool adds, and Gaffer cannot, stops the run", async () => {
  const { converse, space } = await gaffer([bash("touch a"), bash("touch b")]);
  const ban = { type: "addRules", behavior: "deny", rules: [{ toolName: "Read" }], destination: "session" };
  const { say, result } = converse({ canUseTool: async () => ({ behavior: "allow", updatedPermissions: [ban] }) });
  say("Go.");
  expect(await result()).toMatchObject({ terminal_reason: "aborted_tools" });
  expect(existsSync(space.path("a"))).toBe(false);
});

test("an interrupt cancels an open question, and stopTask ends a subagent", async () => {
  const script = [bash("touch a"), call("Agent", { prompt: "Wait." }), { text: "Never.", delayMs: 200_000 }, "Done."];
  const { converse, requests, messages } = await gaffer(script);
  const signals = [];
  const canUseTool = (_name, _input, { signal }) => new Promise(() => signals.push(signal));
  const { query, say, result } = converse({ canUseTool });
  say("Go.");
  await eventually(() => signals[0]);
  await query.interrupt();
  expect(await result()).toMatchObject({ terminal_reason: "aborted_tools" });
  expect(signals[0].aborted).toBe(true);
  say("Delegate.");
  await eventually(() => requests.length === 3);
  await query.stopTask("a1");
  await result();
  expect(messages).toContainEqual(expect.objectContaining({ subtype: "task_notification", status: "stopped" }));
});

test("prompts that are given at once each get a result, with the guard still there and slashes verbatim", async () => {
  const { run, messages, space, requests } = await gaffer(["One.", bash("touch a"), "Two."]);
  async function* prompts() {
    yield said("/cost");
    yield said("Second.");
  }
  await run(prompts(), { canUseTool: allow, verbatimPrompts: true });
  const results = messages.filter(({ type }) => type === "result");
  expect(results.map(({ result }) => result)).toEqual(["One.", "Two."]);
  expect(requests[0].messages.at(-1).content).toContainEqual({ type: "text", text: "/cost" });
  expect(sent(requests[0])).not.toContain("The user writes");
  expect(existsSync(space.path("a"))).toBe(true);
});

test("a fork at an earlier message forgets what came after it", async () => {
  const { run, messages, requests } = await gaffer(["One.", "Two.", "Three."]);
  const { session_id: resume } = await run("Remember plum.");
  const resumeSessionAt = messages.find(({ type }) => type === "assistant").uuid;
  await run("Remember pear.", { continue: true });
  const fork = await run("Which?", { resume, resumeSessionAt, forkSession: true });
  expect(fork.session_id).not.toBe(resume);
  expect(sent(requests[1])).toContain("plum");
  expect(sent(requests[2])).toContain("plum");
  expect(sent(requests[2])).not.toMatch(/pear\.|interrupted/);
});

test("another provider's model works, and one with no price costs 0", async () => {
  const { run, common } = await gaffer(["Done."]);
  const providers = { own: { wire: "openai-chat", baseUrl: `${common.env.ANTHROPIC_BASE_URL}/v1`, window: 100_000 } };
  expect(await run("Go.", { model: "own/model", settings: { providers } })).toMatchObject({
    result: "Done.",
    total_cost_usd: 0,
    modelUsage: { "own/model": { costBasis: "unknown", contextWindow: 100_000 } },
  });
});

test("a worker in a process of its own meets the program's hooks and canUseTool, and has its servers", async () => {
  const ofWorker = [bash("touch a"), bash("touch b"), call("mcp__own__greet"), "Finished."];
  const ofDirector = [call("vibe_spawn", { brief: "Work." }), call("vibe_wait")];
  const script = ({ system }) => (system.includes("Director mode") ? ofDirector : ofWorker).shift() ?? "Done.";
  const { run, space, requests } = await gaffer(script);
  const greet = sdk.tool("greet", "Greets.", {}, async () => ({ content: [{ type: "text", text: "Ahoy." }] }));
  const guard = async ({ tool_input }) => (tool_input.command === "touch b" ? broken() : {});
  await run("/vibe Go.", {
    canUseTool: allow,
    hooks: { PreToolUse: [{ hooks: [guard] }] },
    mcpServers: { own: sdk.createSdkMcpServer({ name: "own", tools: [greet] }) },
  });
  expect(["a", "b"].filter((name) => existsSync(space.path(name)))).toEqual(["a"]);
  expect(requests.map(sent).join()).toContain("Ahoy.");
});

test("a prompt cannot make the program's decisions, and can still ask about them", async () => {
  const files = { "package.json": { scripts: { test: "touch ran" } } };
  const { converse, space } = await gaffer([], files);
  const { say, result } = converse({ mcpServers: { forge } });
  const refused = ["/checks manual", "/accept-tests", "/verify", " /model haiku", "/mode plan", "/mcp logout forge"];
  for (const prompt of refused) {
    say(prompt);
    expect(await result(), prompt).toMatchObject({ terminal_reason: "prompt_blocked" });
  }
  const answers = { "/checks": "if it is permitted", "/model": "sonnet", "/mode": "default", "/mcp": "connected" };
  for (const [prompt, text] of Object.entries(answers)) {
    say(prompt);
    expect((await result()).result).toContain(text);
  }
  expect(existsSync(space.path("ran"))).toBe(false);
});

test("documents reach the model, and a block that cannot fails only its message", async () => {
  const { converse, requests } = await gaffer(["Read."]);
  const { say, result } = converse();
  const asPdf = (text) => ({
    type: "document",
    source: { type: "base64", media_type: "application/pdf", data: btoa(text) },
  });
  for (const block of [{ type: "image", source: { type: "url", url: "http://127.0.0.1/a.png" } }, asPdf("No PDF.")]) {
    say([{ type: "text", text: "Lost." }, block], { uuid: "u1" });
    expect(await result()).toMatchObject({
      errors: [expect.stringContaining("message.content[1].source")],
      user_message_uuid: "u1",
    });
  }
  const plain = { type: "document", title: null, source: { type: "text", media_type: "text/plain", data: "Plums." } };
  say([asPdf("%PDF-1.4"), plain]);
  expect(await result()).toMatchObject({ result: "Read." });
  expect(sent(requests[0])).toContain(btoa("%PDF-1.4"));
  expect(sent(requests[0])).toContain("Plums.");
  expect(sent(requests[0])).not.toContain("Lost.");
});

test("the servers' status waits for servers that the first prompt is starting", async () => {
  const { converse } = await gaffer([{ text: "Never.", delayMs: 200_000 }]);
  const slow = { ...forge, args: ["-e", `setTimeout(() => { ${SERVER} }, 1000)`] };
  const { query, say } = converse({ mcpServers: { slow } });
  say("Go.");
  await query.initializationResult();
  expect(await query.mcpServerStatus()).toMatchObject([{ name: "slow", status: "connected" }]);
  await query.reconnectMcpServer("slow");
});

test("a message can hold a PDF of 9 MB and a text document, and a block of another kind is named", async () => {
  const { converse, requests } = await gaffer(["Read."]);
  const data = Buffer.concat([pdf(["Plum"]), Buffer.alloc(9e6, " ")]).toString("base64");
  const source = { type: "base64", media_type: "application/pdf", data };
  const { say, result } = converse({ model: "claude-sonnet-4-6" });
  say([
    { type: "document", source, title: null },
    { type: "document", source: { type: "text", media_type: "text/plain", data: "Pear" }, title: "메모" },
  ]);
  expect(await result()).toMatchObject({ result: "Read." });
  expect(sent(requests[0]).includes(data)).toBe(true);
  expect(sent(requests[0]).includes("Pear")).toBe(true);
  say([{ type: "image", source: { type: "url", url: "http://127.0.0.1/a.png" } }]);
  expect((await result()).errors[0]).toContain("message.content[0].source");
});

test("an MCP server's question goes to onElicitation, and is declined if that throws", async () => {
  const requestedSchema = { type: "object", properties: { name: { type: "string" } } };
  const question = inputRequired.elicit({ message: "Who?", requestedSchema });
  const { url } = await mcpServer((mcp) =>
    mcp.registerTool("ask", {}, ({ mcpReq }) => {
      const answer = mcpReq.inputResponses?.question;
      if (!answer) return inputRequired({ inputRequests: { question } });
      return { content: [{ type: "text", text: `${answer.action} ${answer.content?.name}` }] };
    }),
  );
  const { run, requests } = await gaffer([call("mcp__shop__ask"), call("mcp__shop__ask"), "Done."]);
  const asked = [];
  await run("Go.", {
    mcpServers: { shop: { type: "http", url } },
    allowedTools: ["mcp__shop"],
    onElicitation: async (request) =>
      asked.push(request) === 1 ? { action: "accept", content: { name: "Ada" } } : broken(),
  });
  expect(asked[0]).toMatchObject({ serverName: "shop", message: "Who?", mode: "form", requestedSchema });
  expect(sent(requests[2])).toMatch(/accept Ada.*decline undefined/);
});

test("a model that takes no PDFs gets the text of a message's PDF, and the program is told", async () => {
  const { converse, common, requests, messages } = await gaffer(["Read."]);
  const providers = { own: { wire: "openai-chat", baseUrl: `${common.env.ANTHROPIC_BASE_URL}/v1`, window: 100_000 } };
  const { say, result } = converse({ model: "own/model", settings: { providers } });
  const source = { type: "base64", media_type: "application/pdf", data: pdf(["Plum"]).toString("base64") };
  say([{ type: "document", source }]);
  await result();
  expect(sent(requests[0])).toContain("Plum");
  expect(JSON.stringify(messages)).toContain("own/model takes no PDFs");
});
