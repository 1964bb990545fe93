// The size limits of docs/limits.md, on the built CLI: how soon each refuses, and how cost grows below it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { startMockServer } from "../../dist/lib/testing.js";
import { CLI, inScratch, median } from "../support/measure.mjs";

const ROUNDS = 3;
const MIB = 2 ** 20;
const LINE = "A line of text, with `code` and 한글, that is 64 bytes long.\n";
const text = (bytes) => LINE.repeat(Math.ceil(bytes / Buffer.byteLength(LINE)));
const call = (name, input) => ({ calls: [{ name, input }] });

const SESSION = ["-p", "Go", "--trust", "--dangerously-skip-permissions", "--context-window", "4000000"];
const hook = (event, command) => JSON.stringify({ hooks: { [event]: [{ hooks: [{ type: "command", command }] }] } });

/** Each makes the input of a run from a size in bytes. */
const INPUTS = {
  prompt: (bytes) => ({ input: text(bytes) }),
  file: (bytes) => ({
    files: { "a.txt": `first\n${text(bytes)}` },
    turns: [
      call("Read", { file_path: "a.txt" }),
      call("Edit", { file_path: "a.txt", old_string: "first", new_string: "" }),
    ],
  }),
  hook: (bytes) => ({ files: { "a.txt": text(bytes), ".claude/settings.json": hook("SessionStart", "cat a.txt") } }),
  issue: (bytes) => ({
    files: { "board/a.md": `---\npriority: 1\n---\n${text(bytes)}` },
    args: ["dispatch", "--once", "--board", "board", "--worker", "touch made", "--check", "true", "--contract", "none"],
  }),
  instructions: (bytes) => ({ files: { "CLAUDE.md": text(bytes) } }),
  settings: (bytes) => {
    const deny = Array.from({ length: bytes / 32 }, (_, at) => `Bash(a-forbidden-tool-${at} *)`);
    const files = { ".claude/settings.json": JSON.stringify({ permissions: { deny } }) };
    return { files, turns: [call("Bash", { command: "true" })] };
  },
  skill: (bytes) => ({
    files: { ".claude/skills/a/SKILL.md": `---\ndescription: A skill.\n---\n${text(bytes)}` },
    turns: [call("Skill", { skill: "a" })],
  }),
  output: (bytes) => ({ turns: [call("Bash", { command: `yes 'A line of output' | head -c ${bytes}` })] }),
  call: (bytes) => ({ turns: [call("Write", { file_path: "a.txt", content: text(bytes) })] }),
};

function imports(levels) {
  const nameOf = (level) => (level === 0 ? "CLAUDE.md" : `${level}.md`);
  const chain = Array.from({ length: levels + 1 }, (_, level) => [nameOf(level), `@${nameOf(level + 1)}\n`]);
  return { files: { ...Object.fromEntries(chain), [nameOf(levels)]: "The end.\n" } };
}

/** The limit, an input past it, and what the user or the model must be told. */
const REFUSALS = [
  ["Prompt, 10 MiB", () => INPUTS.prompt(11 * MIB), /past the limit of 10 MiB/],
  ["Prompt, the window", () => ({ ...INPUTS.prompt(9 * MIB), args: ["-p", "Go"] }), /window/],
  ["File to edit, 16 MiB", () => INPUTS.file(17 * MIB), /a\.txt has \d+ bytes, and the limit is 16777216/],
  ["Hook output, 8 MiB", () => INPUTS.hook(9 * MIB), /hook \[cat a\.txt\] printed more than the limit of 8 MiB/],
  ["Issue, 256 KiB", () => INPUTS.issue(MIB), /a\.md has \d+ bytes, and the limit is 262144/],
  ["Import depth, 4", () => imports(40), /5\.md is skipped: imports go 4 levels deep/],
  ["Instruction file, 4 MiB", () => INPUTS.instructions(5 * MIB), /CLAUDE\.md has \d+ bytes, and the limit is 4194304/],
  ["Settings file, 4 MiB", () => INPUTS.settings(5 * MIB), /settings\.json has \d+ bytes, and the limit is 4194304/],
  ["Skill, 1 MiB", () => INPUTS.skill(2 * MIB), /SKILL\.md has \d+ bytes, and the limit is 1048576/],
  [
    "Brief, 200,000 characters",
    () => ({ turns: [call("Agent", { description: "A", prompt: text(MIB) })] }),
    /200,?000/,
  ],
];

/** A size at the top of what is usual, so that ten times as much is not lost in the cost of starting. */
const USUAL = [
  ["Prompt", INPUTS.prompt, MIB / 2],
  ["File, read and edited", INPUTS.file, MIB],
  ["Hook output", INPUTS.hook, MIB / 2],
  ["Issue", INPUTS.issue, 25_000],
  ["Instruction file", INPUTS.instructions, 400_000],
  ["Settings, as deny rules", INPUTS.settings, 30_000],
  ["Skill", INPUTS.skill, 100_000],
  ["Command output", INPUTS.output, 10 * MIB],
  ["Streamed call", INPUTS.call, MIB / 2],
];

export default async function limits() {
  const rows = [];
  for (const [name, make, told] of REFUSALS) {
    const { cpuMs, said } = await typical(make());
    if (!told.test(said)) throw new Error(`${name}: nothing says ${told}, in: ${said.slice(0, 2000)}`);
    rows.push({ name: `Refusal: ${name}; CPU of the whole run`, value: cpuMs, unit: "ms", limit: 1000 });
  }
  for (const [name, make, bytes] of USUAL) {
    const usual = await accepted(make(bytes));
    const tenfold = await accepted(make(10 * bytes));
    const growth = (key) => ({ value: tenfold[key] / usual[key], unit: "x", limit: 10 });
    rows.push(
      { name: `${name}, from ${Math.round(bytes / 1000)} kB to ten times that: CPU`, ...growth("cpuMs") },
      { name: "  peak memory", ...growth("peakMiB") },
    );
  }
  return rows;
}

async function accepted(input) {
  const result = await typical(input);
  if (result.code !== 0 || /the limit is|"is_error":true/.test(result.said))
    throw new Error(result.said.slice(0, 2000));
  return result;
}

async function typical(input) {
  const runs = [];
  for (let round = 0; round < ROUNDS; round++) runs.push(await run(input));
  return {
    ...runs[0],
    ...Object.fromEntries(["cpuMs", "peakMiB"].map((key) => [key, median(runs.map((one) => one[key]))])),
  };
}

/** CPU time counts the children, and unlike the clock it holds on a busy machine. Needs GNU time. */
function run({ files = {}, input = "", turns = [], args = SESSION }) {
  return inScratch({}, async ({ root, cwd, env }) => {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(cwd, name)), { recursive: true });
      writeFileSync(join(cwd, name), content);
    }
    const server = await startMockServer([...turns, "Done."]);
    const report = join(root, "time.txt");
    const timed = ["-q", "-f", "%U %S %M", "-o", report, process.execPath, CLI, ...args];
    const child = spawn("/usr/bin/time", timed, {
      cwd,
      env: { ...env, ...server.env },
      stdio: ["pipe", "ignore", "pipe"],
    });
    child.stdin.on("error", () => {}).end(input);
    let said = "";
    child.stderr.on("data", (chunk) => (said += chunk));
    const [code] = await once(child, "close");
    await server.close();
    const blocks = server.requests.at(-1)?.messages.flatMap(({ content }) => content) ?? [];
    const [user, system, kilobytes] = readFileSync(report, "utf8").split(" ").map(Number);
    said += JSON.stringify(blocks.filter((block) => block.is_error));
    return { code, said, cpuMs: (user + system) * 1000, peakMiB: kilobytes / 1024 };
  });
}
