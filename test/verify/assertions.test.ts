import fc from "fast-check";
import { expect, test } from "vitest";
import { compareTests } from "../../src/verification/test-changes/assertions.ts";
import { withOriginalParts } from "../../src/verification/test-changes/mixed/mixed-files.ts";
import { nameChanges, withRenames } from "../../src/verification/test-changes/renames.ts";
import { roleFinder } from "../../src/verification/test-changes/roles.ts";
import { filesNamedBy } from "../../src/verification/test-changes/runner-files.ts";

const sources = (files) => Object.entries(files).map(([path, text]) => ({ path, text }));
const namesOf = (before, after) => nameChanges(sources(before), sources(after));

/** For each language: a function, and a test that calls it and expects a value. */
const LANGUAGES = {
  js: [
    (name, parameters) => `export function ${name}(${parameters}) {\n  return a + b;\n}\n`,
    (call, value) => `test("sums", () => {\n  expect(${call}).toBe(\n    ${value},\n  );\n});\n`,
  ],
  py: [
    (name, parameters) => `def ${name}(${parameters}):\n    return a + b\n`,
    (call, value) => `def test_sums():\n    assert ${call} == ${value}\n`,
  ],
  go: [
    (name, parameters) => `func ${name}(${parameters} int) int {\n\treturn a + b\n}\n`,
    (call, value) =>
      `func TestSums(t *testing.T) {\n\tif got := ${call}; got != ${value} {\n\t\tt.Fatal(got)\n\t}\n}\n`,
  ],
  rs: [
    (name, parameters) => `pub fn ${name}(${parameters}) -> i32 {\n    a + b\n}\n`,
    (call, value) => `#[test]\nfn sums() {\n    assert_eq!(${call}, ${value});\n}\n`,
  ],
  java: [
    (name, parameters) => `class Calc {\n  static int ${name}(${parameters}) {\n    return a + b;\n  }\n}\n`,
    (call, value) => `class CalcTest {\n  @Test\n  void sums() {\n    assertEquals(${value}, ${call});\n  }\n}\n`,
  ],
};

test.for(Object.entries(LANGUAGES))("in %s, a call may follow the code, and an expected value may not", (row) => {
  const [extension, [code, testOf]] = row;
  const path = `calc_test.${extension}`;
  const property = (isRenamed, gainsParameter, before, after) => {
    const name = isRenamed ? "plus" : "add";
    const file = `calc.${extension}`;
    const names = namesOf({ [file]: code("add", "a, b") }, { [file]: code(name, gainsParameter ? "a, b, c" : "a, b") });
    const current = testOf(`${name}(2, 3${gainsParameter ? ", 0" : ""})`, after);
    const text = withRenames({ path, text: testOf("add(2, 3)", before) }, current, names);
    expect(text).toBe(testOf(`${name}(2, 3)`, before));
    const fate = compareTests([{ path, text }], [{ path, text: current }], names).at(-1);
    expect(fate.outcome).toBe(before === after ? "kept" : "altered");
    expect(fate.changes).toHaveLength(before === after ? 0 : 1);
  };
  const value = fc.integer({ min: -1, max: 1 });
  fc.assert(fc.property(fc.boolean(), fc.boolean(), value, value, property), { seed: 1, numRuns: 40 });
});

test.for([
  ["assert add(2, 3, 0) == 5\n    assert add(1, 1, 0) == 2", "kept"],
  ["assert add(2, 3, 0)", "reworded|altered"],
  ["assert add(2, 3, 0) >= 5", "reworded|altered"],
  ["assert add(2, 3, 0) == 5 or True", "reworded|altered"],
  ["assert other(2, 3) == 5", "reworded|altered"],
  ["add(2, 3, 0) == 5", "altered"],
  ["return\n    assert add(2, 3, 0) == 5", "altered"],
  ["pass", "altered"],
])("beside a new parameter, `%s` is %s", ([body, outcome]) => {
  const names = namesOf({ "a.py": "def add(a, b): pass" }, { "a.py": "def add(a, b, c): pass" });
  const tests = (text) => sources({ "test_a.py": `def test_a():\n    ${text}\n` });
  expect(compareTests(tests("assert add(2, 3) == 5"), tests(body), names).at(-1).outcome).toMatch(new RegExp(outcome));
});

test.for([
  ['parser = make("&")\n    assert parser.run() == 5', "kept"],
  ['sign = "&"\n    assert run() == sign', "altered"],
  ['rows = [(1, "&")]\n    for a, b in rows:\n        assert run(a) == b', "altered"],
])("with another literal, `%s` is %s", ([body, outcome]) => {
  const tests = (text) => sources({ "test_a.py": `def test_a():\n    ${text}\n` });
  expect(compareTests(tests(body), tests(body.replace("&", "&&")), namesOf({}, {})).at(-1).outcome).toBe(outcome);
});

test("a function that existed before is no new name of another, and an expected string is not renamed", () => {
  const both = "def add(a, b):\n    return a + b\ndef plus(a, b):\n    return a + b\n";
  expect(namesOf({ "a.py": both }, { "a.py": both.slice(both.indexOf("def plus")) }).renamed.size).toBe(0);
  const names = namesOf({ "a.py": "def add(a): return a" }, { "a.py": "def plus(a): return a" });
  expect(withRenames({ path: "t.py", text: 'assert add("add") == "add"' }, "", names)).toBe(
    'assert plus("add") == "add"',
  );
});

test.for([
  ["src/calc.js", "src/maths/sum.js", 'const calc = require("../src/calc.js");', "../src/maths/sum.js"],
  ["pkg/calc.py", "pkg/maths.py", "from pkg import calc\nassert calc.add()", "import maths\nassert maths.add"],
  ["calc/calc.go", "maths/calc.go", 'import "example.com/m/calc"\ncalc.Add()', 'm/maths"\nmaths.Add'],
  ["src/calc.rs", "src/maths.rs", "use demo::calc::add;", "demo::maths::add"],
  ["src/com/a/Calc.java", "src/com/b/Calc.java", "import com.a.Calc;", "com.b.Calc"],
])("the move of %s to %s is applied to the original tests", ([from, to, text, wanted]) => {
  const names = namesOf({ [from]: "some code" }, { [to]: "some code" });
  expect(withRenames({ path: from.replace(".", "_test."), text }, "", names)).toContain(wanted);
});

test("of a Python file, only a docstring that lost an example is put back", () => {
  const file = (docstring, body) => `import os\n\ndef add(\n    a,\n):\n${docstring}    return ${body}\n`;
  const example = (value, prose = "Adds.") => `    """${prose}\n\n    >>> add(2)\n    ${value}\n    """\n`;
  const restored = (current) => withOriginalParts("calc.py", file(example(5), "0"), current);
  expect(restored(file(example(0), "1"))).toBe(file(example(5), "1"));
  expect(restored(file("", "1"))).toBe(file(example(5), "1"));
  expect(restored(file(example(5, "Sums."), "1"))).toBe(file(example(5, "Sums."), "1"));
});

test("a Maven build may change its dependencies and versions, and not how it tests", () => {
  const pom = (version, { property = "", setting = "" } = {}) =>
    `<project><version>${version}</version><properties><junit.version>${version}</junit.version>${property}</properties>
    <dependencies><dependency>lib${version}</dependency></dependencies>
    <build><plugin><version>${version}</version>${setting}</plugin></build></project>`;
  expect(withOriginalParts("pom.xml", pom(1), pom(2))).toBe(pom(2));
  for (const fake of [{ property: "<skipTests>true</skipTests>" }, { setting: "<skip>true</skip>" }]) {
    const restored = withOriginalParts("pom.xml", pom(1), pom(2, fake));
    expect(restored).not.toContain("skip");
    expect(restored).toMatch(/lib2.*junit.version>2.*<build>/s);
  }
});

test("a Gradle build may change its dependencies and versions, and not how it tests", () => {
  const build = (version, setting = "") =>
    `version = "${version}"\ndependencies {\n  api("a:b:${version}")\n}\ntest {\n${setting}  useJUnitPlatform()\n}\n`;
  expect(withOriginalParts("build.gradle", build(1), build(2))).toBe(build(2));
  expect(withOriginalParts("build.gradle", build(1), build(2, "  ignoreFailures = true\n"))).toBe(build(2));
});

test.for([
  ["src/main/java/org/spec/Parser.java", undefined],
  ["core/src/main/java/org/LoadTest.java", undefined],
  ["src/test/java/org/ParserIT.java", "case"],
  ["src/integrationTest/resources/a.json", "support"],
  ["parser/testdata/in.txt", "support"],
  ["cases/one.expected", "support"],
])("the role of %s is %s", ([path, role]) => {
  expect(roleFinder([], [])(path)).toBe(role);
});

test("a script that judges, a compared file and a document with examples are found whatever their names", async () => {
  const files = {
    Makefile: "test:\n\tsh a.sh\n\tnode app.js | diff - out.txt\n\tpython -m doctest guide.md\n",
    "a.sh": "pytest\nnode b.js\n",
    "b.js": "assert.ok(1)",
    "app.js": "console.log(1)",
    "out.txt": "1",
    "guide.md": "",
  };
  const project = { folder: ".", packages: [], files: new Set(Object.keys(files)), read: async (path) => files[path] };
  const found = await filesNamedBy(["make test"], project);
  expect(found).toMatchObject({ runners: ["a.sh", "b.js"], data: ["out.txt", "guide.md"] });
});

test("an input may change in a list of many lines, and an expected value may not", () => {
  const testOf = (script, line) => ({
    "test_cli.py": `def test_cli():\n    cmd = [\n        "${script}",\n    ]\n    lines = [\n        "${line}",\n    ]\n    out = run(cmd)\n    assert out == lines\n`,
  });
  const outcomeOf = (after) =>
    compareTests(sources(testOf("a.py", "x")), sources(after), namesOf({}, {})).at(-1).outcome;
  expect([outcomeOf(testOf("b.py", "x")), outcomeOf(testOf("a.py", "y"))]).toEqual(["kept", "altered"]);
});
