import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import { aliasOf } from "../../src/core/tools/aliases.ts";
import { defineTool } from "../../src/core/tools/tool.ts";
import { listing } from "../../src/features/tool-search/listing.ts";
import { scriptedModel } from "../../src/testing/scripted-model.ts";
import { call, open, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const rare = (name, description) =>
  defineTool({ name, description, schema: z.object({ n: z.int() }), effect: "read", deferred: true, run: () => name });
const tools = [rare("Abacus", "Add numbers. Slowly."), rare("Barometer", "Measure air pressure.")];
const find = (query) => call("ToolSearch", { query });
const names = (request) => request.tools.map((tool) => tool.name);
const added = ({ requests }) => requests.map((request) => names(request).slice(requests[0].tools.length));
const space = () => workspace({}, { git: false });

test("deferred tools are named briefly, and join the end of the list in the order of loading", async () => {
  const script = [find("air pressure"), find("select:Abacus,Barometer"), find("zzz"), "Done"];
  const { run, model } = await open(space(), script, { tools });
  const { results } = await run();
  const [first, , , last] = model.requests;
  expect(first.tools.find((tool) => tool.name === "ToolSearch").description).toContain("Abacus: Add numbers\n");
  expect(added(model)).toEqual([[], ["Barometer"], ["Barometer", "Abacus"], ["Barometer", "Abacus"]]);
  expect(last.tools.slice(0, -2)).toEqual(first.tools);
  expect(results[2].text).toContain("No tool matches");
});

test("a wrong call loads the schema, and a resumed session still has it", async () => {
  const place = space();
  const before = await open(place, [call("Abacus"), "Done"], { tools });
  expect((await before.run()).results[0].stage).toBe("schema");
  expect(added(before.model)).toEqual([[], ["Abacus"]]);
  await before.session.close();
  const after = await open(place, ["Done"], { tools, resume: true });
  await after.run();
  expect(after.model.requests[0].tools).toEqual(before.model.requests[1].tools);
});

test("a tool that appears later is announced once, and the tool list stays as it was", async () => {
  const late = [];
  const extensions = [() => ({ name: "late", tools: () => late })];
  const { run, model } = await open(space(), ["One", "Two", "Three"], { extensions });
  await run();
  late.push(tools[0]);
  await run();
  await run();
  expect(model.requests[2].tools).toEqual(model.requests[0].tools);
  expect(seen(model.requests[2]).match(/Abacus/g)).toHaveLength(1);
});

test("loaded tools never fill more than a share of the window, and one crowded out can be loaded again", async () => {
  const heavy = ["A", "B", "C"].map((name) => rare(`Heavy${name}`, "word ".repeat(4_000)));
  const model = scriptedModel([find("HeavyA HeavyB HeavyC"), find("HeavyA"), "Done"], { window: 50_000 });
  await (await open(space(), [], { tools: heavy, model })).run();
  expect(added(model)).toEqual([[], ["HeavyB", "HeavyC"], ["HeavyC", "HeavyA"]]);
});

test("without ToolSearch, the deferred tools that were asked for are shown in full", async () => {
  const { run, model } = await open(space(), ["Done"], { builtinTools: ["Read", "WebFetch"] });
  await run();
  expect(names(model.requests[0])).toEqual(["Read", "WebFetch"]);
});

test("an alias is safe, short, its own alias, and differs for names with a common start", () => {
  fc.assert(
    fc.property(fc.string({ minLength: 1, maxLength: 120, size: "max", unit: "binary" }), (name) => {
      expect(aliasOf(name)).toMatch(/^[\w-]{1,64}$/);
      expect(aliasOf(aliasOf(name))).toBe(aliasOf(name));
      expect(aliasOf(`${name}a`)).not.toBe(aliasOf(`${name}b`));
    }),
  );
});

test("the listing keeps to its budget", () => {
  const name = fc.stringMatching(/^(mcp__[a-c]__)?[A-Za-z_]{1,30}$/);
  const described = fc.array(fc.record({ name, description: fc.string() }), { maxLength: 200, size: "max" });
  fc.assert(
    fc.property(described, fc.integer({ min: 10, max: 3000 }), (all, max) => listing(all, max).length <= max),
    { numRuns: 30 },
  );
});
