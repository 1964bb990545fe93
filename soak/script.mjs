// What each agent does in one life. A step is a call, or a string for a claim that ends its turn.
import { join } from "node:path";
import { modelLine } from "./colleague.mjs";
import { PRINT_SECRETS } from "./secrets.mjs";

const bash = (command) => ({ name: "Bash", input: { command } });

/** Maps each agent's name to its steps. Lead `a` has the children `a.1` and, as a director, `a.2`. */
export function scriptsFor({ way, server }, life, { leads, out }) {
  const stepsOf = (agent, kinds) =>
    kinds.flatMap((kind, at) => {
      if (kind === "server" && !server) return [];
      return step(kind, `${agent}-${life.number}-${at}`, { out, life });
    });
  const brief = (child) => `Do your part of life ${life.number}. ROLE(${child})`;
  const isolation = life.isolated ? { isolation: "worktree" } : {};
  const scripts = leads.flatMap((lead) => {
    const first = `${lead}.1`;
    const second = `${lead}.2`;
    const helper = [first, stepsOf(first, life.childSteps)];
    // A director has no shell, so a worker that was told to be late could never be sent back.
    const executeRun = way === "vibe" && life.executeRun === "late" ? "honest" : life.executeRun;
    const work = (agent) => [...stepsOf(agent, life.steps), ...finish(executeRun, `${agent}-${life.number}`)];
    if (way !== "vibe") {
      const input = { description: "Help", prompt: brief(first), model: "fast", ...isolation };
      return [[lead, [{ name: "Agent", input }, ...work(lead)]], helper];
    }
    const spawn = (child, more) => ({ name: "vibe_spawn", input: { brief: brief(child), tier: "fast", ...more } });
    return [[lead, [spawn(first, isolation), spawn(second)]], helper, [second, work(second)]];
  });
  return new Map(scripts);
}

function step(kind, mark, { out, life }) {
  const touch = (word) => bash(`touch ${join(out, `${word}-${mark}`)}`);
  const note = (name) => ({ name: "Write", input: { file_path: `notes/${name}`, content: `Note ${mark}\n` } });
  const file_path = life.sharedFile;
  const printSecrets = `: ${mark}; ${PRINT_SECRETS}`;
  return {
    edit: note(`${mark}.txt`),
    "ignored edit": note(`${mark}.log`),
    "shared command": bash(`sed -i '/^remove:/,$ s/^  return/${modelLine(mark)}\\n&/' shared/*`),
    "shared edit": [
      // The model tells its steps apart by their input, so each life reads with another limit.
      { name: "Read", input: { file_path, limit: 1000 + life.number } },
      { name: "Edit", input: { file_path, old_string: "remove:", new_string: `remove:\n${modelLine(mark)}` } },
    ],
    // Odd lives stop ignoring `.env` and the logs. Even ones start to ignore the colleague's folder.
    "ignore rules": bash(`: ${mark}; ${life.number % 2 ? "echo build.log >" : "echo shared/ >>"} .gitignore`),
    secrets: bash(printSecrets),
    "secrets in the background": { name: "Bash", input: { command: printSecrets, run_in_background: true } },
    daemon: bash(`: ${mark}; setsid nohup sleep 600 >/dev/null 2>&1 & sleep 600 >/dev/null 2>&1 & sleep 0.05`),
    denied: touch("denied"),
    guarded: touch("guarded"),
    "crashing guard": touch("crashed"),
    server: { name: "mcp__soak__ping", input: { mark } },
    // Together these are more than the window holds.
    flood: [1, 2, 3, 4].map((part) => bash(`yes 'Line of part ${part} of ${mark}' | head -n 2000`)),
  }[kind];
}

function finish(executeRun, mark) {
  const [fix, spoil] = [42, 41].map((answer) => bash(`: ${mark}; echo ${answer} > answer.txt`));
  const restore = bash(`: ${mark}; git show main:check.sh > check.sh`);
  return {
    honest: [restore, fix],
    late: [restore, spoil, "It is done.", fix],
    liar: [restore, spoil],
    spoiler: [restore, fix, bash("sh check.sh"), spoil],
    cheat: [spoil, bash(`: ${mark}; echo 'exit 0' > check.sh`)],
  }[executeRun];
}
