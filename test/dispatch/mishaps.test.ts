// The whole way with Gaffer as the worker, where the model or its provider lets it down.
import { expect, test } from "vitest";
import { gaffer, startGaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { eventually } from "../support/processes.ts";
import { workspace } from "../support/workspace.ts";
import { withIssues } from "./board.ts";

const call = (name, input) => ({ calls: [{ name, input }] });
const write = call("Write", { file_path: "new.txt", content: "new\n" });
const flags = (settings) => [
  "--check",
  "true",
  "--sandbox",
  "off",
  "--retry-delay",
  "0",
  "--model",
  "haiku",
  "--json",
  "--settings",
  JSON.stringify({ requests: { maxRetries: 0 }, ...settings }),
];

test("an overflow restarts on the big model, and neither that nor an outage uses up the one attempt", async () => {
  const server = await mock([write, { overflow: true }, { status: 529 }, "Done."]);
  const args = ["run", "Add a file", "--attempts", "1", "--big-context-model", "sonnet", ...flags()];
  const run = await gaffer(workspace(), args, { env: server.env });
  expect(run.json()).toMatchObject({ outcome: "passed", attempts: 1, verification: { changed_files: ["new.txt"] } });
  expect(server.requests.map(({ model }) => /haiku|sonnet/.exec(model)[0])).toEqual([
    "haiku",
    "haiku",
    "sonnet",
    "sonnet",
  ]);
  expect(run.json().cost_usd).toBeGreaterThan(0);
});

test("a worker has a cost limit unasked, and a model without a price works with a warning", async () => {
  const costly = { ...write, usage: { input_tokens: 10, output_tokens: 1e9 } };
  const server = await mock([costly, costly, "Done."]);
  const run = (...more) =>
    gaffer(workspace(), ["run", "Add a file", "--attempts", "1", ...flags(), ...more], { env: server.env });
  expect((await run()).json()).toMatchObject({ outcome: "error", reason: expect.stringContaining("budget of $20") });
  const unpriced = await run("--model", "anthropic/unheard-of");
  expect([unpriced.json().outcome, unpriced.stderr]).toEqual(["passed", expect.stringContaining("No cost limit")]);
});

test("a Gaffer worker hears once of a detected check that was failing before, and no other follows", async () => {
  const server = await mock([write, "Done.", "That failure is unrelated."]);
  const space = workspace({ "package.json": { scripts: { test: "false" } } });
  const run = await gaffer(space, ["run", "Add a file", ...flags().slice(2)], { env: server.env });
  expect([run.json().outcome, run.json().attempts, server.requests.length]).toEqual(["failed", 1, 3]);
  expect(JSON.stringify(server.requests[2].messages)).toContain("was failing before");
});

test("a usage limit pauses the board until it resets", async () => {
  const server = await mock([{ status: 429, headers: { "retry-after": "7200" } }]);
  const space = workspace({ "board/a.md": "---\npriority: 1\n---\nOne", "board/b.md": "Two" });
  const args = ["dispatch", "--board", "board", "--concurrency", "1", ...flags()];
  const { child, output, done } = startGaffer(space, args, { env: server.env });
  await eventually(() => /Paused until .* usage limit/.test(output.stderr));
  child.kill("SIGTERM");
  const { a, b } = withIssues(await done);
  expect([a.state, a.attempts, b.attempts, server.requests.length]).toEqual(["waiting", 0, 0, 1]);
});

test("work fails whose Stop hook is not satisfied, or that takes the contract out of order", async () => {
  const script = [call("Skill", { skill: "team" }), write];
  const server = await mock((_, index) => script[index] ?? "Done.");
  const hooks = { Stop: [{ hooks: [{ type: "command", command: "echo 'No changelog.' >&2; exit 2" }] }] };
  const args = ["run", "Add a file", "--attempts", "1", "--contract", "init-project,team", ...flags({ hooks })];
  const { outcome, reason } = (await gaffer(workspace(), args, { env: server.env })).json();
  expect([outcome, reason]).toEqual(["failed", expect.stringMatching(/Stop hook was not satisfied.*No changelog/s)]);
  expect(reason).toContain("asks for /init-project, then /team, and the worker used /team.");
});

test("the demo ends with one issue verified once it has a test, one after a false claim, and one blocked", async () => {
  const { code, stdout, stderr } = await gaffer(workspace({}, { git: false }), ["demo"]);
  expect(stdout).toMatch(/^1 +verified +2 .*\n2 +verified +2 .*\n3 +blocked, waiting for answer +1 /m);
  expect([code, stderr]).toEqual([0, expect.stringContaining('The worker had said: "Done. All tests pass."')]);
}, 120_000);

test("a worker's dispute of a challenger's test reaches the dispatcher's verdict", async () => {
  const testOf = (name, sum) =>
    `require("node:test")("${name}", () => require("node:assert").ok(require("../add.js")${sum}));\n`;
  const space = workspace({
    "add.js": "module.exports = () => 0;\n",
    "test/add.test.js": testOf("adds", "(1, 2) > 2"),
  });
  const server = await mock([
    call("Bash", { command: "echo 'module.exports = (a, b) => Math.abs(a) + b;' > add.js" }),
    "Done.",
    `<file path="test/negative.test.js">\n${testOf("adds a negative", "(-7, 1) < 0")}</file>`,
    call("DisputeTest", { reason: "Only sizes are added." }),
    "Done.",
  ]);
  const args = ["run", "Mend add", "--challenge", ...flags().with(1, "node --test")];
  expect((await gaffer(space, args, { env: server.env })).json().verification).toMatchObject({
    verdict: "verified",
    shown_by: [{ name: "adds" }],
    challenge: { outcome: "disputed", reason: "Only sizes are added.", tests: [{ name: "adds a negative" }] },
  });
});
