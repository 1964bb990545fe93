// The arguments and flags that the command line takes. Parsing, the help and shell completion all read them from here.
import { Command } from "commander";
import { version } from "../platform/program.ts";
import { addConversationFlags } from "./conversation.ts";

export interface Subcommand {
  summary: string;
  example: string;
  /** Declares arguments and flags. */
  declare(command: Command): void;
  /** For a command that parses its arguments itself: what it parses them with. */
  ownGrammar?(): Promise<Command>;
  /** Loads its function, which takes the declared arguments and then the flags, and returns the exit code. */
  load(): Promise<(...args: never[]) => number | Promise<number>>;
}

export type Subcommands = Readonly<Record<string, Subcommand>>;

export function subcommandGrammar(name: string, { summary, example, declare }: Subcommand): Command {
  const command = newCommand(`gaffer ${name}`, summary, `Example:\n  ${example}`);
  declare(command);
  return command;
}

/** For a line whose first word names no command. */
export function conversationGrammar(subcommands: Subcommands): Command {
  const summary = "a coding agent whose work counts as done only when the harness has run the checks";
  const command = newCommand("gaffer", summary, overview(subcommands)).version(version(), "-v, --version");
  addConversationFlags(command);
  return command;
}

function newCommand(name: string, summary: string, epilogue: string): Command {
  const description = `${summary.charAt(0).toUpperCase()}${summary.slice(1)}.`;
  return new Command(name).description(description).addHelpText("after", `\n${epilogue}`).exitOverride();
}

function overview(subcommands: Subcommands): string {
  const commands = Object.entries(subcommands).map(([name, { summary }]) => `  ${name.padEnd(12)}${summary}`);
  return `Commands (each has --help):
${commands.join("\n")}

Exit codes: 0 done, 1 did not finish, 2 bad usage or configuration, 3 finished but not proven.

Example:
  gaffer -p "Fix the failing test" --check "npm test" --permission-mode acceptEdits`;
}
