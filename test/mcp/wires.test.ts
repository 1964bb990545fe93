import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { textOf } from "../../src/core/model/message.ts";
import { startMockServer } from "../../src/testing/index.ts";
import { gaffer } from "../support/cli.ts";
import { call, open } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const SERVER = fileURLToPath(new URL("awkward-server.mjs", import.meta.url));

test.each(["anthropic", "openai", "openai-chat", "google"])(
  "long names, odd schemas and a wrapped answer make valid requests on the %s wire",
  async (wire) => {
    const callLong = ({ tools }) => call(tools.find(({ name }) => name.includes("a_very")).name);
    const mock = await startMockServer([
      call("ToolSearch", { query: "very long" }),
      call("ToolSearch", { query: "select:TaskCreate,TaskUpdate,TaskList,Memory,WebFetch" }),
      callLong,
      call("StructuredOutput", { value: [1] }),
    ]);
    onTestFinished(() => mock.close());
    const space = workspace({}, { git: false });
    const { run } = await open(space, [], {
      model: `${wire}/some-model`,
      env: { ...space.env, ...mock.envFor(wire) },
      mcpConfig: [{ odd: { command: process.execPath, args: [SERVER], env: { ROOTLESS: "1" } } }],
      allowedTools: ["mcp__odd"],
      outputSchema: { type: "array", items: { type: "integer" } },
    });
    const { results, terminal } = await run();
    expect(mock.rejected).toEqual([]);
    expect(results[2].text).toMatch(/^ran a_very/);
    expect(terminal).toMatchObject({ reason: "completed", structuredOutput: [1] });
  },
);

test.each([
  ["sonnet", "anthropic", ["odata", "mistyped"]],
  ["gpt-5.2", "openai", []],
  ["gemini-3.8-flash", "google", []],
])("on %s, the built CLI loses only the tools whose schemas the provider cannot take", async (model, wire, lost) => {
  const calls = [{ name: "mcp__odd__positive", input: { n: 0.5 } }, { name: "mcp__odd__rows" }];
  const mock = await startMockServer([{ calls }, "Done"]);
  onTestFinished(() => mock.close());
  const config = JSON.stringify({
    mcpServers: { odd: { command: process.execPath, args: [SERVER], env: { ODD: "1" } } },
  });
  const args = ["-p", "Go", "--model", model, "--mcp-config", config, "--allowedTools", "mcp__odd"];
  const { code, stderr } = await gaffer(workspace({}, { git: false }), args, { env: mock.envFor(wire) });
  expect([code, stderr.match(/(?<=mcp__odd__)\w+(?= is left out)/g) ?? []]).toEqual([0, lost]);
  const results = mock.requests[1].messages.at(-1).content.map(({ content }) => textOf(content));
  expect(results).toEqual(["ran positive", 'Found 1 row\n{"rows":[{"id":1}]}']);
});
