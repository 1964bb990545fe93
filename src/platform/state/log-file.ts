import { closeSync, openSync, readFileSync, writeSync } from "node:fs";
import { messageOf, UsageError } from "../../core/errors.ts";
import { type Entry, LOG_VERSION, type LogStore } from "../../core/log/log.ts";
import type { Message } from "../../core/model/message.ts";
import { isObject } from "../../core/util/json.ts";
import { tryLock } from "../files/lock.ts";

const NEWLINE = 0x0a;
const UTF8 = new TextDecoder();

/** Opens a log for appending, as its only writer. */
export function openLogFile(path: string): LogStore {
  const lock = tryLock(`${path}.lock`);
  if ("heldBy" in lock) {
    throw new UsageError(`This session is open in process ${lock.heldBy}. Close it there, or add --fork-session.`);
  }
  try {
    const file = openSync(path, "a+", 0o600);
    const bytes = readFileSync(file);
    // After a crash or a failed write the last line may be half there. The next record starts afresh.
    let torn = bytes.length > 0 && bytes.at(-1) !== NEWLINE;
    // The number of a closed descriptor is reused, so it may by then belong to any other file of this process.
    let closed = false;
    return {
      path,
      existing: parseLog(bytes, path).filter(isWhole),
      write(entry) {
        if (closed) throw new Error(`Cannot write the session log ${path}: it is closed.`);
        const line = Buffer.from(`${torn ? "\n" : ""}${JSON.stringify(entry)}\n`);
        torn = true;
        try {
          for (let written = 0; written < line.length; ) written += writeSync(file, line, written);
        } catch (error) {
          throw new Error(`Cannot write the session log ${path}: ${messageOf(error)}`);
        }
        torn = false;
      },
      close() {
        if (closed) return;
        closed = true;
        closeSync(file);
        lock.release();
      },
    };
  } catch (error) {
    lock.release();
    throw error;
  }
}

/** Reads a log without taking it over. With `containing`, only the lines that hold that text are parsed. */
export function readLogFile(path: string, containing?: string): Entry[] {
  return parseLog(readFileSync(path), path, containing);
}

/**
 * Skips any line that is not a whole record, which is a write that never finished. It also reads Claude Code's logs.
 */
export function parseLog(bytes: Buffer, path: string, containing?: string): Entry[] {
  const entries: Entry[] = [];
  for (let start = 0; start < bytes.length; ) {
    const newline = bytes.indexOf(NEWLINE, start);
    const end = newline < 0 ? bytes.length : newline;
    const line = bytes.subarray(start, end);
    const entry = containing && !line.includes(containing) ? undefined : parseEntry(UTF8.decode(line));
    if (entry?.type === "session" && entry.version > LOG_VERSION) {
      throw new UsageError(`${path} has log format ${entry.version}, from a newer Gaffer. Upgrade to open it.`);
    }
    if (entry) entries.push(entry);
    start = end + 1;
  }
  return entries;
}

function parseEntry(line: string): Entry | undefined {
  try {
    const entry = JSON.parse(line);
    const isMessage = entry.type === "user" || entry.type === "assistant";
    return typeof entry.type === "string" && (!isMessage || Array.isArray(entry.message.content)) ? entry : undefined;
  } catch {
    return undefined;
  }
}

/** Whether a record has the fields that a session relies on. A damaged one may still be valid JSON. */
function isWhole(entry: Entry): boolean {
  if (entry.type === "note") return "data" in entry;
  if (entry.type === "usage") return isObject(entry.usage);
  if (entry.type !== "user" && entry.type !== "assistant") return true;
  const { role, content } = entry.message;
  if (role !== entry.type || !content.every(isWholeBlock)) return false;
  if (entry.type === "user") return typeof entry.source === "string";
  return typeof entry.message.model === "string" && isObject(entry.message.usage);
}

function isWholeBlock(block: Message["content"][number]): boolean {
  if (!isObject(block as unknown)) return false;
  if (block.type === "text") return typeof block.text === "string";
  if (block.type === "thinking") return typeof block.thinking === "string";
  if (block.type === "tool_use")
    return typeof block.id === "string" && typeof block.name === "string" && isObject(block.input);
  if (block.type === "tool_result")
    return typeof block.tool_use_id === "string" && Array.isArray(block.content) && block.content.every(isWholeBlock);
  return (block.type === "image" || block.type === "document") && typeof block.source?.data === "string";
}
