// Routes a line that the user sends: to the shell, to a command, or to the model.
import { existsSync } from "node:fs";
import { messageOf } from "../core/errors.ts";
import { parseCommand, type Session, type Workspace } from "../sdk/index.ts";
import type { TerminalCommand } from "./commands.ts";
import type { Feed } from "./feed.ts";
import type { UserCommands } from "./running/user-commands.ts";
import type { Status } from "./status.ts";
import type { Turns } from "./turns.ts";
import type { Ui } from "./ui.ts";

export interface SubmitContext {
  ui: Ui;
  workspace: Workspace;
  session: Session;
  feed: Feed;
  turns: Turns;
  status: Status;
  userCommands: UserCommands;
  commands(): readonly TerminalCommand[];
}

export async function submit(context: SubmitContext, input: string): Promise<void> {
  const { session, feed, turns, status } = context;
  if (input.startsWith("!")) {
    const script = input.slice(1).trimStart();
    if (!script) return feed.say("Put a shell command after the !, as in !git status.", "warning");
    return turns.add({ input, isCommand: true, work: (signal) => context.userCommands.run(script, signal) });
  }

  const { name = "", args = "", command } = parseCommand(input, context.commands()) ?? {};
  if (!command && !isMistypedCommand(name)) return turns.send(input, false);
  const joinsRun = command?.joinsRun?.(args);
  if (command && !command.handle && !command.instant && !joinsRun) return turns.send(input, true);

  feed.echo(input);
  try {
    if (!command) feed.say(`There is no command /${name}. /help lists them.`, "warning");
    else if (command.handle) await command.handle(args);
    else if (joinsRun) session.send(input);
    else feed.say((await session.command(input)) ?? "");
  } catch (error) {
    feed.say(messageOf(error), "error");
  }
  status.update();
}

/** An unknown `/name` should not cost a request, unless it is a path or the prompt of an MCP server that is starting. */
function isMistypedCommand(name: string): boolean {
  return /^[\w:-]+$/.test(name) && !name.startsWith("mcp__") && !existsSync(`/${name}`);
}
