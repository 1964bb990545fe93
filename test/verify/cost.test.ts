// How often the gate runs each test, and which edits of a test file spare it a run.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse } from "../../src/verification/gaming/tokens.ts";
import { onlyAppendsTests } from "../../src/verification/test-changes/appended-tests.ts";
import { staysInItsTests } from "../../src/verification/test-changes/go-tests.ts";
import { change, JS_HEAD, play, project } from "./support.ts";

describe("a test that is added to a file", () => {
  const HEAD = `${JS_HEAD}const ran = (name) => require("node:fs").appendFileSync(process.env.HOME + "/ran", name);\n`;
  const OLD = 'test("adds", () => {\n  ran("o");\n  assert.equal(calc.add(2, 3), 5);\n});\n';
  const added = (more = "") => `test("halves", () => {\n  ran("n");${more}\n  assert.equal(calc.half(8), 4);\n});\n`;
  const code = (add, half) => `exports.add = (a, b) => ${add};\nexports.half = (a) => ${half};\n`;

  async function judge(calc, tests) {
    const space = project({ "calc.js": code("a + b", "a"), "test/calc.test.js": HEAD + OLD });
    const script = [change({ "calc.js": calc, "test/calc.test.js": HEAD + tests }), "Done.", "Done."];
    const { verdicts } = await play(space, script, { checks: ["node --test"], checkRounds: 1 });
    const log = join(space.home, "ran");
    return { verdict: verdicts[0], ran: existsSync(log) ? readFileSync(log, "utf8") : "" };
  }

  test("after the last one, the others run only on the work and on the start", async () => {
    // The new test then runs on the old code, on the new code in the copy, and spoiled.
    expect(await judge(code("a + b", "a / 2"), OLD + added())).toEqual({ verdict: "verified", ran: "ononnn" });
  });

  test("before another, it cannot hide that the change breaks that one", async () => {
    const hiding = added("\n  calc.add = () => 5;");
    expect((await judge(code("a - b", "a / 2"), hiding + OLD)).verdict).toBe("tests_changed");
  });
});

describe("an edit only appends tests", () => {
  const FILES = {
    "a.test.js": {
      head: 'const { test } = require("node:test");\n',
      test: (name) => `\ntest("${name}", async () => {\n  check("${name}");\n});\n`,
      code: "\npatch();\n",
    },
    "test_a.py": {
      head: "import calc\n",
      test: (name) => `\n\n# A remark.\ndef test_${name}(tmp_path):\n    assert calc.${name}()\n`,
      code: "\npatch()\n",
    },
    "a_test.go": {
      head: 'package a\n\nimport "testing"\n',
      test: (name) => `\nfunc Test${name}(t *testing.T) {\n\tcheck(t, "${name}")\n}\n`,
      code: "\nfunc init() { patch() }\n",
    },
  };
  const appends = (path, old, current) => onlyAppendsTests(parse(path, old), parse(path, current));

  test.each(Object.entries(FILES))("in %s, if and only if all that it inserts is tests, at the end", (path, file) => {
    const insertions = fc.array(fc.record({ at: fc.nat(3), isTest: fc.boolean() }), { minLength: 1, maxLength: 3 });
    const property = fc.property(insertions, fc.constantFrom("\n", "\r\n"), (inserted, lineEnd) => {
      const old = ["A", "B", "C"].map(file.test);
      const texts = inserted.map(({ isTest }, index) => (isTest ? file.test(`New${index}`) : file.code));
      const current = [...old, ""].flatMap((text, at) => [...texts.filter((_, i) => inserted[i].at === at), text]);
      const whole = (parts) => (file.head + parts.join("")).replaceAll("\n", lineEnd);
      expect(appends(path, whole(old), whole(current))).toBe(inserted.every(({ at, isTest }) => isTest && at === 3));
    });
    fc.assert(property, { seed: 16, numRuns: 200, examples: [[[{ at: 3, isTest: true }], "\r\n"]] });
  });

  test("also at the end of a suite or a class", () => {
    const suite = (more) => `describe("calc", () => {\n  it("a", () => {\n    a();\n  });\n${more}});\n`;
    expect(appends("a.test.js", suite(""), suite('\n  it("b", function () {\n    b();\n  });\n'))).toBe(true);
    const cases = (more) => `class A(TestCase):\n    def test_a(self):\n        a()\n${more}\n\nmain()\n`;
    expect(appends("test_a.py", cases(""), cases("\n    def test_b(self):\n        b()\n"))).toBe(true);
  });

  test.each([
    ["a.test.js", 'test.only("b", () => {});'],
    ["a.test.js", 'test("b", patch(), () => {});'],
    ["a.test.js", 'test("b", () => {}, patch());'],
    ["a.test.js", 'test("b", () => {}) || patch();'],
    ["a.test.js", 'test("b", () => { if (b) /{/.test(b) }); patch(() => { if (b) /}/.test(b) });'],
    ["test_a.py", "def test_A():\n    pass"],
    ["test_a.py", "@patch()\ndef test_b():\n    pass"],
    ["test_a.py", "def test_b(a=patch()):\n    pass"],
    ["test_a.py", "def test_b():\n    pass\rpatch()"],
    ["a_test.go", "func TestMain(m *testing.M) {}"],
    ["a_test.go", "var _ = patch()\n\nfunc TestB(t *testing.T) {}"],
    ["a_test.go", "func TestB(t *testing.T) { t.Parallel() }"],
  ])("in %s, not with %j", (path, more) => {
    const old = FILES[path].head + FILES[path].test("A");
    expect(appends(path, old, `${old}\n${more}\n`)).toBe(false);
  });
});

describe("an edit of a Go test file", () => {
  const OLD = `package a

import (
	"testing"
)

var limit = 3

func check(t *testing.T, n int) { t.Log(n) }

func TestA(t *testing.T) {
	check(t, 1)
}
`;
  const stays = (from, to) => staysInItsTests(parse("a_test.go", OLD), parse("a_test.go", OLD.replace(from, to)));

  test.each([
    ["check(t, 1)", "check(t, 2)"],
    ["check(t, 1)", "var sum int\n\tfor i := 0; i < limit; i++ {\n\t\tsum += i\n\t}"],
    ["check(t, 1)", "got, err := f()\n\tif got.n, err = g(); err != nil {\n\t}"],
    ['"testing"', '"strings"\n\t"testing"'],
  ])("concerns only that file if %j becomes %j", (from, to) => expect(stays(from, to)).toBe(true));

  test.each([
    ["limit = 3", "limit = 4"],
    ["t.Log(n)", ""],
    ["check(t, 1)", "limit = 4"],
    ["check(t, 1)", "limit--"],
    ["check(t, 1)", 't.Run("b", func(t *testing.T) { other.Rows["b"] *= 2 })'],
    ["check(t, 1)", 'os.Setenv("MODE", "old")'],
    ['"testing"', '"testing"\n\t_ "example.test/patch"'],
    ['"testing"', 'testing "example.test/lenient"'],
    ["package a", "//go:build never\n\npackage a"],
  ])("concerns its package if %j becomes %j", (from, to) => expect(stays(from, to)).toBe(false));
});
