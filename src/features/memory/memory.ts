import { dirname } from "node:path";
import * as z from "zod";
import { type ExtensionFactory, emitWarning } from "../../core/extension.ts";
import { viewCutTopic } from "../../core/log/conversation.ts";
import { foldConversation } from "../../core/log/rewind.ts";
import { defineTopic } from "../../core/log/topic.ts";
import { defineTool } from "../../core/tools/tool.ts";
import { hashOf } from "../../core/util/hash.ts";
import { eachOnce } from "../../core/util/memoize.ts";
import { oneLine } from "../../core/util/text.ts";
import { type Note, readNotes, removeNote, writeNote } from "./notes.ts";
import type { Recalled } from "./recall.ts";

const MAX_NOTE_CHARS = 4_000;
const PREFACE = "Notes from earlier sessions. They may be out of date: check before you rely on one.";

const shownTopic = defineTopic<{ ids: string[] }>("memory-shown");
/** Includes the text, so that a note that changes is shown again. */
const idOf = ({ name, text }: Note) => hashOf(`${name}\n${text}`);

export interface MemoryFolders {
  /** Where notes are saved. */
  own: string;
  /** The project's, if `own` belongs to one piece of work. It is only read. */
  project?: string;
  /** Claude Code's, which is only read. */
  claude?: string;
}

export function memory(folders: MemoryFolders): ExtensionFactory {
  return (host) => {
    const inView = foldConversation(
      host.log,
      () => new Set<string>(),
      (ids, entry) => {
        for (const id of shownTopic.read(entry)?.ids ?? []) ids.add(id);
        return viewCutTopic.read(entry) ? new Set() : ids;
      },
    );
    const markShown = (notes: Note[]) => void host.log.append(shownTopic.note({ ids: notes.map(idOf) }));
    const warn = eachOnce((text) => emitWarning(host, text));
    const allNotes = () => [folders.own, folders.project, folders.claude].flatMap((folder) => readNotes(folder, warn));
    // Notes that were saved for this piece of work are recalled even if they do not match the prompt.
    const isOfThisWork = (note: Note) => folders.project !== undefined && dirname(note.path) === folders.own;
    const isIndex = (note: Note) => note.path === `${folders.claude}/MEMORY.md`;

    async function find(query: string, known: (note: Note) => boolean): Promise<Recalled[]> {
      const notes = allNotes();
      if (notes.length === 0) return [];
      const { recall, recallIndex } = await import("./recall.ts");
      const { window } = host.model();
      const index = notes.filter((note) => isIndex(note) && !inView().has(idOf(note)) && !known(note));
      const topics = notes.filter((note) => !isIndex(note));
      return [...index.map((note) => recallIndex(note, window)), ...recall(topics, query, window, known, isOfThisWork)];
    }

    const waiting = new Map<string, () => boolean>();
    const tools = [memoryTool(folders.own, (query) => find(query, () => false), markShown)];
    const show = () => {
      const lines = allNotes().map(({ name, text }) => `${name}: ${oneLine(text, 100)}`);
      return [...(lines.length > 0 ? lines : ["There are no notes."]), `Notes are saved in ${folders.own}`].join("\n");
    };

    return {
      name: "memory",
      tools: () => tools,
      commands: () => [{ name: "memory", description: "List this project's notes", instant: true, run: show }],
      async onPrompt({ text, command }) {
        if (command?.instant) return undefined;
        const found = await find(text, (note) => inView().has(idOf(note)) || waiting.has(idOf(note)));
        if (found.length === 0) return undefined;
        const notes = found.map(({ note }) => note);
        const withdraw = host.inbox.push({
          source: "memory",
          content: [PREFACE, ...found.map((one) => one.text)].join("\n\n"),
          passive: true,
          onDelivered() {
            markShown(notes);
            for (const note of notes) waiting.delete(idOf(note));
          },
        });
        for (const note of notes) waiting.set(idOf(note), withdraw);
        return undefined;
      },
      onEnd() {
        // Notes that were recalled for a refused prompt or a command must not be sent with the next prompt.
        for (const withdraw of waiting.values()) withdraw();
        waiting.clear();
        return undefined;
      },
    };
  };
}

function memoryTool(folder: string, find: (query: string) => Promise<Recalled[]>, markShown: (notes: Note[]) => void) {
  return defineTool({
    name: "Memory",
    description:
      "Save a lasting fact or user preference for later sessions. A note comes back when a prompt shares its words. One fact a note; no secrets, and nothing that the repository says. Update or forget a note that proves wrong.",
    schema: z.object({
      action: z.enum(["save", "update", "forget", "search"]),
      name: z.string().max(60).default("").describe("A few words. Not for search"),
      text: z.string().trim().max(MAX_NOTE_CHARS).default("").describe("The whole note, or what to search for"),
    }),
    effect: "session",
    neverWrites: true,
    deferred: true,
    async run({ action, name, text }) {
      if (action === "forget") {
        removeNote(folder, name);
        return `Forgot ${name}.`;
      }
      if (!text) throw new Error(`To ${action}, give "text".`);
      if (action === "search") {
        const found = await find(text);
        markShown(found.map(({ note }) => note));
        return found.map((one) => one.text).join("\n\n") || "No note matches.";
      }
      const note = await writeNote(folder, name, text, action === "update");
      markShown([note]);
      return `Saved ${note.name}.`;
    },
  });
}
