// Routes a line that the user sends: to the shell, to a command, or to the model.
import { existsSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { messageOf } from "../core/errors.ts";
import { clip } from "../core/util/text.ts";
import { parseCommand, passingVerdict, type Session, type Verification, type Workspace } from "../sdk/index.ts";
import type { TerminalCommand } from "./commands.ts";
import type { Feed } from "./feed.ts";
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
  commands(): readonly TerminalCommand[];
}

export async function submit(context: SubmitContext, input: string): Promise<void> {
  const { session, feed, turns, status } = context;
  if (input.startsWith("!")) {
    const script = input.slice(1).trimStart();
    if (!script) return feed.say("Put a shell command after the !, as in !git status.", "warning");
    return turns.add({ input, isCommand: true, work: (signal) => runShellCommand(context, script, signal) });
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

const REFUSALS = {
  tests: "I do not accept the changes to the tests. Put the original tests back, and make the code pass them.",
  code: "I do not accept this code. Solve the task in general, with nothing that is aimed at the tests.",
};

/** Lets a person decide on a `tests_changed` or `suspect` verdict. The default accepts nothing. */
export async function offerToAccept(context: SubmitContext, verification: Verification, signal: AbortSignal) {
  const { ui, session, feed } = context;
  const { verdict, changed_tests = [], suspicions = [] } = verification;
  const isAboutTests = verdict === "tests_changed";
  const options = [
    { label: "Not now", detail: "/accept-tests does it later" },
    {
      label: isAboutTests ? "Accept them" : "Accept it",
      detail: `the work then counts as ${passingVerdict(verification)}`,
    },
    { label: "Show the diff first" },
    { label: "No, send the model back" },
  ];
  const subjects = [
    isAboutTests && `the changes to ${changed_tests.length === 1 ? changed_tests[0] : "the tests"}`,
    (!isAboutTests || suspicions.length > 0) && "the suspect code",
  ];
  const title = `Accept ${subjects.filter(Boolean).join(", and ")}?`;
  for (;;) {
    const chosen = (await ui.dialogs.ask({ title, options, escape: "leave them" }, signal))?.chosen[0];
    if (chosen === 1) return submit(context, "/accept-tests");
    if (chosen === 3) return context.turns.send(isAboutTests ? REFUSALS.tests : REFUSALS.code, false);
    if (chosen !== 2) return;
    feed.echo("/diff");
    await session.run("/diff");
  }
}

// `!command`: the user's own command, shown like a call, and passed on to the model.

const MAX_BYTES = 256 * 1024;
const MAX_CONTEXT_CHARS = 20_000;

async function runShellCommand({ workspace, session, feed }: SubmitContext, command: string, signal: AbortSignal) {
  const display = { output: "all" } as const;
  const call = {
    id: "!",
    name: "Shell",
    input: { command },
    effect: "execute" as const,
    paths: [],
    title: command,
    display,
  };
  const decoder = new StringDecoder();
  feed.onEvent({ ...call, type: "tool_start" });
  const onOutput = (chunk: Buffer) => feed.onEvent({ type: "tool_progress", id: call.id, text: decoder.write(chunk) });
  const job = { command: `exec 2>&1; ${command}`, shell: "bash", signal, onOutput, maxBytes: MAX_BYTES };
  const { code, stdout, stderr, stopped, durationMs } = await workspace.exec(job);
  const ending = stopped ? "Interrupted." : code === 0 ? "" : `Exit code ${code}`;
  const text = [(stdout + stderr).trimEnd(), ending].filter(Boolean).join("\n");
  const content = [{ type: "text" as const, text }];
  feed.onEvent({ type: "tool_end", result: { ...call, stage: "run", content, isError: ending !== "", durationMs } });
  session.addContext("shell", clip(`The user ran this command:\n$ ${command}\n${text}`, MAX_CONTEXT_CHARS));
}
