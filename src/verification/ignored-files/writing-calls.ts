// The calls in an agent's log that may have written files. Claude Code's transcripts have the same shape as our logs.
import { basename, resolve } from "node:path";
import type { Entry, Log } from "../../core/log/log.ts";
import type { Call } from "../../core/tools/call.ts";
import { CLOCK_LAG_MS } from "../../platform/checkpoints/file-state.ts";
import { childCallRan } from "../topics.ts";

export interface WritingCall {
  /** When it ran, in milliseconds since 1970. */
  from: number;
  to: number;
  /** The files that it writes by hand: with Edit, Write, `sed -i`, `tee` or a redirect. Absolute. */
  paths: string[];
  /** Whether it can write other files too, as any program can. */
  runsPrograms: boolean;
  command?: string;
  /** What a Write call wrote. */
  text?: string;
  /** Whether a Write call's result says that the file is new. */
  created?: boolean;
}

/** A transcript holds only the names of tools. */
const READS_ONLY =
  /^(Read|Glob|Grep|LSP|Web(Fetch|Search)|TodoWrite|Task(Create|Update|List|Get)|ToolSearch|AskUserQuestion|(Enter|Exit)PlanMode)$/;
const EDITS_ONE_FILE = /^(Edit|MultiEdit|NotebookEdit|Write)$/;
/** A command that leaves a program running. */
const DETACHES = /(?<![&>|<])&(?![&>])\s*($|[\s)])|\b(setsid|disown)\b/;

const loadShell = () => import("../../platform/shell/index.ts");

export async function writingCalls(entries: readonly Entry[], cwd: string): Promise<WritingCall[]> {
  const calls: WritingCall[] = [];
  const byId = new Map<string, WritingCall>();
  const inBackground = new Set<WritingCall>();
  const now = Date.now();
  // Only our own log says which calls were approved, and when. In other transcripts, a call runs from when it was made.
  const approvedIds = new Set(entries.flatMap((entry) => (entry.type === "intent" ? entry.callId : [])));
  for (const entry of entries) {
    const time = Date.parse(entry.timestamp);
    const from = time - CLOCK_LAG_MS;
    const to = time + 1;
    const approved = entry.type === "intent" && byId.get(entry.callId);
    if (approved) approved.from = from;
    const ofChild = childCallRan.read(entry);
    if (ofChild) {
      const call = { ...ofChild, from: ofChild.from - CLOCK_LAG_MS, to: ofChild.goesOn ? now : to };
      calls.push(call);
      if (ofChild.goesOn) inBackground.add(call);
    }
    // A call in the background goes on after its result, so it is taken to last until the end of the run.
    if (entry.type === "terminal") {
      for (const call of inBackground) call.to = to;
      inBackground.clear();
    }
    for (const block of entry.type === "assistant" || entry.type === "user" ? entry.message.content : []) {
      const ended = block.type === "tool_result" && byId.get(block.tool_use_id);
      if (ended) ended.created = resultOf(entry).type === "create";
      // The user can send a command to the background after it has started, which only its result shows.
      if (ended && resultOf(entry).backgroundTaskId !== undefined) inBackground.add(ended);
      if (ended && !inBackground.has(ended)) ended.to = to;
      if (block.type !== "tool_use") continue;
      // Some models use an id again.
      byId.delete(block.id);
      if (READS_ONLY.test(block.name)) continue;
      if (approvedIds.size > 0 && !approvedIds.has(block.id)) continue;
      const input = Object(block.input);
      const command = block.name === "Bash" && typeof input.command === "string" ? input.command : undefined;
      if (command !== undefined && (await loadShell()).isReadOnly(command)) continue;
      const paths = await pathsWrittenBy(block.name, input, cwd);
      const text = typeof input.content === "string" ? input.content : undefined;
      const call = { from, to: now, paths, runsPrograms: !EDITS_ONE_FILE.test(block.name), command, text };
      calls.push(call);
      byId.set(block.id, call);
      if (goesOn(input)) inBackground.add(call);
    }
  }
  return calls;
}

function goesOn({ run_in_background, command }: Record<string, unknown>): boolean {
  return Boolean(run_in_background) || (typeof command === "string" && DETACHES.test(command));
}

function resultOf(entry: Entry): Record<string, unknown> {
  return entry.type === "user" ? Object(entry.toolUseResult) : {};
}

/** A child has a log of its own, so each of its calls that may write is noted in the session's. */
export async function logChildCall(log: Log, { name, input }: Call, cwd: string, from: number): Promise<void> {
  const command = name === "Bash" && typeof input.command === "string" ? input.command : undefined;
  const paths = await pathsWrittenBy(name, input, cwd);
  log.append(
    childCallRan.note({ from, paths, runsPrograms: !EDITS_ONE_FILE.test(name), command, goesOn: goesOn(input) }),
  );
}

export async function pathsWrittenBy(name: string, input: Record<string, unknown>, cwd: string): Promise<string[]> {
  const { notebook_path, file_path = notebook_path, command } = input;
  if (EDITS_ONE_FILE.test(name) && typeof file_path === "string") return [resolve(cwd, file_path)];
  if (name !== "Bash" || typeof command !== "string" || !/>|\b(sed|tee)\b/.test(command)) return [];
  const { filesOf, parseScript } = await loadShell();
  const { commands, redirects } = parseScript(command, { cwd, env: {} });
  const editors = commands.filter(({ words }) => /^(sed|tee)$/.test(basename(words[0]?.text ?? "")));
  return [...redirects, ...editors.flatMap(filesOf)]
    .filter(({ access }) => access === "write")
    .flatMap(({ word, folders }) => folders.map((folder) => resolve(folder, word.text)));
}

export const ranAt = ({ from, to }: WritingCall, time = 0): boolean => time >= from && time <= to;
