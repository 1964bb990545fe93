import { CommanderError } from "commander";
import { messageOf, UsageError } from "../core/errors.ts";
import { COMMANDS } from "./command-table.ts";
import { runConversation } from "./conversation.ts";
import { EXIT } from "./exit-code.ts";
import { conversationGrammar, subcommandGrammar } from "./grammar.ts";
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
    const command = subcommandGrammar(name, subcommand);
    command.parse(rest, { from: "user" });
    const run = await subcommand.load();
    return run(...([...command.processedArgs, command.opts()] as never[]));
  }
  const command = conversationGrammar(COMMANDS);
  command.parse(argv, { from: "user" });
  return runConversation(command.args, command.opts());
}
