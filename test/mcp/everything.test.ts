// Against the protocol's reference server, which shares no code with the client.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { eventually, isRunning } from "../support/processes.ts";
import { call, open, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const DIST = new URL("../../node_modules/@modelcontextprotocol/server-everything/dist/", import.meta.url);
const STDIO = [fileURLToPath(new URL("index.js", DIST)), "stdio"];
const LIBRARY = new URL("../../dist/lib/", import.meta.url);
const allowedTools = ["mcp__all", "ReadMcpResourceTool"];

/** Left alone, the server would listen on every interface. */
async function serve(space, transport, port = 0) {
  const script = `
    import { Server } from "node:net";
    const { listen } = Server.prototype;
    Server.prototype.listen = function () {
      return listen.call(this, ${port}, "127.0.0.1", () => process.send(this.address().port));
    };
    await import(${JSON.stringify(new URL(`transports/${transport}.js`, DIST).href)});`;
  const stdio = ["ignore", "ignore", "ignore", "ipc"];
  const child = spawn(process.execPath, ["--input-type=module", "-e", script], { env: space.env, stdio });
  onTestFinished(() => void child.kill("SIGKILL"));
  return { child, port: (await once(child, "message"))[0] };
}

const settings = {
  stdio: async () => ({ command: process.execPath, args: STDIO }),
  http: async (space) => ({ type: "http", url: `http://127.0.0.1:${(await serve(space, "streamableHttp")).port}/mcp` }),
  sse: async (space) => ({ type: "sse", url: `http://127.0.0.1:${(await serve(space, "sse")).port}/sse` }),
};

test.each(Object.keys(settings))("tools, images, progress, resources and prompts work over %s", async (transport) => {
  const space = workspace({}, { git: false });
  const script = [
    call("mcp__all__echo", { message: "안녕" }),
    call("mcp__all__get-tiny-image"),
    call("mcp__all__get-structured-content", { location: "Chicago" }),
    call("mcp__all__trigger-long-running-operation", { duration: 0.1, steps: 2 }),
    call("ListMcpResourcesTool"),
    call("ReadMcpResourceTool", { server: "all", uri: "demo://resource/dynamic/text/1" }),
    "Done",
    "Sunny",
  ];
  const mcpConfig = [{ all: await settings[transport](space) }];
  const { run, model } = await open(space, script, { mcpConfig, allowedTools });
  const { results, notices, events } = await run();
  expect(notices).toEqual([]);
  expect(results.filter(({ isError }) => isError)).toEqual([]);
  const [echo, image, structured, , list, resource] = results;
  expect(echo.text).toBe("Echo: 안녕");
  expect(image.content.map((block) => block.source?.media_type)).toContain("image/png");
  expect(JSON.parse(structured.text)).toHaveProperty("temperature");
  expect(events.find((event) => event.type === "tool_progress").text).toBe("1/2\n");
  expect(list.text).toContain("demo://resource/static/document/");
  expect(list.text).toContain("demo://resource/dynamic/text/{resourceId}");
  expect(resource.text).toContain("Resource 1");
  expect(model.requests[0].system).toContain("The MCP server all says");

  expect((await run("/mcp__all__args-prompt")).terminal.message).toContain("<city> [state]");
  await run('/mcp__all__args-prompt "New York" New York State');
  expect(seen(model.requests.at(-1))).toContain("New York, New York State");
});

test("an HTTP server that was restarted gets a new session, and the call goes through", async () => {
  const space = workspace({}, { git: false });
  const { child, port } = await serve(space, "streamableHttp");
  const mcpConfig = [{ all: { type: "http", url: `http://127.0.0.1:${port}/mcp` } }];
  const { run } = await open(space, ["Ready", call("mcp__all__echo", { message: "back" }), "Done"], {
    mcpConfig,
    allowedTools,
  });
  await run();
  child.kill("SIGKILL");
  await once(child, "exit");
  await serve(space, "streamableHttp", port);
  expect((await run()).results[0].text).toBe("Echo: back");
});

test("headers reach an HTTP server past the proxy that NO_PROXY excludes, and no warning shows them", async () => {
  const listen = async (heard) => {
    const server = createServer((request, response) => {
      heard.push(request.headers.authorization);
      response.writeHead(401).end();
    });
    onTestFinished(() => void server.close());
    await once(server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${server.address().port}`;
  };
  const direct = [];
  const proxied = [];
  const space = workspace({}, { git: false });
  const env = { ...space.env, http_proxy: await listen(proxied), NO_PROXY: "127.0.0.1" };
  const all = { type: "http", url: await listen(direct), headers: { Authorization: "Bearer dummy-token" } };
  const { notices } = await (await open(space, ["Done"], { env, mcpConfig: [{ all }] })).run();
  expect(notices).toEqual([expect.stringContaining("refused access")]);
  expect(notices[0]).not.toContain("dummy-token");
  expect([direct[0], proxied]).toEqual(["Bearer dummy-token", []]);
});

test("the built library's server is gone after its owner gets SIGKILL", async () => {
  const space = workspace({}, { git: false });
  // The timer keeps the server alive after its input closes, so only the watchdog can end it.
  space.write({
    "linger.cjs": 'require("fs").writeFileSync("pid", String(process.pid)); setInterval(() => {}, 1000);',
  });
  const all = { command: process.execPath, args: ["-r", "./linger.cjs", ...STDIO] };
  const script = `
    const { createSession } = await import("${new URL("index.js", LIBRARY)}");
    const { scriptedModel } = await import("${new URL("testing.js", LIBRARY)}");
    const model = scriptedModel([${JSON.stringify(call("mcp__all__echo", { message: "hi" }))}, { delayMs: 60000 }]);
    const session = await createSession({ model, ...${JSON.stringify({ mcpConfig: [{ all }], allowedTools })} });
    for await (const event of session.prompt("Go")) if (event.type === "tool_end") console.log(event.result.content[0].text);`;
  const owner = spawn(process.execPath, ["--input-type=module", "-e", script], { cwd: space.cwd, env: space.env });
  onTestFinished(() => void owner.kill("SIGKILL"));
  expect(String(await once(owner.stdout, "data"))).toBe("Echo: hi\n");
  const pid = Number(space.read("pid"));
  expect(isRunning(pid)).toBe(true);
  owner.kill("SIGKILL");
  await eventually(() => !isRunning(pid));
});
