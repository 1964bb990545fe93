// The slash commands as the terminal offers them: its own, and the session's.
import { ago } from "../core/util/format.ts";
import { oneLine, unquoted } from "../core/util/text.ts";
import { type CommandInfo, listSessions, type Session, type SessionOptions, type Workspace } from "../sdk/index.ts";
import { bold, cyan, plain } from "./render/style.ts";
import { clean, hang, pad } from "./render/text.ts";
import type { Ui } from "./ui.ts";

export interface TerminalCommand extends CommandInfo {
  /** Set if the terminal handles the command. Otherwise it goes to the session. */
  handle?(args: string): unknown;
}

/** Where the user goes from a conversation: to a new or a stored session, or out of Gaffer. */
export type Destination = { resume?: string } | "exit";

/** What outlasts a conversation. */
export interface App {
  ui: Ui;
  workspace: Workspace;
  /** The options that the terminal was started with. */
  options: SessionOptions;
  doctor(): Promise<unknown>;
  leave(to: Destination): void;
}

const KEYS = [
  ["Enter", "Send. During a run, steer it at the next step"],
  ["Ctrl-J", "New line; also Shift-Enter, Alt-Enter, or \\ and Enter"],
  ["↑ ↓", "Earlier input"],
  ["@path", "Attach a file, its lines (@a.ts:10-20) or a folder's list"],
  ["Ctrl-V", "Attach the clipboard's image. Dragging an image's file works too"],
  ["Ctrl-G", "Edit the draft in $VISUAL or $EDITOR"],
  ["Ctrl-R", "Search earlier input"],
  ["!command", "Run it yourself, and show the model its output"],
  ["Esc", "Interrupt. Before any reply, take the prompt back"],
  ["Esc Esc", "Go back to an earlier turn"],
  ["Ctrl-B", "Send the running command to the background"],
  ["Shift-Tab", "Change the permission mode"],
  ["Ctrl-O", "The whole transcript, with thinking and output"],
  ["Ctrl-C", "Clear the draft or interrupt; twice to quit"],
];

/** Commands that a part of the terminal adds or handles. */
export interface PartCommands {
  /** Commands of the terminal's own. They hide the session's commands of the same name. */
  commands?: TerminalCommand[];
  /** By the name of a session's command: what the terminal does in its place, such as opening a dialog. */
  handlers?: Record<string, (args: string) => unknown>;
}

/** Returns the function that lists all commands, since the session's can change. */
export function createCommands(app: App, session: Session, parts: readonly PartCommands[]) {
  const { ui, options, doctor, leave } = app;
  async function resume(typed: string): Promise<void> {
    const chosen = unquoted(typed) || (await pickSession(ui, options, session.id));
    if (chosen) leave({ resume: chosen });
  }
  const own: TerminalCommand[] = [
    { name: "help", description: "List the commands and keys", handle: () => ui.screen.print(help(list())) },
    { name: "clear", aliases: ["new"], description: "Start a new session", handle: () => leave({}) },
    { name: "resume", argumentHint: "[name or id]", description: "Go on with an earlier session", handle: resume },
    { name: "doctor", description: "Show what is loaded, and what is wrong", handle: () => ui.screen.suspend(doctor) },
    { name: "exit", aliases: ["quit"], description: "Quit", handle: () => leave("exit") },
    ...parts.flatMap(({ commands = [] }) => commands),
  ];
  const handlerByName = new Map(parts.flatMap(({ handlers = {} }) => Object.entries(handlers)));
  const ownNames = new Set(own.flatMap(({ name, aliases = [] }) => [name, ...aliases]));

  function list(): TerminalCommand[] {
    const others = session.commands().filter(({ name }) => !ownNames.has(name));
    return [...own, ...others.map((command) => ({ ...command, handle: handlerByName.get(command.name) }))];
  }
  return list;
}

export async function pickSession(
  ui: Ui,
  { cwd, env }: SessionOptions,
  exceptId?: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const sessions = listSessions({ cwd, env }).filter(({ id }) => id !== exceptId);
  if (sessions.length === 0) {
    ui.say("There is no earlier session in this folder.");
    return undefined;
  }
  const options = sessions.map(({ name, title, updatedAt }) => ({
    label: [name, title].filter(Boolean).join(" · "),
    detail: ago(Date.parse(updatedAt)).padStart(8),
  }));
  const reply = await ui.dialogs.ask({ title: "Go on with which session?", options, searchable: true }, signal);
  return sessions[reply?.chosen[0] ?? -1]?.id;
}

function help(commands: readonly CommandInfo[]) {
  const rowOf = ({ name, argumentHint = "", description }: CommandInfo) => {
    const usage = `/${name} ${argumentHint}`.trimEnd();
    return [usage.length > 22 ? `/${name}` : usage, oneLine(description, 120)];
  };
  const sorted = commands.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const rows = sorted.filter(({ scope }) => !scope).map(rowOf);
  const skills = sorted.filter(({ scope }) => scope).map(rowOf);
  return (width: number) => {
    const column = Math.min(Math.floor(width / 3), Math.max(...rows.map(([usage = ""]) => usage.length)));
    const section = (title: string, entries: string[][]) => [
      "",
      `  ${bold(title)}`,
      ...entries.flatMap(([key = "", text = ""]) =>
        hang(`  ${cyan(pad(clean(key), column))}  `, clean(text), width, plain),
      ),
    ];
    return [
      ...(skills.length > 0 ? section("Skills", skills) : []),
      ...section("Commands", rows),
      ...section("Keys", KEYS),
    ];
  };
}
