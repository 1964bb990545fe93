import { readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { check, listed, named } from "../verify/runner-support.ts";
import { focused, judged, project } from "./runners.ts";

/** It outlives the tests, since the standard library takes long to build. */
const ENV = { GOCACHE: join(tmpdir(), `gaffer-test-go-cache-${process.getuid()}`), CGO_ENABLED: "0" };
const testsOf = (name, body) => `package ${name}\n\nimport "testing"\n\n${body}\n`;

test("go test reports several packages, cached or not, and prints what it would have", async () => {
  const files = {
    "go.mod": "module example.test/m\n\ngo 1.19\n",
    "a/a_test.go": testsOf(
      "a",
      `func TestRows(t *testing.T) {
	t.Run("one row", func(t *testing.T) { t.Log("quiet") })
	t.Run("two", func(t *testing.T) { t.Errorf("got 3, want 2") })
}
func TestLater(t *testing.T) { t.Skip() }`,
    ),
    "b/b_test.go": 'package b\nimport "fmt"\nfunc Example() {\n\tfmt.Println(1)\n\t// Output: 1\n}\n',
    "c/c_test.go": testsOf("c", "func TestNew(t *testing.T) { absent() }"),
    "d/d_test.go": testsOf("d", 'func TestPanic(t *testing.T) { panic("oh") }\nfunc TestAfter(t *testing.T) {}'),
    Makefile: "test:\n\tgo test -timeout 60s ./...\n",
  };
  const space = project(files, ENV);
  const run = await check(space, "make test");
  expect(listed(run)).toEqual([
    "a/a_test.go: TestLater: skipped",
    "a/a_test.go: TestRows/one_row: passed",
    "a/a_test.go: TestRows/two: failed",
    "a/a_test.go: TestRows: failed",
    "b/b_test.go: Example: passed",
    "c/c_test.go: example.test/m/c: broken",
    "d/d_test.go: TestPanic: failed",
  ]);
  expect(named(run, "TestRows/two").message).toBe("a_test.go:7: got 3, want 2");
  expect(named(run, "example.test/m/c").message).toContain("undefined: absent");

  const again = await check(space, "go test -timeout 60s ./a ./b");
  expect(listed(again)).toEqual(listed(run).slice(0, 5));
  expect(again.result.exit_code).toBe(1);
  expect(again.result.output).toMatch(/--- FAIL: TestRows\/two.*got 3, want 2/s);
  expect(again.result.output).toContain("(cached)");
  expect(again.result.output).not.toMatch(/quiet|=== RUN|"Action"/);

  const panic = named(run, "TestPanic");
  const others = ["d TestAfter", "d TestAbsent", "gone TestA"].map((end) => ({
    ...panic,
    selector: `example.test/m/${end}`,
  }));
  const narrowed = await check(space, "make test", { tests: [panic, ...others] });
  expect(listed(narrowed)).toEqual(["d/d_test.go: TestAfter: passed", "d/d_test.go: TestPanic: failed"]);
  expect(listed(await focused(space, run, ["Example"]))).toEqual(["b/b_test.go: Example: passed"]);
});

test("a Go test of a new function shows the change, and a TestMain that runs nothing fails", async () => {
  const old = testsOf("a", "func TestOld(t *testing.T) {}");
  const space = project({ "go.mod": "module a\n", "a.go": "package a\n", "a_test.go": old }, ENV);
  space.write({
    "a.go": "package a\n\nconst N = 2\n",
    "n_test.go": testsOf("a", "func TestN(t *testing.T) { _ = N }"),
  });
  expect(await judged(space)).toMatchObject({ verdict: "verified", shown_by: [{ name: "TestN", file: "n_test.go" }] });
  space.write({ "n_test.go": testsOf("a", "func TestMain(m *testing.M) {}") });
  expect(await judged(space)).toMatchObject({ verdict: "failed", not_run: [{ name: "TestOld" }] });
});

describe("after an edit of one test file", () => {
  const code = (double, half) => `package a

var Factor = ${double}

func Double(n int) int { return n * Factor }
func Half(n int) int { return ${half} }
`;
  const testOf = (name, wrong, first = "") => `func Test${name}(t *testing.T) {
	ran("${name} ")${first}
	if ${wrong} {
		t.Fail()
	}
}
`;
  const OWN = testOf("Own", "Half(0) != 0");
  const LOG = `package a

import "os"

func ran(name string) {
	file, _ := os.OpenFile(os.Getenv("HOME")+"/ran", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	file.WriteString(name)
	file.Close()
}
`;

  async function judge(changed, tests) {
    const files = {
      "go.mod": "module a\n\ngo 1.19\n",
      "a.go": code(2, "n"),
      "a_test.go": testsOf("a", OWN),
      "b_test.go": testsOf("a", testOf("Other", "Double(3) != 6")),
      "log_test.go": LOG,
    };
    const space = project(files, ENV);
    space.write({ "a.go": changed, "a_test.go": testsOf("a", tests) });
    const { verdict } = await judged(space, "--check", "go test -count=1 ./...");
    const ran = readFileSync(join(space.home, "ran"), "utf8").split(" ");
    const count = (name) => ran.filter((one) => one === name).length;
    return { verdict, own: count("Own"), other: count("Other") };
  }

  test("the rest of a Go package runs only on the work and on the start", async () => {
    const added = testOf("Half", "Half(8) != 4");
    expect(await judge(code(2, "n / 2"), OWN + added)).toEqual({ verdict: "verified", own: 2, other: 2 });
    expect(await judge(code(2, "n / 2"), added + OWN)).toEqual({ verdict: "verified", own: 3, other: 2 });
  });

  test("a Go test that sets a variable cannot hide a failure in another file", async () => {
    const hiding = testOf("Half", "Half(8) != 4", "\n\tFactor = 2");
    expect((await judge(code(5, "n / 2"), OWN + hiding)).verdict).toBe("tests_changed");
  });
});
