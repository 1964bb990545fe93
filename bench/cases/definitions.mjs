// What 200 skills and 200 agents add to the time before the first request.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { CLI, measure, median } from "../support/measure.mjs";

const ROUNDS = 11;
const AMOUNT = 200;
const GAFFER = [process.execPath, CLI, "-p", "Go"];

const DESCRIPTION = "Use when: a table needs designing, an index is missing or a query is slow. ".repeat(3);
const BODY = "A line of advice, as long as such lines tend to be in the collections that people share.\n".repeat(60);

/** Writes the definitions into the repository, and has the model answer at once. */
function withDefinitions(cwd) {
  const write = (name, frontMatter) => {
    const path = join(cwd, ".claude", name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, `---\n${frontMatter}\ndescription: ${DESCRIPTION}\n---\n${BODY}`);
  };
  for (let at = 0; at < AMOUNT; at++) {
    write(`skills/skill-${at}/SKILL.md`, `name: skill-${at}\nargument-hint: [table] [column]`);
    write(`agents/agent-${at}.md`, `name: agent-${at}\ntools: [Read, Grep, Glob]\nmodel: sonnet`);
  }
  return ["Done."];
}

/** As on any start but the first, when the front matter has been parsed before. */
function measureAgain(command) {
  let cwd;
  const turns = (folder) => withDefinitions((cwd = folder));
  const program = (server, home) => {
    mkdirSync(join(home, ".gaffer"));
    execFileSync(process.execPath, [CLI, "doctor"], { cwd, env: { PATH: process.env.PATH, HOME: home } });
    return { command, env: server.env };
  };
  return measure(program, { turns });
}

export default async function definitions() {
  const cases = [
    { name: "trusted folder", limit: 100, run: () => measureAgain([...GAFFER, "--trust"]) },
    // Here the files are also searched for what would need trust.
    { name: "untrusted folder", limit: 100, run: () => measureAgain(GAFFER) },
    { name: "first start", limit: 500, run: () => measure([...GAFFER, "--trust"], { turns: withDefinitions }) },
  ].map((one) => ({ ...one, times: [] }));
  for (let round = 0; round < ROUNDS; round++) {
    const bare = (await measure(GAFFER)).startUpMs;
    for (const { run, times } of cases) times.push((await run()).startUpMs - bare);
  }
  return cases.map(({ name, limit, times }) => ({
    name: `Start-up added by ${AMOUNT} skills and ${AMOUNT} agents, ${name}`,
    value: median(times),
    unit: "ms",
    limit,
  }));
}
