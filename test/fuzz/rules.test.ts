import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseRule, ruleProblem } from "../../src/config/settings/rule-syntax.ts";
import { findCheckouts } from "../../src/features/permissions/rules/checkouts.ts";
import { coversCommand, specifierForCommand } from "../../src/features/permissions/rules/command-rules.ts";
import { coversPath, specifierFor } from "../../src/features/permissions/rules/path-rules.ts";
import { fitsWildcard, rulesFrom } from "../../src/features/permissions/rules/rules.ts";
import { parseScript } from "../../src/platform/shell/index.ts";

const PROJECT = { cwd: "/no/such/project", env: { HOME: "/no/such/home" }, projectDirs: [] };
const CHECKOUTS = findCheckouts(PROJECT);
const PLACES = { ...PROJECT, home: PROJECT.env.HOME, working: [PROJECT.cwd], checkouts: () => CHECKOUTS };
const ORIGIN = { source: "test", root: PLACES.cwd };
const MANY = { numRuns: 300 };
const made = (pieces, maxLength, minLength = 0) =>
  fc.array(fc.constantFrom(...pieces), { minLength, maxLength }).map((parts) => parts.join(""));
const at = (path) => ({ named: path, real: path });

test("any text is a rule or a reported problem, and never dropped in silence", () => {
  const text = made(["Bash", "Read", "mcp__a", "(", ")", "*", ":", " ", "\n", "/", "한", "\\", "domain:"], 8);
  fc.assert(
    fc.property(text, (rule) => rulesFrom("deny", [rule], ORIGIN).length === 1 || ruleProblem(rule) !== undefined),
    MANY,
  );
});

test("a wildcard fits what a shell's pattern fits", () => {
  const pairs = fc.sample(fc.tuple(made("ab*", 6), made("ab", 6)), MANY);
  const script = pairs.map(([pattern, text]) => `case "${text}" in ""${pattern}) echo true;; *) echo false;; esac`);
  const theirs = execFileSync("sh", { input: script.join("\n"), encoding: "utf8" })
    .trim()
    .split("\n");
  expect(pairs.map((pair) => [...pair, String(fitsWildcard(...pair))])).toEqual(
    pairs.map((pair, index) => [...pair, theirs[index]]),
  );
});

test("no path pattern makes a rule throw", () => {
  const pattern = made([..."a.*?[]{}\\!#~/-^$() ", "**", "../", "한"], 8, 1);
  fc.assert(
    fc.property(pattern, fc.constantFrom("deny", "allow"), (specifier, kind) => {
      for (const rule of rulesFrom(kind, ["Read(a)", `Read(${specifier})`], ORIGIN))
        expect(coversPath(rule, at(`${PLACES.cwd}/a/b`), PLACES)).toBeTypeOf("boolean");
    }),
    MANY,
  );
});

test("the rule that is saved for a file covers that file, and no other", () => {
  const name = made([..."ab*?[]{}\\!#()+ 한"], 4).map((inner) => `x${inner}x`);
  fc.assert(
    fc.property(name, name, fc.constantFrom(PLACES.cwd, "/no/other"), (mine, other, folder) => {
      const [rule] = rulesFrom("allow", [`Edit(${specifierFor(`${folder}/${mine}`, PLACES)})`], ORIGIN);
      expect([mine, other].map((one) => coversPath(rule, at(`${folder}/${one}`), PLACES))).toEqual([
        true,
        other === mine,
      ]);
    }),
    MANY,
  );
});

test("the rule that is saved for a command is sound, and covers that command and no other", () => {
  const line = made(["a", " ", "'*'", "'a:*' ", "\\*", "\\\\", '")"', "'('", ":", "한"], 5).map(
    (rest) => `tool ${rest}`,
  );
  const commandOf = (source) => parseScript(source, { cwd: PLACES.cwd, env: {} }).commands[0];
  const wordsOf = ({ words }) => words.map(({ text }) => text).join(" ");
  fc.assert(
    fc.property(line.map(commandOf), line.map(commandOf), (mine, other) => {
      const rule = `Bash(${specifierForCommand(mine)})`;
      const { specifier } = parseRule(rule);
      expect([ruleProblem(rule), coversCommand(specifier, mine)]).toEqual([undefined, true]);
      if (coversCommand(specifier, other)) expect([wordsOf(mine), mine.written]).toContain(wordsOf(other));
    }),
    MANY,
  );
});
