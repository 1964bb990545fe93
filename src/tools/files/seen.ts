// What the model knows of each file, by real path. It is all in the log, so it survives a resume.

import { viewCutTopic } from "../../core/log/conversation.ts";
import { type Entry, fold, type Log } from "../../core/log/log.ts";
import { foldConversation } from "../../core/log/rewind.ts";
import { defineTopic } from "../../core/log/topic.ts";
import { callsOf, textOf } from "../../core/model/message.ts";

interface Version {
  path: string;
  /** Of the bytes. */
  digest: string;
  /** Of the text as the model gets it: decoded, and with secrets redacted. Older logs lack it. */
  textDigest?: string;
}

/** What one Read returned: the lines from `first` to `last`, of which those in `cut` were not whole. */
interface PageRead {
  callId: string;
  first: number;
  last: number;
  cut: number[];
}

/** `digest` is that of the bytes for which the name was last right. */
interface Encoding {
  name: string;
  digest?: string;
}

/** How much of a file the model has seen. */
export type Known = "all" | "part" | "nothing";

export type Seen = ReturnType<typeof trackSeen>;

interface Knowledge {
  version: Version;
  whole: boolean;
  lines: Set<number>;
}

/** A page that the model has yet to get with a request. */
interface PendingPage {
  of: Knowledge;
  callId: string;
  /** False for a Read that the harness made, as for an attached file. */
  isModelsOwn: boolean;
  lines: Set<number>;
  /** Those of its lines that a logged message holds. An extension can shorten a result, or never pass it on. */
  logged: number[];
}

interface State {
  files: Map<string, Knowledge>;
  pending: PendingPage[];
  lastCallIds: string[];
}

const seenTopic = defineTopic<Version & { page?: PageRead; whole?: boolean }>("file_seen");
const encodingTopic = defineTopic<{ path: string; encoding?: Encoding }>("file_encoding");

/** The digests of the sources of a notebook's cells that the model has read or written. */
const cellsTopic = defineTopic<{ path: string; digests: string[] }>("cells_seen");
/** By index: the digest of the source that the model takes to be there. Empty where it has seen no cell. */
const cellOrderTopic = defineTopic<{ path: string; digests: string[] }>("cell_order");

export function trackSeen(log: Log) {
  const state = foldConversation<State>(log, () => ({ files: new Map(), pending: [], lastCallIds: [] }), advance);
  const encodings = fold(log, new Map<string, Encoding | undefined>(), (all, entry) => {
    const note = encodingTopic.read(entry);
    return note ? all.set(note.path, note.encoding) : all;
  });
  const cells = foldConversation(
    log,
    () => new Set<string>(),
    (all, entry) => {
      const note = cellsTopic.read(entry);
      for (const digest of note?.digests ?? []) all.add(`${digest} ${note?.path}`);
      return viewCutTopic.read(entry) ? new Set<string>() : all;
    },
  );
  const cellOrders = foldConversation(
    log,
    () => new Map<string, string[]>(),
    (all, entry) => {
      const note = cellOrderTopic.read(entry);
      return note ? all.set(note.path, note.digests) : all;
    },
  );
  return {
    /** Those that were read or changed last come last. */
    paths: () => [...state().files.keys()],
    /** Of the file as the model last read or changed it. */
    digestOf: (path: string) => state().files.get(path)?.version.digest,
    /** Tells whether a line of this text, counted from 1, is in the model's view. */
    linesOf(path: string, textDigest: string): (line: number) => boolean {
      const { files, pending } = state();
      const known = files.get(path);
      if (!known || known.version.textDigest !== textDigest) return () => false;
      // A program that calls Read and then Write has the page at once. The model has it only with its next request.
      const pages = pending.filter((page) => page.of === known && !page.isModelsOwn);
      return (line) => known.whole || known.lines.has(line) || pages.some((page) => page.lines.has(line));
    },
    recordRead: (version: Version, page: PageRead) => void log.append(seenTopic.note({ ...version, page })),
    /** `whole` says that the model knows every line of the changed file. */
    recordChange: (version: Version, whole: boolean) => void log.append(seenTopic.note({ ...version, whole })),
    knowsCell: (path: string, digest: string) => cells().has(`${digest} ${path}`),
    recordCells: (path: string, digests: string[]) => void log.append(cellsTopic.note({ path, digests })),
    cellOrderOf: (path: string) => cellOrders().get(path) ?? [],
    setCellOrder: (path: string, digests: string[]) => void log.append(cellOrderTopic.note({ path, digests })),
    encodingOf: (path: string) => encodings().get(path),
    setEncoding(path: string, encoding: Encoding | undefined) {
      const known = encodings().get(path);
      if (known?.name === encoding?.name && known?.digest === encoding?.digest) return;
      log.append(encodingTopic.note({ path, encoding }));
    },
  };
}

function advance(state: State, entry: Entry): State {
  if (entry.type === "user") noteLoggedLines(state.pending, entry);
  if (entry.type === "assistant") {
    for (const page of state.pending.splice(0)) for (const line of page.logged) page.of.lines.add(line);
    state.lastCallIds = callsOf(entry.message).map(({ id }) => id);
  }
  if (viewCutTopic.read(entry)) {
    // A summary of a file is not enough to write it out again.
    for (const [path, { version }] of state.files) state.files.set(path, { version, whole: false, lines: new Set() });
  }
  const note = seenTopic.read(entry);
  if (!note) return state;

  const { page, whole = false, ...version } = note;
  const earlier = state.files.get(version.path);
  const isSameText = page && earlier && earlier.version.textDigest === version.textDigest;
  const known = isSameText ? earlier : { version, whole, lines: new Set<number>() };
  known.version = version;
  state.files.delete(version.path);
  state.files.set(version.path, known);
  if (page) {
    const isModelsOwn = state.lastCallIds.includes(page.callId);
    state.pending.push({ of: known, callId: page.callId, isModelsOwn, lines: wholeLinesOf(page), logged: [] });
  }
  return state;
}

function wholeLinesOf({ first, last, cut }: PageRead): Set<number> {
  const lines = new Set<number>();
  for (let line = first; line <= last; line++) lines.add(line);
  for (const line of cut) lines.delete(line);
  return lines;
}

function noteLoggedLines(pages: readonly PendingPage[], { message }: Extract<Entry, { type: "user" }>): void {
  for (const page of pages) {
    const results = message.content.flatMap((block) =>
      block.type === "tool_result" && block.tool_use_id === page.callId ? block.content : [],
    );
    for (const [, number] of textOf(page.isModelsOwn ? results : message.content).matchAll(/^(\d+)\u2192/gm)) {
      if (page.lines.has(Number(number))) page.logged.push(Number(number));
    }
  }
}
