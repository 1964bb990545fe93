// Keeps a language server in sync with the files on disk, whoever changed them.
import { statSync } from "node:fs";
import { basename, extname } from "node:path";
import { sleep } from "../../core/util/abort.ts";
import { readText } from "../../platform/files/files.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { type Connection, connect, uriOf } from "./connection.ts";
import type { Server } from "./servers.ts";

export type Project = ReturnType<typeof openProject>;

export const MAX_SOURCE_BYTES = 4 * 2 ** 20;

const PROJECT_FILE =
  /^([tj]sconfig.*\.json|package(-lock)?\.json|yarn\.lock|pnpm-lock\.yaml|pyproject\.toml|pyrightconfig\.json|go\.(mod|sum|work)|Cargo\.(toml|lock)|pubspec\.(yaml|lock))$/;
const CREATED = 1;
const CHANGED = 2;
const DELETED = 3;
const QUIET_MS = 400;
const POLL_MS = 25;
/** A stamp that no file has. */
const NOT_FROM_DISK = "other text";

type Stamps = Map<string, string>;

export function openProject(dependencies: ToolDependencies, server: Server) {
  let connection: Connection | undefined;
  let known: Stamps = new Map();
  const opened: Stamps = new Map();
  let version = 0;
  const languageOf = (path: string) => server.extensionToLanguage[extname(path)];

  const stop = async () => {
    await connection?.stop();
    connection = undefined;
    opened.clear();
  };

  /** A server uses this text in place of the disk for as long as the document is open. No text closes it. */
  const send = async ({ notify, state }: Connection, path: string, text: string | undefined) => {
    const textDocument = { uri: uriOf(path), version: ++version };
    state.diagnostics.delete(path);
    state.at = Date.now();
    if (text === undefined) await notify("textDocument/didClose", { textDocument });
    else if (opened.has(path)) await notify("textDocument/didChange", { textDocument, contentChanges: [{ text }] });
    else
      await notify("textDocument/didOpen", { textDocument: { ...textDocument, languageId: languageOf(path), text } });
    return textDocument;
  };

  const syncDocument = async (to: Connection, path: string) => {
    const stamp = stampOf(path);
    if (opened.get(path) === stamp) return;
    const text = stamp && readText(path, MAX_SOURCE_BYTES);
    const textDocument = await send(to, path, text);
    if (stamp) opened.set(path, stamp);
    else opened.delete(path);
    // Some servers run their full check only on a save.
    const saves = connection?.capabilities.textDocumentSync;
    if (stamp && typeof saves === "object" && saves.save)
      await to.notify("textDocument/didSave", { textDocument, text });
  };

  return {
    stop,
    handles: (path: string) => languageOf(path) !== undefined,
    /** Runs `ask` while the server sees these texts in place of the files. The next `sync` puts the files back. */
    async withTexts<Answer>(to: Connection, texts: ReadonlyMap<string, string>, ask: () => Promise<Answer>) {
      for (const [path, text] of texts) {
        await send(to, path, text);
        opened.set(path, NOT_FROM_DISK);
      }
      return ask();
    },
    /** `files` is the whole workspace as it is now, and `wanted` what the next requests are about. */
    async sync(files: readonly string[], wanted: readonly string[], signal: AbortSignal): Promise<Connection> {
      const now = stampsOf(files.filter((path) => languageOf(path) || PROJECT_FILE.test(basename(path))));
      let changes = changesBetween(known, now);
      // A server with its own file watcher sees new files and configuration at an unknown time, so restart it.
      const structureChanged = changes.some(({ path, type }) => type !== CHANGED || !languageOf(path));
      if (connection?.state.exited || (structureChanged && !connection?.state.watches)) await stop();
      if (!connection) changes = [];
      connection ??= await connect(dependencies, server, signal);
      known = now;
      if (changes.length > 0) {
        const events = changes.map(({ path, type }) => ({ uri: uriOf(path), type }));
        await connection.notify("workspace/didChangeWatchedFiles", { changes: events });
        connection.state.at = Date.now();
      }
      const edited = changes.flatMap(({ path }) => (languageOf(path) ? [path] : []));
      for (const path of new Set([...opened.keys(), ...edited, ...wanted])) await syncDocument(connection, path);
      return connection;
    },
  };
}

/** Waits until the server has no job running and has been silent for a moment. The protocol has no "done". */
export async function waitUntilIdle({ state }: Connection, signal: AbortSignal, isReady = () => true): Promise<void> {
  while (state.jobs.size > 0 || Date.now() - state.at < QUIET_MS || !isReady()) {
    if (state.exited) throw new Error("The language server has exited. The next call starts it again.");
    await sleep(POLL_MS, signal);
  }
}

/** Undefined for a file that is gone or too large to send. */
export function stampOf(path: string): string | undefined {
  const stat = statSync(path, { throwIfNoEntry: false, bigint: true });
  return stat?.isFile() && stat.size <= MAX_SOURCE_BYTES ? `${stat.ino} ${stat.size} ${stat.ctimeNs}` : undefined;
}

function stampsOf(paths: readonly string[]): Stamps {
  return new Map(paths.map((path) => [path, stampOf(path) ?? ""]));
}

function changesBetween(before: Stamps, after: Stamps): { path: string; type: number }[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => before.get(path) !== after.get(path))
    .map((path) => ({ path, type: !before.has(path) ? CREATED : after.has(path) ? CHANGED : DELETED }));
}
