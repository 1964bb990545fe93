// /permissions, /add-dir, and the modes that settings disable.
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, open } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { judgeIn, rules } from "./support.ts";

const bare = (files = {}) => workspace(files, { git: false });
const listedIn = async (session) => JSON.parse(await session.command("/permissions json"));

test("after any additions and removals, this session and the next decide by the rules that are left", async () => {
  const space = bare();
  const first = await judgeIn(space);
  let seed = 7;
  const pick = (choices) => {
    seed = (seed * 48271) % 2147483647;
    return choices[seed % choices.length];
  };
  const commands = ["make", "make 빌드", "npm test"];
  const kept = new Set();
  const expected = (command) => ["deny", "ask", "allow"].find((kind) => kept.has(`${kind} Bash(${command})`)) ?? "open";
  for (let step = 0; step < 40; step++) {
    const command = pick(commands);
    const rule = `${pick(["allow", "ask", "deny"])} Bash(${command})`;
    await first.session.command(kept.has(rule) ? `/permissions remove ${rule}` : `/permissions ${rule}`);
    if (!kept.delete(rule)) kept.add(rule);
    expect(await first.bash(command)).toBe(expected(command));
  }
  const second = await judgeIn(space);
  expect(await Promise.all(commands.map(second.bash))).toEqual(commands.map(expected));
  expect(readdirSync(space.cwd)).toEqual([]);
});

test("a rule that is malformed, useless or someone else's is refused with the cause, and nothing changes", async () => {
  const { session } = await judgeIn(bare(), { disallowedTools: ["Bash(rm *)"] });
  const before = await listedIn(session);
  const causes = {
    "allow Bash(npm": "is not a permission rule",
    "deny bash(rm *)": "Write Bash.",
    "allow Write(src/**)": "Write Edit(src/**)",
    "allow *": "must name its tool",
    "deny Bash(a) Bash(b)": "one rule at a time",
    "deny Read(!.env.example)": "there are none",
    "remove Bash(rm *)": "comes from --disallowedTools",
    "remove Bash(ls)": "There is no rule Bash(ls)",
    allow: "Write /permissions allow|ask|deny <rule>",
  };
  for (const [args, cause] of Object.entries(causes)) {
    await expect(session.command(`/permissions ${args}`)).rejects.toThrow(cause);
  }
  expect(await listedIn(session)).toEqual(before);
});

test("a rule that cannot be saved is not in force, and a denied tool leaves the model's list", async () => {
  const { session, model, run } = await open(bare(), ["Hello."]);
  await session.command("/permissions deny WebFetch");
  await session.command("/permissions deny Glob");
  const [{ source }] = await listedIn(session);
  writeFileSync(source, "{");
  await expect(session.command("/permissions allow Bash")).rejects.toThrow("Mend or delete the file");
  expect((await listedIn(session)).map(({ rule }) => rule)).toEqual(["WebFetch", "Glob"]);
  await run();
  expect(model.requests[0].tools.map(({ name }) => name)).not.toContain("Glob");
});

test("/add-dir takes a quoted or escaped name, and counts for that session alone", async () => {
  const space = bare();
  const options = { permissionMode: "acceptEdits" };
  const { session, write } = await judgeIn(space, options);
  const spellings = { "a b": '"~/a b"', "c d": "../home/c\\ d" };
  for (const [name, typed] of Object.entries(spellings)) {
    mkdirSync(join(space.home, name));
    expect(await write(join(space.home, name, "x"))).toBe("open");
    await session.command(`/add-dir ${typed}`);
    expect(await write(join(space.home, name, "x"))).toBe("allow");
  }
  expect(await (await judgeIn(space, options)).write(join(space.home, "a b", "x"))).toBe("open");
});

test("accepting edits in a subagent's question changes the session's mode, and ends the questions", async () => {
  const space = bare();
  const writes = { calls: ["a", "b"].map((file_path) => ({ name: "Write", input: { file_path, content: "x" } })) };
  const script = [call("Agent", { description: "Write", prompt: "Write." }), writes, "Wrote.", "Done."];
  const offered = [];
  const approver = ({ mode }) => ({ allow: offered.push(mode) > 0, switchMode: true });
  const { session, run } = await open(space, script, { approver });
  await run();
  expect([offered, session.mode, space.read("b")]).toEqual([["acceptEdits"], "acceptEdits", "x"]);
});

test.each([{ disableAutoMode: "disable" }, { permissions: { disableAutoMode: "disable" } }])(
  "%j takes the mode auto away",
  async (settings) => {
    const project = { settingSources: ["project"] };
    const space = bare({ ".claude/settings.json": settings });
    const { session } = await open(space, [], rules({ defaultMode: "auto" }, project));
    expect(session.mode).toBe("default");
    await expect(session.setMode("auto")).rejects.toThrow("disabled by permissions.disableAutoMode");
    await expect(open(space, [], { ...project, permissionMode: "auto" })).rejects.toThrow("disableAutoMode");
  },
);
