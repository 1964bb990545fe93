import { codeOf } from "../core/errors.ts";
import { EXIT } from "./exit-code.ts";
import { runProgram } from "./program.ts";

const BROKEN_PIPE = 141;

// When a reader such as `head` closes the pipe, exit as SIGPIPE would. The watchdog ends the child processes.
process.stdout.on("error", (error) => process.exit(codeOf(error) === "EPIPE" ? BROKEN_PIPE : 1));
process.stderr.on("error", () => {});

// If the event loop empties before the program has finished, Node must not exit with 0.
process.exitCode = EXIT.unfinished;
runProgram(process.argv.slice(2)).then((code) => {
  // Exit once the output is flushed, without waiting for idle sockets or an open stdin.
  process.stderr.write("", () => process.stdout.write("", () => process.exit(code)));
});
