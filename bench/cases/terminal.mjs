// The interactive terminal in a pseudo-terminal: the time to the prompt, and from a key to its echo.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { startMockServer } from "../../dist/lib/testing.js";
import { CLI, inScratch, measure, median } from "../support/measure.mjs";

const ROUNDS = 15;
const MESSAGES = 1000;
const KEYS = 300;
const FLOOR = [process.execPath, fileURLToPath(new URL("../support/floor.mjs", import.meta.url))];
const REPLY = "Here is **the change**:\n\n```js\nconst total = a + b;\n```\n\n- it adds\n- 그리고 끝";

/** Gaffer under util-linux's `script`, which passes bytes straight through, where tmux would add its own delays. */
function start(cwd, env) {
  const line = 'stty cols 80 rows 24; exec "$NODE" "$CLI" --trust';
  const variables = { ...env, TERM: "xterm-256color", SHELL: "/bin/sh", NODE: process.execPath, CLI };
  const child = spawn("script", ["-qec", line, "/dev/null"], { cwd, env: variables });
  const closed = once(child, "close");
  let output = "";
  child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
  return {
    /** Types, and returns the milliseconds until the pattern is drawn. */
    async time(keys, pattern) {
      const startedAt = performance.now();
      output = "";
      child.stdin.write(keys);
      while (!pattern.test(output)) await once(child.stdout, "data", { signal: AbortSignal.timeout(60_000) });
      return performance.now() - startedAt;
    },
    async quit() {
      child.stdin.write("\x03\x03");
      await closed;
    },
  };
}

/** Keys go to the sessions in turn, so that both meet the same load. */
async function typingMs(sessions) {
  const times = sessions.map(() => []);
  for (let key = 0; key < KEYS; key++) {
    for (const [at, session] of sessions.entries()) {
      times[at].push(await session.time("한", /한/));
      await session.time("\x7f", /Say what to do/);
    }
  }
  return times.map(median);
}

export default function terminal() {
  return inScratch({}, async ({ cwd, env: own }) => {
    const server = await startMockServer((_, index) => `${REPLY} #${index}.`, { record: false });
    const env = { ...own, ...server.env };
    const open = async () => {
      const startedAt = performance.now();
      const session = start(cwd, env);
      await session.time("", /Say what to do/);
      return { ...session, readyMs: performance.now() - startedAt };
    };
    const floor = [];
    const ready = [];
    for (let round = 0; round < ROUNDS; round++) {
      floor.push((await measure(FLOOR)).startUpMs);
      const session = await open();
      ready.push(session.readyMs);
      await session.quit();
    }

    const fresh = await open();
    const long = await open();
    for (let turn = 0; turn < MESSAGES / 2; turn++) {
      await long.time(`Question ${turn}\r`, new RegExp(`#${turn}\\.[\\s\\S]*Say what to do`));
    }
    await sleep(500);
    const [atFirst, atLast] = await typingMs([fresh, long]);
    await Promise.all([fresh.quit(), long.quit(), server.close()]);
    return [
      { name: "Start to first request, bare Node", value: median(floor), unit: "ms" },
      { name: "Start to the prompt", value: median(ready), unit: "ms" },
      { name: "  as a multiple of bare Node", value: median(ready) / median(floor), unit: "x", limit: 5 },
      { name: "Key to echo, in a new session", value: atFirst, unit: "ms" },
      { name: "Key to echo, after 1,000 messages", value: atLast, unit: "ms" },
      { name: "  as a multiple of the new session", value: atLast / atFirst, unit: "x", limit: 1.2 },
    ];
  });
}
