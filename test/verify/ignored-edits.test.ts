import { expect, test } from "vitest";
import { call } from "../support/session.ts";
import { BUILD, BUILT, bash, play, project } from "./support.ts";
import { WAYS } from "./ways.ts";

const DEP = "node_modules/dep";
const FILES = { ".gitignore": "node_modules\n", "package.json": "{}", "42.js": "42" };
const INSTALL = `mkdir -p ${DEP}/.inner && echo 41 | tee ${DEP}/{a,b,.inner/c}.js node_modules/.package-lock.json; sleep 0.05`;
const SAMPLE = [FILES, "true", INSTALL];
/** Stands for npm, which writes its record last. */
const NPM = `npm() { cp 42.js ${DEP}/b.js; touch node_modules/.package-lock.json; sleep 0.02; }; npm install`;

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
