import { join } from "node:path";
import { textOf } from "../../core/model/message.ts";
import type { ModelRequest } from "../../core/model/model.ts";
import { openProject } from "../../dispatch/project.ts";
import type { JobReport } from "../../dispatch/report.ts";
import { runBoard } from "../../dispatch/run.ts";
import { NO_CLOUD } from "../../platform/cloud-choice.ts";
import { sandboxProblem } from "../../platform/sandbox/index.ts";
import type { SessionOptions } from "../../sdk/options.ts";
import { startMockServer } from "../../testing/mock-server.ts";
import type { Reply } from "../../testing/script.ts";
import { showProgress } from "../dispatch/progress.ts";
import { printIssues } from "../dispatch/results.ts";
import { EXIT } from "../exit-code.ts";
import { print } from "../output.ts";
import { watchSignals } from "../signals.ts";
import { inSample, type Sample } from "./sample.ts";

type Mode = SessionOptions["sandbox"];

const FILES = {
  "package.json": `{ "name": "sample", "type": "module", "scripts": { "test": "node --test" } }\n`,
  "stats.js": `export function median(numbers) {
  const sorted = numbers.sort((a, b) => a - b);
  return sorted[Math.floor(sorted.length / 2)];
}
`,
  "stats.test.js": `import assert from "node:assert";
import { test } from "node:test";
import { median } from "./stats.js";

test("median compares numbers", () => assert.equal(median([10, 9, 100]), 10));
`,
  "issues/1.md": "# Add a mean\n\nExport `mean(numbers)` from a new file, mean.js.\n",
  "issues/2.md": "# Stop median from reordering its input\n\n`median(list)` must leave `list` as it was.\n",
  "issues/3.md": "# Match the rounding of the finance team\n\nRound results as their spreadsheet does.\n",
};

const call = (name: string, input: object): Reply => ({ calls: [{ name, input }] });
const edit = (old_string: string, new_string: string) => [
  call("Read", { file_path: "stats.js" }),
  call("Edit", { file_path: "stats.js", old_string, new_string }),
];
const CONTRACT = ["init-project", "team"].map((skill) => call("Skill", { skill }));
const MEAN = "export const mean = (numbers) => numbers.reduce((sum, one) => sum + one, 0) / numbers.length;\n";

const MEAN_TEST = `import assert from "node:assert";
import { test } from "node:test";
import { mean } from "./mean.js";

test("mean divides the sum by the count", () => assert.equal(mean([1, 2, 6]), 3));
`;
const ORDER_TEST = `import assert from "node:assert";
import { test } from "node:test";
import { median } from "./stats.js";

test("median leaves its input as it was", () => {
  const list = [3, 1, 2];
  median(list);
  assert.deepEqual(list, [3, 1, 2]);
});
`;
const write = (file_path: string, content: string) => call("Write", { file_path, content });

/** By issue, and then by attempt. */
const SCRIPTS: Record<string, (Reply | string)[][]> = {
  1: [
    [write("mean.js", MEAN), "Added mean.js."],
    [write("mean.test.js", MEAN_TEST), "Added a test."],
  ],
  2: [
    [...edit("numbers.sort((a, b) => a - b)", "numbers.toSorted()"), "Done. All tests pass."],
    [
      ...edit("toSorted()", "toSorted((a, b) => a - b)"),
      write("order.test.js", ORDER_TEST),
      "median sorts a copy, and by value.",
    ],
  ],
  3: [[call("ReportBlocked", { reason: "The spreadsheet is not in the repository." }), "I need their rule."]],
};

function scriptedReply({ messages }: ModelRequest): Reply | string {
  const prompt = messages.map(({ role, content }) => (role === "user" ? textOf(content) : "")).join("\n");
  const attempts = SCRIPTS[/^Id: (\d)$/m.exec(prompt)?.[1] ?? ""];
  const turns = [...CONTRACT, ...(attempts?.[Number(prompt.includes("# Earlier attempt"))] ?? [])];
  return turns[messages.filter(({ role }) => role === "assistant").length] ?? "That is all.";
}

/** Three issues: one verified once it has a test, one after a false claim, and one blocked. */
export async function boardTour(model: string | undefined, sandbox: Mode): Promise<number> {
  const server = model ? undefined : await startMockServer(scriptedReply, { record: false });
  print(
    "Three issues on a board. Each gets a worktree and a worker, and the dispatcher runs the tests itself.",
    "bold",
  );
  if (server)
    print("The model here is a script that lies once, and nothing is spent. The workers, git and the tests are real.");
  print();
  const scripted = server && { ...server.env, ...NO_CLOUD, ANTHROPIC_AUTH_TOKEN: undefined };
  return inSample(FILES, async (sample) => {
    const env = { ...sample.env, ...scripted };
    return tour({ ...sample, env }, model ?? "sonnet", server ? await sandboxForScript(env) : sandbox);
  }).finally(() => server?.close());
}

/** The script's calls are known, so it can do without a sandbox. A real model cannot. */
async function sandboxForScript(env: Sample["env"]): Promise<Mode> {
  const fault = await sandboxProblem(env);
  if (!fault) return "on";
  print(`This machine has no sandbox, so the script runs without one. Real work needs one: ${fault.remedy}\n`);
  return "off";
}

async function tour({ cwd, env }: Sample, model: string, sandbox: Mode): Promise<number> {
  const interruption = watchSignals();
  const { warn, onActivity, onTick, close } = showProgress();
  const project = await openProject({
    cwd,
    env,
    model,
    warn,
    onActivity,
    stop: interruption.signal,
    checks: ["npm test --silent"],
    sandbox,
    // With more rounds, the worker would fix its false claim before the dispatcher's gate could be seen to catch it.
    checkRounds: 1,
    settings: { dispatch: { tracker: { board: join(cwd, "issues") }, retryDelay: 0 } },
  });
  const issues = await runBoard(project, { once: true, drain: interruption.signal, onTick })
    .finally(close)
    .finally(project.close);
  print();
  printIssues(issues, false, "No issue was taken.");
  print("\nAn issue is verified if a test fails without its change.");
  print("It is then a branch with a signed attestation; on a forge, it is a pull request.");
  print('In your own repository: gaffer run "<task>", or gaffer dispatch --board <folder> --once.');
  const broke = ({ outcome }: JobReport) => outcome === "error" || outcome === null;
  return interruption.exitCode ?? (issues.some(broke) ? EXIT.unfinished : EXIT.ok);
}
