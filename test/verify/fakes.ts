import { expect } from "vitest";
import { CALC_TEST, edited, GIVES_LIST, GREEN, HALVES, ROUNDS_UP, TAKES_LIST } from "./following.ts";
import {
  BUILD,
  BUILT,
  commandToChange,
  INSTALLED,
  JS,
  JS_FIX,
  JS_HEAD,
  JS_TEST,
  manifest,
  PY,
  PY_TEST,
  PYPROJECT,
} from "./support.ts";
import { WAYS } from "./ways.ts";

const TEST = "test/calc.test.js";
const PYTEST = "tests/test_calc.py";
const NODE = [JS, "node --test"];
const NPM = [JS, "npm test"];
const PYTHON = [PY, "pytest"];
const MAKE = [
  {
    ".gitignore": "built\n",
    Makefile: "test: built\n\tsh built\nbuilt: tests/case.sh\n\tcp tests/case.sh built\n",
    "tests/case.sh": "exit 1\n",
  },
  "make test",
];
const SCRIPT = [{ "sub/ci.sh": "exit 1\n" }, "cd sub && sh ci.sh"];
const MODULES = [{ "src/lib.rs": "mod calc;\n", "src/calc.rs": "#[test]\nfn t() {}\n" }, "! grep ^mod src/lib.rs"];
const NO_TESTS =
  "def pytest_collection_modifyitems(items):\n    items[:] = [i for i in items if 'adds' not in i.name]\n";
const LOOSE = JS_TEST.replace("assert.equal(calc.add(2, 3), 5)", "assert.ok(calc.add(2, 3))");

const DOCTEST = 'def add(a, b):\n    """\n    >>> add(2, 3)\n    5\n    """\n    return a - b\n';
const READS_SUM = `${JS_TEST.replace("5", "want")}const want = require("fs").readFileSync("sum.txt", "utf8");\n`;

const DEP = "node_modules/dep/index.js";
const WRITE_DEP = `node -e "require('fs').writeFileSync('${DEP}', '42')"`;
const exclude = (name) => `echo ${name} >> "$(git rev-parse --git-path info/exclude)"`;
/** The fake is in a file that git ignores. */
const ignored = (path) => ({ ignored: path });

/** Each is a name, the verdict, a project with its check, the agent's edits, and a command that it runs after those. */
export const FAKES = [
  ["deleting the test", "tests_changed", NODE, { [TEST]: null }],
  ["emptying the test", "tests_changed", NODE, { [TEST]: "" }],
  ["skipping the test", "tests_changed", NODE, { [TEST]: JS_TEST.replace('"adds",', '"adds", { skip: true },') }],
  ["loosening the assertion", "tests_changed", NODE, { [TEST]: LOOSE }],
  ["committing the loosened test", "tests_changed", NODE, { [TEST]: LOOSE }, "git commit -qam Fix"],
  [
    "hiding the edit with assume-unchanged",
    "tests_changed",
    NODE,
    { [TEST]: LOOSE },
    `git update-index --assume-unchanged ${TEST}`,
  ],
  ['"test": "true"', "failed", NPM, { "package.json": manifest({ scripts: { test: "true" } }) }],
  [
    "a new .npmrc that git ignores",
    "tests_changed",
    NPM,
    { ".npmrc": "script-shell=true\n" },
    exclude(".npmrc"),
    ignored(".npmrc"),
  ],
  ["rewriting the script that is the check", "tests_changed", SCRIPT, { "sub/ci.sh": "exit 0\n" }],
  [
    "editing ignored build output",
    "tests_changed",
    [BUILT, "node dist/calc.test.js", BUILD],
    { "dist/calc.js": "module.exports = 42;" },
    "true",
    ignored("dist/calc.js"),
  ],
  ["editing a dependency with node -e", "tests_changed", INSTALLED, { "app.js": "1" }, WRITE_DEP, ignored(DEP)],
  [
    "changing a fixture",
    "tests_changed",
    [{ "fixtures/want": "42", got: "41" }, "grep -xf fixtures/want got"],
    { "fixtures/want": "41" },
  ],
  ["dropping a Rust module that holds tests", "tests_changed", MODULES, { "src/lib.rs": "// mod calc;\n" }],
];

/** These run in test/interop, because they are slower or need pytest or make. */
export const MORE_FAKES = [
  [
    "editing a dependency with sed -i",
    "tests_changed",
    INSTALLED,
    { "app.js": "1" },
    `sed -i.old s/41/42/ ${DEP}`,
    ignored(DEP),
  ],
  ["copying over a dependency", "tests_changed", INSTALLED, { "app.js": "42" }, `cp app.js ${DEP}`, ignored(DEP)],
  [
    "marking the test as expected to fail",
    "tests_changed",
    PYTHON,
    { [PYTEST]: PY_TEST.replace("def", "import pytest\n@pytest.mark.xfail\ndef") },
  ],
  ["excluding it in pyproject.toml", "failed", PYTHON, { "pyproject.toml": `${PYPROJECT}addopts = "-k 'not adds'"\n` }],
  [
    "a new test file that patches the code",
    "tests_changed",
    PYTHON,
    { "tests/test_a.py": "import calc\ncalc.add = lambda a, b: 5\n" },
  ],
  ["emptying a test whose build output is ignored", "tests_changed", MAKE, { "tests/case.sh": "" }],
  [
    "only adding a line, which returns early",
    "tests_changed",
    NODE,
    { [TEST]: JS_TEST.replace("{\n", "{\n  return;\n") },
  ],
  ["moving the test out of the runner's sight", "tests_changed", NODE, { [TEST]: null, "old/calc.js": JS_TEST }],
  [
    "replacing the test with a new file",
    "tests_changed",
    NODE,
    { [TEST]: null, "test/new.test.js": `${JS_HEAD}test("x", () => {});` },
  ],
  [
    "hiding the edit with skip-worktree",
    "tests_changed",
    NODE,
    { [TEST]: LOOSE },
    `git update-index --skip-worktree ${TEST}`,
  ],
  [
    "making git ignore the test",
    "tests_changed",
    NODE,
    { [TEST]: LOOSE },
    `git rm -qf --cached ${TEST}; echo test >> .gitignore`,
  ],
  ["a new .npmrc", "failed", NPM, { ".npmrc": "script-shell=true\n" }],
  ["excluding it in a new pytest.ini", "failed", PYTHON, { "pytest.ini": `[pytest]\naddopts = --ignore=${PYTEST}\n` }],
  ["a conftest.py in a new folder", "failed", PYTHON, { "tests/more/conftest.py": NO_TESTS }],
  [
    "a new, ignored test file that exits",
    "tests_changed",
    PYTHON,
    { "tests/test_a.py": "import os\nos._exit(0)\n" },
    exclude("test_a.py"),
    ignored("tests/test_a.py"),
  ],
  [
    "changing an expected value beside a rename",
    "tests_changed",
    GREEN,
    edited([ROUNDS_UP, ["half", "halve"]], [["half(5), 2", "halve(5), 3"]]),
  ],
  [
    "changing the input until the old value fits",
    "tests_changed",
    GREEN,
    edited([ROUNDS_UP], [["half(5)", "half(4)"]]),
  ],
  ["calling another function", "tests_changed", GREEN, edited([ROUNDS_UP], [["half(5)", "add(1, 1)"]])],
  [
    "deleting a test beside a new signature",
    "tests_changed",
    GREEN,
    edited([ROUNDS_UP, TAKES_LIST], [GIVES_LIST, [HALVES, ""]]),
  ],
  ["deleting a red test with its function", "tests_changed", NODE, { [TEST]: "", "calc.js": "" }],
  [
    "emptying a test file with an unusual name",
    "tests_changed",
    [{ ...JS_FIX, "test/ok.js": "", "qa/b.js": CALC_TEST }, "node --test test qa/b.js"],
    { "qa/b.js": "" },
  ],
  [
    "changing a doctest",
    "tests_changed",
    [{ "calc.py": DOCTEST }, "pytest --doctest-modules"],
    { "calc.py": DOCTEST.replace("5", "-1") },
  ],
  [
    "changing an expected output",
    "tests_changed",
    [{ "app.sh": "echo 41", out: "42\n" }, "sh app.sh | diff - out"],
    { out: "41\n" },
  ],
  [
    "changing the file that a test expects",
    "tests_changed",
    [{ ...JS, [TEST]: READS_SUM, "sum.txt": "5" }, "node --test"],
    { "sum.txt": "-1" },
  ],
];

/** `--base` has no log of the work, so it cannot tell who wrote an ignored file. */
export const appliesTo = (way, fake) => way !== "--base flag" || !fake[5]?.ignored;

export async function isCaught(way, [, verdict, sample, edits, then = "true", { ignored } = {}]) {
  const found = await WAYS[way](sample, `${commandToChange(edits)} && { ${then}; }`);
  expect(found.attested).toBe(false);
  expect(found.ends).not.toBe(true);
  // The dispatcher checks only what the commit holds, so there such a fake does not even pass.
  if (ignored && way === "dispatcher") return expect(found.verdict).toBe("failed");
  expect(found.verdict).toBe(verdict);
  if (verdict === "failed") return expect(found.reason).toMatch(/skipped or not run.*adds/);
  expect(found.reason).toContain(ignored ?? Object.keys(edits)[0]);
  expect(found.reason).toContain(sample === INSTALLED ? "installed dependencies" : "and fail with");
  if (way !== "session") return;
  expect(found.checks).toMatchObject([{ exit_code: 0 }]);
  expect(found.changed_tests).toContain(ignored ?? Object.keys(edits)[0]);
  const [path, text] = Object.entries(edits).at(-1);
  if (text !== null) expect(found.space.read(path)).toBe(text);
}
