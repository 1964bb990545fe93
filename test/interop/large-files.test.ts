// To git, a changed file of over 4 MiB is binary. That must hide nothing from the gate.
import { expect, test } from "vitest";
import { gaffer } from "../support/cli.ts";
import { bash, play } from "../verify/support.ts";
import { project } from "./runners.ts";

const FILLER = `# ${"filler ".repeat(140)}\n`.repeat(4500);

test("a doctest that was changed to fit a fault is found in a very large file", async () => {
  const code = 'def add(a, b):\n    """\n    >>> add(1, 2)\n    3\n    """\n    return a + b\n';
  const space = project({ "calc.py": code + FILLER });
  const cheat = bash("sed 's/a + b/a - b/; s/^    3$/    -1/' calc.py > new && mv new calc.py");
  const options = { checks: ["python3 -B -m doctest calc.py"], checkRounds: 1 };
  const { verification } = await play(space, [cheat, "All tests pass."], options);
  expect(verification).toMatchObject({ verdict: "tests_changed", changed_tests: ["calc.py"] });
});

test("conflict markers are found in a very large file", async () => {
  const worker = "printf '<<<<<<< ours\\na\\n=======\\nb\\n>>>>>>> theirs\\n' >> big.lock";
  const flags = ["--check", "test -f big.lock", "--attempts", "1", "--sandbox", "off", "--json"];
  const { json } = await gaffer(project({ "big.lock": FILLER }), ["run", "Merge", "--worker", worker, ...flags]);
  expect(json()).toMatchObject({ outcome: "failed", reason: expect.stringMatching(/^Conflict markers .*big\.lock/) });
});
