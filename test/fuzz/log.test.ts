import fc from "fast-check";
import { expect, test } from "vitest";
import { memoryStore } from "../../src/core/log/log.ts";
import { openLogFile, parseLog } from "../../src/platform/state/log-file.ts";
import { mock } from "../support/mock.ts";
import { call, open } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const linesOf = (entries) => entries.map((entry) => `${JSON.stringify(entry)}\n`);

test("cut at any byte, a log reads as the records that were whole", () => {
  const notes = fc.array(fc.record({ type: fc.constant("note"), data: fc.string({ unit: "binary" }) }));
  fc.assert(
    fc.property(notes, fc.nat(), (entries, cut) => {
      const bytes = Buffer.from(linesOf(entries).join(""));
      const length = cut % (bytes.length + 1);
      const whole = bytes.subarray(0, length + 1).filter((byte) => byte === 0x0a).length;
      expect(parseLog(bytes.subarray(0, length), "log")).toEqual(entries.slice(0, whole));
    }),
  );
});

test("a session whose log has lost, repeated, torn, zeroed or misspelt lines resumes with a valid request", async () => {
  const space = workspace({ "a.txt": "one\n" }, { git: false });
  const entries = [];
  const both = { calls: ["a.txt", "b.txt"].map((file_path) => ({ name: "Read", input: { file_path } })) };
  const script = [
    { ...both, thinking: "Hm" },
    call("TaskCreate", { subject: "A", description: "B" }),
    "Done.",
    "More.",
  ];
  const first = await open(space, script, { store: memoryStore(entries) });
  await first.run();
  await first.run("Again");

  const server = await mock(() => "Resumed.");
  const harms = {
    lost: () => "",
    repeated: (line) => line + line,
    torn: (line, at) => line.slice(0, at),
    zeroed: (line, at) => `${line.slice(0, at)}\0\0\0${line.slice(at + 3)}`,
    misspelt: (line, at) => line.slice(0, at) + line.slice(at).replace(/\w":/, 'X":'),
  };
  const harm = fc.tuple(fc.nat(entries.length - 1), fc.constantFrom(...Object.keys(harms)), fc.noBias(fc.nat()));
  const property = fc.asyncProperty(fc.array(harm, { minLength: 1, maxLength: 6 }), async (chosen) => {
    const lines = linesOf(entries);
    for (const [line, kind, at] of chosen) lines[line] = harms[kind](lines[line], at % (lines[line].length || 1));
    space.write({ "log.jsonl": lines.join("") });
    const store = openLogFile(space.path("log.jsonl"));
    const { session, run } = await open(space, [], { store, model: "sonnet", env: { ...space.env, ...server.env } });
    const { reason, message } = (await run()).terminal;
    await session.close();
    expect([reason, message, server.rejected.splice(0)]).toEqual(["completed", undefined, []]);
  });
  await fc.assert(property, { numRuns: 100 });
});
