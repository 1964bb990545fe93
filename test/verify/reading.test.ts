import fc from "fast-check";
import { expect, test } from "vitest";
import { onlyLacksTests, usefulPart } from "../../src/verification/checks/output.ts";
import { detectCheck } from "../../src/verification/index.ts";
import { withOriginalParts } from "../../src/verification/test-changes/mixed/mixed-files.ts";
import { filesNamedBy } from "../../src/verification/test-changes/runner-files.ts";
import { workspace } from "../support/workspace.ts";

async function runnersOf(command, files, folder = ".", packages = []) {
  const project = { folder, packages, files: new Set(Object.keys(files)), read: async (path) => files[path] };
  return (await filesNamedBy([command], project)).runners;
}

const scripted = { "package.json": { scripts: { test: "jest" } } };
const flutter = { "pubspec.yaml": "dependencies:\r\n  flutter:\r\n    sdk: flutter\r\n", "test/a_test.dart": "" };
const testCase = "import unittest\r\nclass TestA(unittest.TestCase):\r\n    def test_a(self): pass\r\n";

test.each([
  ["npm test", { "package.json": '\uFEFF{"scripts":\r\n{"test": "jest"}}' }],
  ["pnpm test", { ...scripted, "pnpm-lock.yaml": "" }],
  ["yarn test", { "package.json": { scripts: { test: "jest" }, packageManager: "yarn@4.0.0" } }],
  [undefined, { "package.json": { scripts: { test: 'echo "Error: no test specified" && exit 1' } } }],
  [undefined, { "package.json": "{", Makefile: "test := 1\n" }],
  ["cargo test", { "Cargo.toml": "" }],
  ["go test ./...", { "go.mod": "" }],
  ["pytest", { "tests/unit/test_a.py": "" }],
  [".venv/bin/python -m pytest", { "pytest.ini": "", ".venv/bin/pytest": "" }],
  ["python3 -m unittest", { "test_a.py": testCase, "tests/__init__.py": "", "tests/test_b.py": testCase }],
  [".venv/bin/python -m unittest discover -s tests", { "tests/test_a.py": testCase, ".venv/bin/python": "" }],
  ["pytest", { "tests/test_a.py": testCase, "tests/unit/test_b.py": testCase }],
  ["pytest", { "test_a.py": `${testCase}def test_b(): pass` }],
  ["pytest", { "test_a.py": testCase, "requirements-dev.txt": "pytest" }],
  ["pytest", { "test_a.py": testCase, "src/calc/tests/test_b.py": testCase }],
  ["mvn test", { "pom.xml": "" }],
  ["./mvnw test", { "pom.xml": "", mvnw: "#!/bin/sh" }],
  ["gradle test", { "settings.gradle.kts": "" }],
  ["sh ./gradlew test", { "build.gradle": "", gradlew: "" }],
  ["dart test", { "pubspec.yaml": "name: a", "test/a_test.dart": "" }],
  ["fvm flutter test", { ...flutter, ".fvmrc": "{}" }],
  ["make check", { Makefile: "all check: a\n" }],
])("the detected check is %s in project %#", (command, files) => {
  expect(detectCheck(workspace(files, { git: false }).cwd, {})).toBe(command);
});

test("where pytest is installed, it is chosen for unittest's tests too", () => {
  const { cwd } = workspace({ "test_a.py": testCase, "bin/pytest": "#!/bin/sh" }, { git: false });
  expect(detectCheck(cwd, { PATH: `${cwd}/bin` })).toBe("pytest");
});

test("of package.json, only what defines a check is put back, in the file's own indentation", () => {
  const text = (scripts, dependencies) => `${JSON.stringify({ scripts, dependencies }, null, "\t")}\n`;
  const restored = withOriginalParts("package.json", text({ test: "jest" }, {}), text({ test: "true" }, { a: "1" }));
  expect(restored).toBe(text({ test: "jest" }, { a: "1" }));
});

test("of a Rust file, only the test module is put back", () => {
  const file = (body, tests) => `fn f() -> &'static str { ${body} }\n${tests}`;
  const tests = (assertion) => `#[cfg(test)]\nmod tests { #[test] fn t() { let _ = '}'; /* } */ ${assertion} } }\n`;
  const original = file('"#[test] {"', tests('assert_eq!(f(), "}");'));
  const restored = file('"}"', tests('assert_eq!(f(), "}");'));
  expect(withOriginalParts("a.rs", original, file('"}"', tests("")))).toBe(restored);
  expect(withOriginalParts("a.rs", original, file('"}"', "")).replace("\n\n", "\n")).toBe(restored);
});

test("a check's scripts and configuration are followed through package.json, but not the program under test", async () => {
  const scripts = { pretest: "./gen.sh", test: "c8 mocha --require=boot.js && npm run e2e", e2e: "node app.js" };
  const files = { "web/package.json": JSON.stringify({ scripts }) };
  expect(await runnersOf("npm test", files, "web")).toEqual(["web/gen.sh", "web/boot.js"]);
});

test("they are followed through workspaces, Makefiles and shell scripts, also in a circle", async () => {
  const files = {
    Makefile: "all:\n\tsh lint.sh\nunit:\r\n\t@sh tools/ci.sh\r\ntest: unit\n\t./app.sh\n",
    "tools/ci.sh": "sh app.sh\nturbo run test\nmake test\n",
    "lib/package.json": JSON.stringify({ scripts: { test: "node tools/verify.js" } }),
  };
  expect(await runnersOf("make test", files, ".", ["lib"])).toEqual(["tools/ci.sh", "lib/tools/verify.js"]);
});

test("the set-up files that a runner's configuration names count as part of the check", async () => {
  const files = {
    "vitest.config.ts": 'export default { test: { setupFiles: [\n"./src/a.ts",\n], include: ["src/no.ts"] } }',
    "package.json": JSON.stringify({ jest: { globalSetup: "<rootDir>/b.js" }, exports: { require: "./no.js" } }),
    ".mocharc.yml": "require:\n  - c.js\n  - d.cjs\nspec: no.js\n",
  };
  expect(await runnersOf("true", files)).toEqual(["src/a.ts", "b.js", "c.js", "d.cjs"]);
});

test("an example that a Rust file's documentation lost is put back, and so is a workspace's lost member", () => {
  const file = (want) =>
    `/// Adds.\n/// \`\`\`\n/// assert_eq!(calc::add(2, 3), ${want});\n/// \`\`\`\npub fn add() {}\n`;
  expect(withOriginalParts("a.rs", file(5), file(-1))).toMatch(/-1.*3\), 5.*cfg\(doctest\)/s);
  const reworded = file(5).replace("Adds", "Sums");
  expect(withOriginalParts("a.rs", file(5), reworded)).toBe(reworded);

  const cargo = (...members) => `[workspace]\nmembers = ${JSON.stringify(members)}\n`;
  expect(withOriginalParts("Cargo.toml", cargo("a", "b"), cargo("a", "c"))).toContain('"a", "c", "b"');
  expect(withOriginalParts("Cargo.toml", cargo("a"), cargo("a", "c"))).toBe(cargo("a", "c"));
});

test("a failure in the middle of a long output is kept, with the closing summary", () => {
  const chatter = (word) => `${word} something\n`.repeat(5000);
  const part = usefulPart(`${chatter("before")}\x1b[31mAssertionError: 1 != 2\x1b[0m\r\n${chatter("after")}1 failed`);
  expect(part).toMatch(/^.{0,40}AssertionError: 1 != 2\n.*1 failed$/s);
  expect(part.length).toBeLessThan(3000);
});

test("passing tests and the runner's frames are dropped, and the project's own frames are kept", () => {
  const lines = ["  ✓ fine", "test a::b ... ok", "--- PASS: TestA (0.00s)", "tests/a.py::test_a PASSED [ 50%]"];
  const frames = ["  at run (/p/node_modules/mocha/run.js:1:2)", "  at process (node:internal/timers:3:4)"];
  const kept = ["Error: no", "  at add (/p/calc.js:1:2)"];
  expect(usefulPart([...lines, ...kept, ...frames].join("\n"))).toBe(kept.join("\n"));
});

test("of TAP, a group's title is kept only if something in it failed", () => {
  const failed = "# parses\nnot ok 3 equal";
  expect(usefulPart(`TAP version 13\n# adds\nok 1\nok 2\n${failed}\n# last\nok 4\n\n1..4\n`)).toBe(failed);
});

test("the useful part of any output is short", () => {
  const line = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("error ".repeat(900), "ok 1", "  ---"));
  const isShort = (lines, times) => usefulPart(lines.join("\n").repeat(times)).length < 6100;
  fc.assert(fc.property(fc.array(line), fc.nat(50), isShort), { numRuns: 40 });
});

test("a want of tests excuses nothing if a test failed too", () => {
  const coverage = "FAIL Required test coverage of 100% not reached. Total coverage: 80.00%";
  const ends = ["3 passed", "1 failed, 2 passed", "1 error", "1 test failed", "FAIL src/a.test.js", "TypeError: x"];
  expect(ends.filter((end) => onlyLacksTests(`${coverage}\n${end}`))).toEqual(["3 passed"]);
});
