import { onTestFinished } from "vitest";
import { textOf } from "../../src/core/model/message.ts";
import { CLI } from "./cli.ts";
import { mock } from "./mock.ts";
import { startTmux } from "./tmux.mjs";

export const IDLE = "Say what to do";

/** Runs any command in tmux, in a workspace. */
export function inTerminal(space, command, { env = {}, ...size } = {}) {
  const terminal = startTmux(command, { root: space.root, cwd: space.cwd, env: { ...space.env, ...env }, ...size });
  onTestFinished(terminal.close);
  return terminal;
}

/** Starts the built CLI in tmux on a scripted model, and waits for `ready`. */
export async function talk(space, script, { args = [], trust = true, ready = IDLE, env = {}, ...size } = {}) {
  const server = await mock(script);
  const command = [process.execPath, CLI, ...(trust ? ["--trust"] : []), ...args];
  const terminal = inTerminal(space, command, { env: { ...server.env, ...env }, ...size });
  await terminal.until(ready);
  return {
    ...terminal,
    server,
    /** Waits until the screen shows this, and the run is over. */
    async settled(wanted) {
      await terminal.until(wanted);
      return terminal.until(IDLE);
    },
    /** The user's own words in the latest request. */
    said() {
      const blocks = server.requests.at(-1).messages.flatMap(({ role, content }) => (role === "user" ? content : []));
      return blocks.map((block) => textOf([block])).filter((text) => text && !text.startsWith("<harness"));
    },
  };
}

export const timesIn = (text, part) => text.split(part).length - 1;
