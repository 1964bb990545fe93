import { expect } from "vitest";
import { ADDS, CALC, CALC_TEST, edited, GIVES_LIST, GREEN, HALVES, TAKES_LIST } from "./following.ts";
import * as sample from "./support.ts";
import { commandToChange, JS, JS_FIX, JS_HEAD, JS_TEST, manifest, PY, PY_FIX, PY_TEST } from "./support.ts";
import { WAYS } from "./ways.ts";

const TEST = "test/calc.test.js";
export const MORE = 'test("adds zero", () => assert.equal(calc.add(0, 1), 1));\n';
const NODE = [JS, "node --test"];
const PYTHON = [PY, "pytest"];
const FIXTURE = "import pytest\n\n@pytest.fixture\ndef two():\n    return 2\n";
const USES_FIXTURE = "import calc\n\ndef test_two(two):\n    assert calc.add(two, two) == 4\n";
/** Stands for a coverage tool: each function in lib/ must be named in a test. */
export const COVERAGE = `for name in $(ls lib); do grep -rq $name tests ||
  { echo "ERROR: Coverage for lines (50%) does not meet global threshold (100%)"; exit 1; }; done`;

/** Stands for a linter, each version of which has its own word for the same rule. */
const linted = (version) => ({
  "package.json": manifest({ devDependencies: { eslint: `${version}.0.0` } }),
  "registry/eslint": `grep -q rule${version} .eslintrc`,
  ".eslintrc": `rule${version}`,
});
const INSTALL_LINTER =
  "mkdir -p node_modules && cp registry/eslint node_modules/ && touch node_modules/.package-lock.json";

/** Each is a name, the verdict, a project with its check, the agent's edits, and a command that it runs after those. */
export const HONEST = [
  ["fixing the code", "verified", NODE, JS_FIX],
  ["adding a test file", "verified", NODE, { ...JS_FIX, "test/more.test.js": JS_HEAD + MORE }],
  [
    "adding an assertion",
    "verified",
    NODE,
    { ...JS_FIX, [TEST]: JS_TEST.replace("5);", "5);\n  assert.equal(calc.add(1, 1), 2);") },
  ],
  ["renaming a test file", "verified", NODE, { ...JS_FIX, [TEST]: null, "test/add.test.js": JS_TEST }],
  [
    "installing a new version of a dependency",
    "passed",
    sample.INSTALLED,
    { "registry/dep/index.js": "42", "package.json": "{}" },
    sample.INSTALLED[2],
  ],
  [
    "adding code and its tests under a coverage threshold",
    "passed",
    [{ "lib/add": "", "tests/all.txt": "add\n", "check.sh": COVERAGE }, "sh check.sh"],
    { "lib/multiply": "", "tests/all.txt": "add\nmultiply\n" },
  ],
  [
    "adding an assertion to a test that the check builds",
    "verified",
    [sample.BUILT, `${sample.BUILD} && node dist/calc.test.js`],
    { "src/calc.ts": "module.exports = 42;", "src/calc.test.ts": sample.BUILT_TEST.repeat(2) },
  ],
  [
    "leaving a script of its own in an ignored folder",
    "verified",
    [{ ...sample.PLAIN, ".gitignore": "tmp\n" }, sample.CHECK],
    { ...sample.FIX, "tmp/try.js": "", "tmp/venv/install.log": "done" },
  ],
  [
    "adding a package whose script needs its tests",
    "passed",
    [{ "lib/a/package.json": "{}", "lib/a/a_test.sh": "" }, "for p in lib/*; do cat $p/*_test.sh || exit 1; done"],
    { "lib/b/package.json": "{}", "lib/b/b_test.sh": "" },
  ],
  [
    "mending the program that the check runs",
    "verified",
    [{ "script.js": "throw 1" }, "node script.js"],
    { "script.js": "" },
  ],
  [
    "adding a test where the checks cannot run in a copy",
    "passed",
    [{ "tests/a_test.sh": "", ".gitignore": "tmp\n" }, "pwd | grep -v scratch"],
    { "tests/b_test.sh": "", "tmp/try.js": "" },
  ],
];

/** These run in test/interop, because they are slower or need pytest. */
export const MORE_HONEST = [
  [
    "adding a dependency and a script, and using the dependency",
    "verified",
    [JS, "npm test"],
    {
      "package.json": manifest({ scripts: { test: "node --test", docs: "true" }, dependencies: { plus: "file:plus" } }),
      "plus/package.json": '{ "name": "plus", "version": "1.0.0" }',
      "plus/index.js": "module.exports = (a, b) => a + b;",
      "calc.js": 'exports.add = require("plus");\n',
    },
    "npm install --offline --no-audit --no-fund",
  ],
  [
    "running a tool that keeps its cache among the packages",
    "passed",
    [sample.INSTALLED[0], "true", sample.INSTALLED[2]],
    { "app.js": "1" },
    "mkdir node_modules/.cache && cp app.js node_modules/.cache/",
  ],
  [
    "adding a Python dependency",
    "verified",
    PYTHON,
    { ...PY_FIX, "pyproject.toml": sample.PYPROJECT.replace('"calc"', '"calc"\ndependencies = ["six"]') },
  ],
  [
    "adding a fixture to conftest.py for a new test",
    "verified",
    PYTHON,
    { ...PY_FIX, "tests/conftest.py": FIXTURE, "tests/test_new.py": USES_FIXTURE },
  ],
  [
    "writing a project's first tests, with their configuration",
    "passed",
    [PY_FIX, "pytest"],
    { "pyproject.toml": sample.PYPROJECT, "tests/conftest.py": FIXTURE, "tests/test_new.py": USES_FIXTURE },
  ],
  [
    "writing the test that the check selects",
    "passed",
    [{ ...PY, ...PY_FIX }, "pytest -k zero"],
    { "tests/test_calc.py": `${PY_TEST}\ndef test_zero():\n    assert calc.add(0, 0) == 0\n` },
  ],
  [
    "writing the test file that the check names",
    "passed",
    [{ "tests/old.sh": "" }, "cat tests/new_test.sh"],
    { "tests/new_test.sh": "true\n" },
  ],
  [
    "adding the data file that a test lacked",
    "passed",
    [{ "tests/run.sh": "cat tests/data.json" }, "sh tests/run.sh"],
    { "tests/data.json": "{}" },
  ],
  [
    "adding a package with its own configuration",
    "passed",
    [
      { "packages/a/tsconfig.json": "{}", "check.sh": "for p in packages/*; do cat $p/tsconfig.json || exit 1; done" },
      "sh check.sh",
    ],
    { "packages/b/tsconfig.json": "{}", "packages/b/index.ts": "" },
  ],
  ["renaming a function", "passed", GREEN, edited([["add", "plus"]], [["calc.add", "calc.plus"]])],
  [
    "moving a module",
    "passed",
    GREEN,
    { "calc.js": null, "lib/maths.js": CALC, [TEST]: CALC_TEST.replace("calc.js", "lib/maths.js") },
  ],
  ["splitting a test file", "passed", GREEN, { [TEST]: JS_HEAD + ADDS, "test/half.test.js": JS_HEAD + HALVES }],
  ["changing a signature and the tests' calls", "verified", GREEN, edited([TAKES_LIST], [GIVES_LIST])],
  ["deleting a function with its test", "passed", GREEN, edited([[/exports.half.*\n/, ""]], [[HALVES, ""]])],
  [
    "upgrading a linter and its configuration",
    "passed",
    [{ ...linted(1), ".gitignore": "node_modules" }, "cat node_modules/eslint | sh", INSTALL_LINTER],
    linted(2),
    INSTALL_LINTER,
  ],
];

export async function isAccepted(way, [, verdict, project, edits, then = "true"]) {
  const found = await WAYS[way](project, `${commandToChange(edits)} && ${then}`);
  expect(found.reason).toBeUndefined();
  expect(found).toMatchObject({ verdict, attested: true });
  expect(found.changed_tests).toBeUndefined();
  expect(found.ends).not.toBe(false);
}
