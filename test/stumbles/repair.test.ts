import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Validator } from "@cfworker/json-schema";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import { defaultServices } from "../../src/core/services.ts";
import { stumbles } from "../../src/features/stumbles/extension.ts";
import { repairInput } from "../../src/features/stumbles/repair-input.ts";
import { scriptedModel } from "../../src/testing/scripted-model.ts";
import { bare, tool } from "../core/bare.ts";
import { call, open, run } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const start = (script, options) => open(workspace({ "a.txt": "a\na\n" }, { git: false }), script, options);
const objectOf = (properties, required = []) => ({ type: "object", properties, required });

const tricky = fc.oneof(fc.constantFrom("", "1", "true", "null", "None", "[1]", "{}", "none"), fc.string());
/** A schema, a value that it takes, and that value as a careless model sends it. */
const { sample } = fc.letrec((tie) => {
  const leaf = (schema, values) =>
    fc.tuple(values, fc.boolean()).map(([value, quoted]) => {
      return { schema, value, sent: quoted && typeof value !== "string" ? JSON.stringify(value) : value };
    });
  const maybeQuoted = (samples) =>
    fc.tuple(samples, fc.boolean()).map(([one, quoted]) => (quoted ? { ...one, sent: JSON.stringify(one.sent) } : one));
  const pick = (fields, part) => Object.fromEntries(Object.entries(fields).map(([name, one]) => [name, one[part]]));
  return {
    sample: fc.oneof(
      { maxDepth: 3 },
      leaf({ type: "string" }, tricky),
      leaf({ type: "integer" }, fc.integer()),
      leaf({ type: "boolean" }, fc.boolean()),
      leaf({ type: ["string", "number"] }, tricky),
      leaf({ anyOf: [{ type: "boolean" }, { $ref: "#/$defs/text" }] }, tricky),
      leaf({ allOf: [{ $ref: "#/$defs/count" }] }, fc.nat()),
      leaf({ enum: ["1", 2, "none"] }, fc.constantFrom("1", 2, "none")),
      leaf({}, tricky),
      maybeQuoted(
        tie("sample").map(({ schema, value, sent }) => {
          return { schema: { type: "array", items: schema }, value: [value], sent: [sent] };
        }),
      ),
      maybeQuoted(
        fc.dictionary(fc.constantFrom("a", "b", "input"), tie("sample"), { noNullPrototype: true }).map((fields) => {
          return { schema: objectOf(pick(fields, "schema")), value: pick(fields, "value"), sent: pick(fields, "sent") };
        }),
      ),
    ),
  };
});

test("valid input is never changed, and input with values sent as strings comes back as it was meant", () => {
  const property = fc.property(sample, ({ schema, value, sent }) => {
    const root = { ...objectOf({ x: schema }), $defs: { text: { type: "string" }, count: { type: "integer" } } };
    expect(new Validator(structuredClone(root)).validate({ x: value }).valid).toBe(true);
    expect(repairInput({ x: value }, root)).toEqual({ x: value });
    expect(repairInput({ x: sent }, root)).toEqual({ x: value });
  });
  fc.assert(property, { seed: 18, numRuns: 500 });
});

test.each([
  [{ type: "integer" }, [null, "", " ", "null", "None", "undefined", "N/A", [], {}]],
  [{ type: "string" }, [null, []]],
  [{ type: "string", minLength: 1 }, [""]],
  [{ enum: ["worktree"] }, ["", "none", null]],
])("a placeholder is left out of an optional %j, but not of a required one", (x, placeholders) => {
  for (const value of placeholders) {
    expect(repairInput({ x: value }, objectOf({ x }))).toEqual({});
    expect(repairInput({ x: value }, objectOf({ x }, ["x"]))).toEqual({ x: value });
  }
});

test.each([
  [{ type: "integer" }, ["1.5", "007", "0x10", "5 s", "12345678901234567890", "1e999", true]],
  [{ type: "boolean" }, ["yes", "1", 0]],
  [{ type: "string" }, [1.1, true, { a: 1 }]],
  [{ type: "array" }, ["a,b", '["a"']],
  [{ enum: ["all", "some"] }, ["none"]],
  [{ type: "string", nullable: true }, [null]],
  [{ anyOf: [objectOf({ n: { type: "number" } }), objectOf({ n: { type: "string" } })] }, [{ n: "1" }]],
  [{ $ref: "#/properties/x" }, ["1"]],
])("for %j, what has no single reading stays as it is", (x, values) => {
  for (const value of values) expect(repairInput({ x: value }, objectOf({ x }))).toEqual({ x: value });
});

test.each([
  { name: "Read", input: { file_path: "a.txt", offset: "2", limit: null } },
  { name: "read", input: { file_path: "a.txt", offset: 2 } },
  { name: "functions.Read", input: { filePath: "a.txt", offset: 2 } },
  { name: "functions.read:0", input: { arguments: '{"file_path": "a.txt", "offset": "2"}' } },
  { name: "Read<|channel|>commentary", arguments: JSON.stringify('{"file_path": "a.txt", "offset": 2}') },
])("%j runs, and the history holds the call that ran", async (sent) => {
  const { run, model } = await start([{ calls: [sent] }, "Done"]);
  expect((await run()).results).toMatchObject([{ name: "Read", isError: false, input: { offset: 2 } }]);
  const [{ name, input }] = model.requests[1].messages[1].content;
  expect({ name, input }).toEqual({ name: "Read", input: { file_path: "a.txt", offset: 2 } });
});

test("rules and hooks see the repaired call", async () => {
  const sawHook = [];
  const guard = () => ({ name: "guard", beforeTool: ({ name, input }) => void sawHook.push({ name, input }) });
  const script = [
    call("bash", { command: "rm a.txt" }),
    call("functions.Bash", { arguments: { Command: "rm a.txt" } }),
    call("BASH", { command: "ls", run_in_background: "True" }),
    call("bash", { command: "ls", timeout: "5000" }),
    "Done",
  ];
  const disallowedTools = ["Bash(rm:*)", "Bash(run_in_background:true)"];
  const { run } = await start(script, { permissionMode: "bypassPermissions", disallowedTools, extensions: [guard] });
  expect((await run()).results.map(({ stage }) => stage)).toEqual(["rules", "schema", "rules", "run"]);
  expect(sawHook).toEqual([{ name: "Bash", input: { command: "ls", timeout: 5000 } }]);
});

test("an exact name wins, also a denied one, and a name that is near two tools is refused", async () => {
  const tools = ["bash", "my_tool", "MyTool"].map((name) => tool(name, "read"));
  const script = [call("Bash", { command: "ls" }), call("bash"), call("mytool"), "Done"];
  const { run } = await start(script, { tools, disallowedTools: ["Bash"] });
  const stages = (await run()).results.map(({ name, stage }) => `${name} ${stage}`);
  expect(stages).toEqual(["Bash rules", "bash run", "mytool schema"]);
});

test("what cannot be repaired is named", async () => {
  const { run } = await start([call("Read", { path: "a.txt", offset: "two" }), "Done"]);
  const [{ text }] = (await run()).results;
  expect(text).toMatch(/expected number, received string\s+→ at offset/);
  expect(text).toContain("It has no field path. Its fields are file_path, offset, limit");
});

test("a signed call runs repaired, and goes back with the input that was signed", async () => {
  const inner = scriptedModel([call("count", { n: "1" }), "Done"]);
  async function* stream(request, signal) {
    for await (const event of inner.stream(request, signal)) {
      yield event.type === "tool_call" ? { ...event, signature: "signed" } : event;
    }
  }
  const { session } = bare([], {
    model: () => ({ ...inner, stream }),
    tools: [tool("Count", "read", ({ n }) => typeof n, z.object({ n: z.number() }))],
    extensions: [(host) => stumbles(host, defaultServices())],
  });
  expect((await run(session, "Go")).results[0].text).toBe("number");
  expect(inner.requests[1].messages[1].content).toMatchObject([{ input: { n: "1" }, signature: "signed" }]);
});

test("a misspelled optional field is repaired, though the call is valid without it", async () => {
  const space = workspace({ "a.txt": "a\na\n" }, { git: false });
  const edit = call("Edit", { file_path: "a.txt", old_string: "a", new_string: "b", replaceAll: "true" });
  const script = [call("Read", { file_path: "a.txt" }), edit, "Done"];
  await (await open(space, script, { permissionMode: "acceptEdits" })).run();
  expect(readFileSync(join(space.cwd, "a.txt"), "utf8")).toBe("b\nb\n");
});

test.each([
  ["beside the right one", { dryRun: true, dry_run: false }, objectOf({ dry_run: {} })],
  ["beside another like it", { dryRun: true, DryRun: false }, objectOf({ dry_run: {} })],
  ["that is near two", { dryRun: true }, objectOf({ dry_run: {}, dryrun: {} })],
  ["where more are invited", { dryRun: true }, { ...objectOf({ dry_run: {} }), additionalProperties: true }],
])("a field %s keeps its name", (_, input, schema) => expect(repairInput(input, schema)).toEqual(input));
