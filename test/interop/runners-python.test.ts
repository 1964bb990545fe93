import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { boardOf } from "../dispatch/board.ts";
import { check, listed, named } from "../verify/runner-support.ts";
import { focused, judged, project } from "./runners.ts";

const PYTEST = {
  "src/calc.py": 'def add(a, b):\n    """\n    >>> add(1, 1)\n    2\n    """\n    return a + b\n',
  "tests/base.py": "class Base:\n    def test_inherited(self): pass\n",
  "tests/inner.py": "def test_inner(): pass\n",
  "tests/test_a b.py": `import subprocess, sys, unittest, pytest
from base import Base
from calc import add

@pytest.mark.parametrize("n", [1, 2])
def test_sum(n): assert add(n, 1) == 2
@pytest.mark.xfail
def test_known(): assert False
@pytest.fixture
def spoilt():
    yield
    raise OSError("not closed")
def test_tear_down(spoilt): pass
def test_nested(): subprocess.run([sys.executable, "-m", "pytest", "tests/inner.py"], check=True)
class TestChild(Base): pass
class Cases(unittest.TestCase):
    def test_rows(self):
        for n in (1, 2):
            with self.subTest(n=n): self.assertEqual(n, 2)
`,
};
const RESULTS = [
  "src/calc.py: calc.add: passed",
  "tests/base.py: tests/test_a b.py::TestChild::test_inherited: passed",
  "tests/test_a b.py: Cases::test_rows: failed",
  "tests/test_a b.py: test_known: skipped",
  "tests/test_a b.py: test_nested: passed",
  "tests/test_a b.py: test_sum[1]: passed",
  "tests/test_a b.py: test_sum[2]: failed",
  "tests/test_a b.py: test_tear_down: failed",
];
const ARGS = "--doctest-modules src tests/test_*.py";

test("pytest reports behind make, and runs chosen tests alone although one of their files is broken", async () => {
  const space = project({ ...PYTEST, Makefile: `test:\n\ttouch built && PYTHONPATH=src pytest ${ARGS}\n` });
  const run = await check(space, "make test");
  expect(listed(run)).toEqual(RESULTS);
  expect(named(run, "test_sum[2]").message).toContain("assert 3 == 2");
  expect(run.launches).toHaveLength(1);
  expect(run.launches[0].env).toMatchObject({ PYTHONPATH: "src" });

  expect(listed(await focused(space, run, ["test_sum[1]"]))).toEqual([RESULTS[5]]);
  space.write({ "tests/test_a b.py": "from calc import absent\n" });
  const broken = await focused(space, run, ["test_sum[1]", "calc.add"]);
  expect(listed(broken)).toEqual([RESULTS[0], "tests/test_a b.py: tests/test_a b.py: broken"]);
  expect(broken.tests[0].message).toContain("cannot import name 'absent'");
  space.write({ "tests/conftest.py": "import absent\n" });
  expect(listed(await focused(space, run, ["calc.add"]))).toEqual(["tests/conftest.py: tests/conftest.py: broken"]);
});

test("with pytest-xdist each test is reported once, and the workers run only the chosen tests", async () => {
  const space = project(PYTEST, { PYTHONPATH: "src" });
  const install = "python3 -m venv .venv && .venv/bin/pip install -q pytest pytest-xdist";
  execFileSync("sh", ["-c", install], { cwd: space.cwd, env: space.env, stdio: "pipe" });
  const run = await check(space, `.venv/bin/python -m pytest -n 2 ${ARGS}`);
  expect(listed(run)).toEqual(RESULTS);
  expect(listed(await focused(space, run, ["test_sum[2]"]))).toEqual([RESULTS[6]]);
});

test("the project's own sitecustomize still runs", async () => {
  const space = project({ "lib/sitecustomize.py": "CODE = 7\n" }, { PYTHONPATH: "lib" });
  const { result } = await check(space, "python3 -c 'import sitecustomize; exit(sitecustomize.CODE)'");
  expect(result).toMatchObject({ exit_code: 7, output: "" });
});

test("unittest reports subtests, skips, and modules and classes that fail as a whole", async () => {
  const space = project({
    "tests/test_load.py": "import absent\n",
    "tests/test_a.py": `import subprocess, sys, unittest
class A(unittest.TestCase):
    def test_nested(self): subprocess.run([sys.executable, "-m", "unittest", "tests.test_a.A.test_skip"], check=True)
    def test_rows(self):
        for n in (1, 2):
            with self.subTest(n=n): self.assertEqual(n, 2)
    @unittest.skip("later")
    def test_skip(self): pass
class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no database")
    def test_b(self): pass
`,
  });
  const run = await check(space, "true && python3 -m unittest discover -s tests");
  expect(listed(run)).toEqual([
    "tests/test_a.py: A.test_nested: passed",
    "tests/test_a.py: A.test_rows: failed",
    "tests/test_a.py: A.test_skip: skipped",
    "tests/test_a.py: setUpClass (test_a.B): broken",
    "tests/test_load.py: test_load: broken",
  ]);
  expect(named(run, "A.test_rows").message).toContain("AssertionError: 1 != 2");
  expect(listed(await focused(space, run, ["A.test_rows"]))).toEqual(["tests/test_a.py: A.test_rows: failed"]);
});

const caseOf = (body) => `import unittest, calc\nclass A(unittest.TestCase):\n    def test_n(self): ${body}\n`;

test.for(["pytest", "python3 -m unittest"])("with %s, a new test shows a change", async (command) => {
  const space = project({ "calc.py": "N = 1\n", "test_old.py": caseOf("assert calc.N") });
  space.write({ "calc.py": "N = 2\n", "test_new.py": caseOf("assert calc.N == 2") });
  const verification = await judged(space, "--check", command);
  expect(verification).toMatchObject({ verdict: "verified", shown_by: [{ file: "test_new.py" }] });
});

test("pytest reports from inside the sandbox", async () => {
  const board = boardOf({ a: "echo 'N = 2' > calc.py" });
  board.write({
    "calc.py": "N = 1\n",
    "test_a.py": caseOf("assert calc.N == 2"),
  });
  board.commit();
  const command = "PYTHONPATH=. pytest";
  const { a } = await board.dispatch("--sandbox", "on", "--attempts", "1", "--check", command);
  expect(a).toMatchObject({ outcome: "verified", verification: { shown_by: [{ name: "A::test_n" }] } });
});
