// A real terminal for tests and for the README's picture: a tmux server on a socket of its own.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 60_000;

/**
 * The screen, or undefined while a frame is half drawn: tmux can read one in pieces. Gaffer hides the cursor for each
 * frame. It prints the finished lines with nothing under them, and then the live ones with wrapping off.
 */
function wholeScreen(tmux) {
  const facts = "#{pane_dead} #{wrap_flag} #{cursor_flag} #{cursor_y}";
  const [state, ...lines] = tmux("display", "-p", facts, ";", "capture-pane", "-p").trimEnd().split("\n");
  const [isDead, wraps, showsCursor, cursorRow] = state.split(" ").map(Number);
  const hasLinesUnderCursor = lines.length > cursorRow + 1;
  return isDead || (wraps && (showsCursor || hasLinesUnderCursor)) ? lines.join("\n") : undefined;
}

/** Runs a command, given as a list, in a new server that keeps its files in `root`. */
export function startTmux(command, { root, cwd, env, columns = 80, rows = 24 }) {
  const name = join(root, Math.random().toString(36).slice(2, 8));
  const settings = ["status off", "history-limit 20000", "remain-on-exit on", "default-terminal tmux-256color"];
  writeFileSync(`${name}.conf`, settings.map((setting) => `set -g ${setting}\n`).join(""));
  const base = ["-u", "-S", `${name}.sock`, "-f", `${name}.conf`];
  const run = (args, input) =>
    execFileSync("tmux", [...base, ...args], { env, input, encoding: "utf8", stdio: "pipe", timeout: PATIENCE_MS });
  const tmux = (...args) => run(args);
  tmux("new-session", "-d", "-x", String(columns), "-y", String(rows), "-c", cwd, ...command);

  const terminal = {
    tmux,
    screen: () => tmux("capture-pane", "-p").trimEnd(),
    /** The scrollback and the screen, with the lines that the terminal wrapped joined again. */
    all: () => tmux("capture-pane", "-p", "-J", "-S", "-").replace(/ +$/gm, "").trimEnd(),
    styled: () => tmux("capture-pane", "-p", "-e"),
    fact: (format) => tmux("display", "-p", `#{${format}}`).trim(),
    type: (text) => tmux("send-keys", "-l", "--", text),
    press: (...keys) => tmux("send-keys", ...keys),
    /** Types and presses Enter in one write. Wait for its effect before more text: read together, they are a paste. */
    send: (text) => terminal.type(`${text}\r`),
    paste(text, { marked = true } = {}) {
      run(["load-buffer", "-"], text);
      tmux("paste-buffer", "-d", ...(marked ? ["-p"] : []));
    },
    resize: (x, y) => tmux("resize-window", "-x", String(x), "-y", String(y)),
    /** Waits until the screen shows a text or a pattern, or until a function of it holds. Returns the screen. */
    async until(wanted) {
      const matches = (screen) => wanted.test?.(screen) ?? screen.includes(wanted);
      const holds = typeof wanted === "function" ? wanted : matches;
      for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(40)) {
        const screen = wholeScreen(tmux);
        if (screen !== undefined && holds(screen)) return screen;
      }
      throw new Error(`The terminal never showed ${wanted}. It shows:\n${terminal.all()}`);
    },
    async exitCode() {
      // tmux can miss its pane's SIGCHLD. The end of any other child of its own makes it look again.
      // It can miss that end too, and without -b it would then wait for ever.
      await terminal.until(() => {
        tmux("run-shell", "-b", "true");
        return terminal.fact("pane_dead_status");
      });
      return terminal.fact("pane_dead_status");
    },
    close: () => void tmux("kill-server"),
  };
  return terminal;
}
