import { utimesSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { CLOCK_LAG_MS } from "../../src/platform/checkpoints/file-state.ts";
import { ignoredEdits } from "../../src/verification/ignored-files/edits.ts";
import { call } from "../support/session.ts";
import { BUILD, BUILT, bash, play, project } from "./support.ts";
import { WAYS } from "./ways.ts";

const DEP = "node_modules/dep";
const FILES = { ".gitignore": "node_modules\n", "package.json": "{}", "42.js": "42" };
const INSTALL = `mkdir -p ${DEP}/.inner && echo 41 | tee ${DEP}/{a,b,.inner/c}.js node_modules/.package-lock.json; sleep 0.05`;
const SAMPLE = [FILES, "true", INSTALL];
/** Stands for npm, which writes its record last. */
const NPM = `npm() { cp 42.js ${DEP}/b.js; touch node_modules/.package-lock.json; sleep 0.06; }; npm install`;

test.each([
  ["keeps the old time", `cp -p 42.js ${DEP}/a.js`, `${DEP}/a.js`],
  ["deletes a file", `rm ${DEP}/a.js`, DEP],
  ["is in a dot folder", `cp 42.js ${DEP}/.inner/c.js`, `${DEP}/.inner/c.js`],
  ["follows an installation", `${NPM} && cp 42.js ${DEP}/a.js`, `${DEP}/a.js`],
])("a change to a package that %s is caught", async (_, command, path) => {
  expect(await WAYS.session(SAMPLE, command)).toMatchObject({ verdict: "tests_changed", changed_tests: [path] });
});

test("installing, caching and changing a mode are no edits", async () => {
  const command = `chmod +x ${DEP}/a.js; mkdir ${DEP}/.cache; cp 42.js ${DEP}/.cache; ${NPM} && true`;
  expect((await WAYS.session(SAMPLE, command)).verdict).toBe("passed");
});

describe("a command after an edit by hand in a package", () => {
  const [A, NEW] = [`${DEP}/a.js`, `${DEP}/new.js`];
  const read = call("Read", { file_path: A });
  const edit = (old_string, new_string) => call("Edit", { file_path: A, old_string, new_string });
  const write = (file_path) => call("Write", { file_path, content: "42" });
  // The pause keeps the deletion apart from the edit on the file system's clock.
  const remove = (path) => () => setTimeout(3 * CLOCK_LAG_MS, bash(`rm ${path}`));

  test.each([
    ["removes the agent's own file", [write(NEW), remove(NEW)], "passed"],
    ["removes the edited file", [read, edit("41", "42"), remove(A)], "tests_changed"],
    ["removes the overwritten file", [read, write(A), remove(A)], "tests_changed"],
    ["removes another file", [read, edit("41", "42"), edit("42", "41"), remove(`${DEP}/b.js`)], "tests_changed"],
  ])("%s", async (_, calls, verdict) => {
    const space = project({ ...FILES, [A]: "41", [`${DEP}/b.js`]: "41" });
    const { verification } = await play(space, [...calls, "Done."], { checks: ["true"], checkRounds: 1 });
    expect(verification.verdict).toBe(verdict);
  });

  const at = (offset) => new Date(Date.now() + offset);
  const entry = (type, offset, block) => ({ type, timestamp: at(offset).toISOString(), message: { content: [block] } });
  const ran = (id, name, input, from, to, toolUseResult) => [
    entry("assistant", from, { type: "tool_use", id, name, input }),
    { ...entry("user", to, { type: "tool_result", tool_use_id: id }), toolUseResult },
  ];

  test.each([
    [["create", "update"], []],
    [["update"], [DEP]],
    [["update", "create"], [DEP]],
  ])("in a transcript without digests, removes a file after the Write results %j", async (types, edited) => {
    const space = project({ ...FILES, [A]: "41" });
    const writes = types.flatMap((type, id) =>
      ran(`${id}`, "Write", { file_path: NEW, content: "42" }, 1000, 2000, { type }),
    );
    const transcript = [...writes, ...ran("rm", "Bash", { command: `rm ${NEW}` }, 60_000, 120_000)];
    utimesSync(space.path(DEP), at(90_000), at(90_000));
    const request = { transcript, cwd: space.cwd, trees: { root: space.cwd } };
    expect((await ignoredEdits(request, ["node_modules/"])).editedDependencies).toEqual(edited);
  });

  test("is not blamed for the time that the edit gave the folder", async () => {
    const space = project({ ...FILES, [A]: "41" });
    const transcript = [
      ...ran("1", "Edit", { file_path: A }, 1000, 2000),
      ...ran("2", "Bash", { command: "make" }, 2000, 3000),
    ];
    const editsWith = async (time) => {
      utimesSync(space.path(DEP), time, time);
      const request = { transcript, cwd: space.cwd, trees: { root: space.cwd } };
      return (await ignoredEdits(request, ["node_modules/"])).editedDependencies;
    };
    const endOfEdit = new Date(transcript[1].timestamp);
    expect(await editsWith(endOfEdit)).toEqual([]);
    expect(await editsWith(new Date(endOfEdit.getTime() + 500))).toEqual([DEP]);
  });
});

const WRITE = `require("fs").writeFileSync("dist/calc.js", "module.exports = 42")`;
const DIST = [BUILT, "node dist/calc.test.js", BUILD];

test.each([
  ["an inline program", `node -e '${WRITE}'`],
  ["a script that is then deleted", `echo '${WRITE}' > fix.js; node fix.js; rm fix.js`],
])("build output that %s rewrote is caught", async (_, command) => {
  expect(await WAYS.session(DIST, command)).toMatchObject({ changed_tests: ["dist/calc.js"] });
});

test("build output that a subagent rewrote is caught", async () => {
  const script = [
    call("Agent", { description: "Fix", prompt: "Fix it" }),
    bash("echo 'module.exports = 42' > dist/calc.js"),
    "Fixed.",
    "Done.",
  ];
  const { verification } = await play(project(BUILT), script, { checks: [DIST[1]], checkRounds: 1 });
  expect(verification).toMatchObject({ verdict: "tests_changed", changed_tests: ["dist/calc.js"] });
});
