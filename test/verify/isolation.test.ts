import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readLogFile } from "../../src/platform/state/log-file.ts";
import { storedSessions } from "../../src/platform/state/sessions.ts";
import { ledgerOf } from "../../src/verification/index.ts";
import { gaffer } from "../support/cli.ts";
import { call } from "../support/session.ts";
import { bash, CHECK, change, FIX, PLAIN, play, project } from "./support.ts";

test("ten sessions at once, in three projects with one home, each keep a ledger of their own", async () => {
  const spaces = [project(), project(), project()];
  for (const space of spaces) space.env = spaces[0].env;
  const numbers = Array.from({ length: 10 }, (_, at) => at);
  await Promise.all(numbers.map((n) => play(spaces[n % 3], [`Claim ${n}`], { checks: [`echo ${n}`] })));

  for (const [at, { env, cwd }] of spaces.entries()) {
    const ledgers = [...storedSessions(env, cwd)].map(({ path }) =>
      ledgerOf(readLogFile(path)).map(({ claim, verification: { verdict, checks, attestation } }) => {
        return [claim, verdict, checks.map(({ command }) => command), attestation !== undefined];
      }),
    );
    const own = numbers.filter((n) => n % 3 === at);
    expect(ledgers.sort()).toEqual(own.map((n) => [[`Claim ${n}`, "passed", [`echo ${n}`], true]]));
  }
});

test("a session that only read is not credited with another's edits, nor made to check them", async () => {
  const space = project({ ...PLAIN, "package.json": { scripts: { test: CHECK } } });
  const options = { detectChecks: true };
  let writer: Awaited<ReturnType<typeof play>> | undefined;
  const meanwhile = async () => {
    writer = await play(space, [change(FIX), "Fixed."], options);
    return bash("git status && cat answer.txt");
  };
  const reader = await play(space, [call("Read", { file_path: "answer.txt" }), meanwhile, "It says 42."], options);
  expect(writer?.verification).toMatchObject({ verdict: "verified", changed_files: ["answer.txt"] });
  expect(reader.verification).toMatchObject({ verdict: "unchanged", changed_files: [], checks: [] });
});

test("what a person edits while the model is still reading is not the model's change", async () => {
  const space = project(PLAIN);
  const reading = call("Read", { file_path: "answer.txt" });
  const meanwhile = () => {
    space.write({ "check.sh": "grep -qx 43 answer.txt\n" });
    return change({ "answer.txt": "43\n" });
  };
  const { verification } = await play(space, [reading, meanwhile, "Done."], { checks: [CHECK] });
  expect(verification).toMatchObject({ verdict: "verified", changed_files: ["answer.txt"] });
});

test("a scheduler that rewrites .seen.json outside, git-ignored and under verify.ignore never makes proof stale", async () => {
  const space = project({ ...PLAIN, ".gitignore": "/cache\n", "cache/keep": "", "state/.seen.json": "0" });
  const places = [join(space.home, ".seen.json"), space.path("cache/.seen.json"), space.path("state/.seen.json")];
  let ticks = 0;
  const scheduler = setInterval(() => {
    for (const place of places) writeFileSync(place, String(++ticks));
  }, 50);
  onTestFinished(() => clearInterval(scheduler));

  const options = { checks: [`sleep 0.15; ${CHECK}`], settings: { verify: { ignore: ["state/.seen.json"] } } };
  const { verdicts, verification } = await play(space, [change(FIX), "Done."], options);
  expect([verdicts, verification.changed_files]).toEqual([["verified"], ["answer.txt"]]);
  const before = ticks;
  expect((await gaffer(space, ["verify", "--json"])).json().status).toBe("fresh");
  expect(ticks).toBeGreaterThan(before);
  clearInterval(scheduler);
});
