import { Command, CommanderError } from "commander";
import { messageOf, UsageError } from "../core/errors.ts";
import { version } from "../platform/program.ts";
import { COMMANDS } from "./command-table.ts";
import { addConversationFlags, runConversation } from "./conversation.ts";
import { EXIT } from "./exit-code.ts";
import { complain } from "./output.ts";

/** Runs a command line, and returns its exit code. */
export async function runProgram(argv: readonly string[]): Promise<number> {
  try {
    return await route(argv);
  } catch (error) {
    // commander has printed its own message, or the help.
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
    complain(messageOf(error));
    return error instanceof UsageError ? EXIT.usage : EXIT.unfinished;
  }
}

/** Only a first word names a command, so `gaffer -p status` is a prompt. */
async function route(argv: readonly string[]): Promise<number> {
  const [name = "", ...rest] = argv;
  if (name === "help" && rest.length <= 1) return route([...rest, "--help"]);
  const subcommand = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  if (subcommand) {
    const command = newCommand(`gaffer ${name}`, subcommand.summary, `Example:\n  ${subcommand.example}`);
    subcommand.declare(command);
    command.parse(rest, { from: "user" });
    const run = await subcommand.load();
    return run(...([...command.processedArgs, command.opts()] as never[]));
  }
  const summary = "a coding agent whose work counts as done only when the harness has run the checks";
  const command = newCommand("gaffer", summary, overview()).version(version(), "-v, --version");
  addConversationFlags(command);
  command.parse(argv, { from: "user" });
  return runConversation(command.args, command.opts());
}

function newCommand(name: string, summary: string, epilogue: string): Command {
  const description = `${summary.charAt(0).toUpperCase()}${summary.slice(1)}.`;
  return new Command(name).description(description).addHelpText("after", `\n${epilogue}`).exitOverride();
}

function overview(): string {
  const commands = Object.entries(COMMANDS).map(([name, { summary }]) => `  ${name.padEnd(11)}${summary}`);
  return `Commands (each has --help):
${commands.join("\n")}

Exit codes: 0 done, 1 did not finish, 2 bad usage or configuration, 3 finished but not proven.

Example:
  gaffer -p "Fix the failing test" --check "npm test" --permission-mode acceptEdits`;
}
