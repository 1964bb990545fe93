import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, rmSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { call } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { addFilters, bash, start, write } from "./support.ts";

const FILES = ["a.txt", "dos.txt", "n.nb", "새 파일.txt", "lib/b.txt", "local.cfg", "data/rows.csv"];
const IGNORE_RULES = ["", "*.cfg\n", "data/\n*.nb\n", "*.cfg\ndata/\nlib/\n*.txt\n"];
const RUNS = Number(process.env.VITEST_RUNS ?? 4);

const file = fc.constantFrom(...FILES);
const step = fc.oneof(
  { weight: 4, arbitrary: fc.record({ by: fc.constantFrom("Write", "append", "rm", "mv", "chmod"), file }) },
  { weight: 3, arbitrary: fc.record({ by: fc.constant("user"), file, mode: fc.constantFrom(0o600, 0o644, 0o755) }) },
  fc.record({ by: fc.constant("user, during a command"), file }),
  fc.record({ by: fc.constant("rules"), rules: fc.constantFrom(...IGNORE_RULES) }),
);
const action = fc.oneof(
  { weight: 3, arbitrary: fc.array(step, { minLength: 1, maxLength: 5 }) },
  { weight: 2, arbitrary: fc.constantFrom("/undo", "/undo", "/redo") },
);

test("whatever is interleaved, /undo and /redo never touch someone else's bytes, and undoing all gives them back", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(action, { minLength: 5, maxLength: 9 }), fc.boolean(), async (actions, filtered) => {
      const space = workspace({ ".gitignore": IGNORE_RULES[1] });
      if (filtered) addFilters(space);
      const stateOf = (name) => existsSync(space.path(name)) && [space.read(name), statSync(space.path(name)).mode];
      let serial = 0;
      /** What the user last saved under each name. */
      const saved = new Map();
      /** The files that the model has not touched since. */
      const untouched = new Set();
      const save = (name, mode = 0o644) => {
        rmSync(space.path(name), { force: true });
        space.write({ [name]: `user ${serial++}\r\nOUT\n` });
        chmodSync(space.path(name), mode);
        saved.set(name, stateOf(name));
        untouched.add(name);
      };
      for (const name of FILES.slice(0, 3)) save(name);
      space.commit();
      for (const name of FILES.slice(3)) save(name);

      function callsFor({ by, file: name, rules }) {
        if (by === "rules") return [bash(`printf %s '${rules}' > .gitignore`)];
        if (by === "user, during a command") {
          const pipe = join(space.root, `pipe-${serial++}`);
          execFileSync("mkfifo", [pipe]);
          // The open returns once the command has the pipe open too, and the command ends when it is closed.
          void open(pipe, "w").then((handle) => save(name) ?? handle.close());
          return [bash(`cat ${pipe} > log-${serial++}`)];
        }
        const exists = existsSync(space.path(name));
        if (!exists && by !== "Write") return [];
        untouched.delete(name);
        if (by === "Write")
          return [...(exists ? [call("Read", { file_path: name })] : []), write(name, `model ${serial++}`)];
        const commands = {
          append: `echo ${serial++} >> '${name}'`,
          rm: `rm '${name}'`,
          mv: `mv '${name}' moved-${serial++}`,
          chmod: `chmod 640 '${name}'`,
        };
        return [bash(commands[by])];
      }
      let steps = [];
      let calls = [];
      const model = () => {
        while (calls.length === 0 && steps.length > 0) {
          const next = steps.shift();
          if (next.by === "user") save(next.file, next.mode);
          else calls = callsFor(next);
        }
        return calls.shift() ?? "Done.";
      };
      const { say, session } = await start(space, model);

      for (const one of actions) {
        if (Array.isArray(one)) steps = [...one];
        await say(Array.isArray(one) ? "Go" : one);
        for (const name of untouched) expect([name, stateOf(name)]).toEqual([name, saved.get(name)]);
      }
      while ((await say("/undo")) !== "There is nothing to undo.");
      for (const name of FILES) expect([name, stateOf(name)]).toEqual([name, saved.get(name)]);
      await session.close();
    }),
    { numRuns: RUNS },
  );
}, 600_000);
