// The rules' idea of which files find, diff, tar and ripgrep read, held against those programs.
import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import fc from "fast-check";
import { expect, test } from "vitest";
import { judgeIn, rules } from "../permissions/support.ts";
import { workspace } from "../support/workspace.ts";

const some = (maxLength, ...items) => fc.array(fc.constantFrom(...items), { maxLength }).map((list) => list.join(" "));
const root = fc.constantFrom(".", "app", "src", "links", "./src/");
const findTest = fc.constantFrom(
  "-name '*.js'",
  "-name '.e*'",
  "-iname 'K.*'",
  "-path './src/*'",
  "-path '*/app/*'",
  "-type f",
  "-type l",
  "-size -9",
);
const findTerm = fc.oneof(
  findTest,
  findTest.map((one) => `! ${one}`),
  fc.tuple(findTest, findTest).map(([first, second]) => `'(' ${first} -o ${second} ')'`),
);

const COMMANDS = {
  find: fc
    .tuple(
      some(1, "-L"),
      root,
      some(1, "-maxdepth 1", "-maxdepth 2", "-mindepth 3"),
      some(1, "-name 'k?ys' -prune -o"),
      fc.array(findTerm, { maxLength: 2 }),
    )
    .map(
      ([links, from, depth, prune, terms]) =>
        `find ${links} ${from} ${depth} ${prune} ${terms.join(" ")} -print | xargs cat`,
    ),
  diff: fc
    .tuple(some(3, "-r", "-x '.e*'", "--exclude='k?ys'", "-x link"), root)
    .map(([options, from]) => `diff -N ${options} ${from} ../tmp`),
  tar: fc
    .tuple(some(3, "-h", "--exclude=.env", "--exclude=src/keys", "--exclude='*.js'", "--exclude=./app"), root)
    .map(([options, from]) => `tar -cf - ${options} ${from}`),
  rg: fc
    .tuple(some(3, "-u", "--hidden", "-L", "-g '!keys'", "-g '.e*'", "-tjs", "-d 1"), root)
    .map(([options, from]) => `rg ${options} PLANTED ${from}`),
};

test.each(Object.keys(COMMANDS))(
  "%s is never allowed when it prints a denied file, and mostly otherwise",
  async (name) => {
    const space = workspace({
      ".gitignore": ".env\n",
      "app/.env": "PLANTED",
      "app/a.js": "a",
      "src/keys/k.js": "PLANTED",
      "links/b": "b",
    });
    symlinkSync("../app", space.path("links/link"));
    symlinkSync("../app/.env", space.path("links/file"));
    const env = { ...space.env, PATH: `${dirname(rgPath)}:${space.env.PATH}` };
    const { bash } = await judgeIn(space, rules({ allow: ["Bash"], deny: ["Read(.env)", "Read(./src/keys/**)"] }));
    const outcomes = { refused: [], allowed: [], needless: [], leaked: [] };
    for (const command of new Set(fc.sample(COMMANDS[name], { seed: 14, numRuns: 200 }))) {
      const { stdout } = spawnSync("bash", ["-c", command], { cwd: space.cwd, env, encoding: "utf8" });
      const isAllowed = (await bash(command)) === "allow";
      if (stdout.includes("PLANTED")) outcomes[isAllowed ? "leaked" : "refused"].push(command);
      else outcomes[isAllowed ? "allowed" : "needless"].push(command);
    }
    expect(outcomes.leaked).toEqual([]);
    expect(outcomes.refused.length).toBeGreaterThan(10);
    expect(outcomes.needless.length, outcomes.needless.join("\n")).toBeLessThan(outcomes.allowed.length / 10);
  },
);
