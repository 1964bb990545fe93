import { closeSync } from "node:fs";
import { isatty } from "node:tty";
import { codeOf } from "../core/errors.ts";
import { EXIT } from "./exit-code.ts";
import { runProgram } from "./program.ts";

const BROKEN_PIPE = 141;

process.stdout.on("error", (error) => {
  // The terminal has been closed. This can show before its signal comes, which asks for an orderly end.
  if (process.stdout.isTTY) process.kill(process.pid, "SIGHUP");
  // When a reader such as `head` closes the pipe, exit as SIGPIPE would. The watchdog ends the child processes.
  else process.exit(codeOf(error) === "EPIPE" ? BROKEN_PIPE : 1);
});
process.stderr.on("error", () => {});

// Node restores the terminal's settings as it exits. If the terminal has been closed, that makes it abort and dump core.
const terminals = [0, 1, 2].filter((descriptor) => isatty(descriptor));
process.on("exit", () => {
  for (const descriptor of terminals) if (!isatty(descriptor)) closeSync(descriptor);
});

// If the event loop empties before the program has finished, Node must not exit with 0.
process.exitCode = EXIT.unfinished;
runProgram(process.argv.slice(2)).then((code) => {
  // Exit once the output is flushed, without waiting for idle sockets or an open stdin.
  process.stderr.write("", () => process.stdout.write("", () => process.exit(code)));
});
