import { expect, test } from "vitest";
import { workspace } from "../support/workspace.ts";
import { bench } from "../tools/bench.ts";

test("a start-up file that hangs costs one wait and a warning", async () => {
  const here = workspace({}, { git: false, home: { ".bashrc": "while :; do sleep 1; done" } });
  const { bash, events } = await bench(here);
  for (const name of ["one", "two"]) expect((await bash(`${name} 2>/dev/null; echo ran`)).text).toBe("ran");
  expect(events.filter(({ text }) => text?.includes("took over 10 s"))).toHaveLength(1);
});

test("in the sandbox, start-up files are confined and bring no key back", async () => {
  const home = {
    ".bashrc": 'touch ~/escaped; . ~/keys; show() { echo "[$ANTHROPIC_API_KEY$PRIVATE]"; ls ~; }',
    keys: "export ANTHROPIC_API_KEY=x7Kq92mZ4pLw8Rt5 PRIVATE=yes",
  };
  const here = workspace({}, { home });
  const { bash } = await bench(here, { sandbox: "on", settings: { sandbox: { unsetEnv: ["PRIVATE"] } } });
  expect((await bash("show")).text).toBe("[]\nkeys");
});
