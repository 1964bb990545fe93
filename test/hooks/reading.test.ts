import fc from "fast-check";
import { expect, test } from "vitest";
import { readReply } from "../../src/features/hooks/output.ts";
import { compileMatcher, readHooks } from "../../src/features/hooks/schema.ts";
import { command, on, specific } from "./support.ts";

const SEED = { seed: 3, numRuns: 200 };
const read = (hooks) => readHooks({ hooks, scope: "user", path: "settings.json" });
const verdict = (event, stdout, more) => readReply({ event, ...command("x") }, { stdout, code: 0, ...more });

test.each([
  [undefined, "Bash", true],
  ["", "Bash", true],
  ["*", "Bash", true],
  ["Edit|Write", "Write", true],
  ["Edit, Write", "Write", true],
  ["Edit|Write", "NotebookEdit", false],
  ["Bas", "Bash", false],
  ["bash", "Bash", false],
  ["Bas.", "Bash", true],
  ["mcp__db__.*", "mcp__db__query", true],
])("the matcher %j on %s gives %s", (matcher, name, matches) => {
  expect(compileMatcher(matcher)(name)).toBe(matches);
});

test.each([
  [{ PreToolUse: [{ matcher: "(", hooks: [command("x")] }] }, "hooks.PreToolUse[0] is skipped: its matcher is invalid"],
  [{ PreToolUse: [{ matcher: "Bash(rm *)", hooks: [command("x")] }] }, "is a permission rule"],
  [{ PreToolUse: [command("x")] }, "wrong shape"],
  [on("PreToolUse", command("x", { timeout: "5" })), "hooks.PreToolUse[0].hooks[0] is skipped: timeout"],
  [on("PreToolUse", command("x", { if: "Bash(rm" })), "no permission rule"],
  [on("Stop", command("x", { if: "Bash" })), "Stop has none"],
  [on("Stop", { type: "http", url: "file:///x" }), "url"],
  [on("pretooluse", command("x")), "never fires"],
])("%j is reported, and its neighbour stays", (hooks, message) => {
  const { handlers, problems } = read({ ...hooks, ...on("SessionEnd", command("kept")) });
  expect(problems).toEqual([
    { path: "settings.json", message: expect.stringContaining(message), fix: expect.any(String) },
  ]);
  expect(handlers).toMatchObject([{ event: "SessionEnd", command: "kept", scope: "user", path: "settings.json" }]);
});

test("whatever is written as a handler is either run or reported", () => {
  const handler = fc.oneof(
    fc.jsonValue(),
    fc.record({ type: fc.constantFrom("command", "http", "prompt"), command: fc.jsonValue() }),
  );
  const accounted = (written) => {
    const { handlers, problems } = read(on("PreToolUse", ...written));
    expect(handlers.length + problems.length).toBe(written.length);
  };
  fc.assert(fc.property(fc.array(handler, { maxLength: 4 }), accounted), { ...SEED, numRuns: 50 });
});

test.each([
  JSON.stringify(specific({ hookEventName: "Stop", permissionDecision: "deny" })),
  '{"permissionDecision":"deny"}',
  '{"decision":"deny"}',
  '{"decision":"block"}',
  '\uFEFF{"decision":"block"}\r\n',
  '{"decision":"block","reason":"a "quoted" word"}',
  '{"decision":"block"}\n{"decision":"approve"}',
])("%j denies", (stdout) => {
  expect(verdict("PreToolUse", stdout).block).toBeTruthy();
});

test("no noise around a denial loses it, and none around an approval lets it count", () => {
  const holds = (before, after, reason, indent) => {
    const amid = (permissionDecision) =>
      `noise ${before}\n${JSON.stringify(specific({ permissionDecision, permissionDecisionReason: `r${reason}` }), null, indent)}\n${after}`;
    expect(verdict("PreToolUse", amid("deny")).block).toBe(`r${reason}`);
    expect(verdict("PreToolUse", amid("allow")).permission).toBeUndefined();
  };
  const noise = fc.string({ unit: fc.constantFrom("{", "}", '"', "\\", "\n", "a", " ", "한") });
  fc.assert(fc.property(noise, noise, noise, fc.constantFrom(0, 2), holds), SEED);
});

test("JSON is obeyed after exit 1, and plain text is context only where the event takes it", () => {
  expect(verdict("PreToolUse", '{"decision":"block"}', { code: 1 }).block).toBeTruthy();
  expect(verdict("SessionStart", "Hello").context).toBe("Hello");
  expect(verdict("PostToolUse", "Hello").context).toBeUndefined();
});

test("a missing Stop script does not hold the model, but a missing gate still refuses", () => {
  const reply = { code: 2, stderr: "python3: can't open file 'x.py': [Errno 2] No such file or directory\n" };
  expect(verdict("Stop", "", reply)).toEqual({ warning: expect.stringContaining("x.py") });
  expect(verdict("PreToolUse", "", reply).block).toContain("x.py");
});
