// The commands that belong to the terminal. All others are the session's.
import { oneLine, type Workspace } from "../sdk/front-end.ts";
import type { Listed } from "./input/completion.ts";
import { bold, cyan, plain } from "./render/style.ts";
import { clean, hang, pad } from "./render/text.ts";
import type { Ui } from "./ui.ts";

export interface OwnCommand extends Listed {
  run(args: string): unknown;
}

/** Why a conversation is left: for another, new or stored, or for good. */
export type Departure = { resume?: string } | "exit";

interface Context {
  ui: Ui;
  folder: Workspace;
  sessionId: string;
  commands(): readonly Listed[];
  doctor(): Promise<unknown>;
  workers(): Promise<void>;
  leave(departure: Departure): void;
}

const KEYS = [
  ["Enter", "Send. During a run, steer it at the next step"],
  ["Ctrl-J", "New line; also Shift-Enter, Alt-Enter, or \\ and Enter"],
  ["↑ ↓", "Earlier input"],
  ["@file", "Complete a path, and attach the file"],
  ["!command", "Run it yourself, and show the model its output"],
  ["Esc", "Interrupt. Before any reply, take the prompt back"],
  ["Shift-Tab", "Change the permission mode"],
  ["Ctrl-O", "The whole transcript, with thinking and output"],
  ["Ctrl-C", "Clear the draft or interrupt; twice to quit"],
];

export function ownCommands({ ui, folder, sessionId, commands, doctor, workers, leave }: Context): OwnCommand[] {
  async function resume(id: string): Promise<void> {
    const chosen = id || (await pickSession(ui, folder, sessionId));
    if (chosen) leave({ resume: chosen });
  }
  return [
    { name: "help", description: "List the commands and keys", run: () => ui.screen.print(help(commands())) },
    { name: "clear", aliases: ["new"], description: "Start a new session", run: () => leave({}) },
    { name: "resume", argumentHint: "[id]", description: "Go on with an earlier session", run: resume },
    { name: "workers", description: "Open a worker's transcript, or kill it", run: workers },
    { name: "doctor", description: "Show what is loaded, and what is wrong", run: () => ui.screen.lend(doctor) },
    { name: "exit", aliases: ["quit"], description: "Quit", run: () => leave("exit") },
  ];
}

export async function pickSession(
  ui: Ui,
  folder: Workspace,
  except?: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const sessions = folder.sessions().filter(({ id }) => id !== except);
  if (sessions.length === 0) return void ui.say("There is no earlier session in this folder.");
  const options = sessions.map(({ title, updatedAt }) => ({ label: title, detail: ago(updatedAt).padStart(8) }));
  const reply = await ui.dialogs.ask({ title: "Go on with which session?", options, searchable: true }, signal);
  return sessions[reply?.chosen[0] ?? -1]?.id;
}

function ago(time: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes}m ago`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / (24 * 60))}d ago`;
}

function help(commands: readonly Listed[]) {
  const rowOf = ({ name, argumentHint = "", description }: Listed) => {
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
