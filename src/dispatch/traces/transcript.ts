// An attempt's transcript. It stays on the machine that did the work: a job only says where it is.
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { basename } from "node:path";
import type { Entry } from "../../core/log/log.ts";
import { clip, printable } from "../../core/util/text.ts";
import { workerTopic } from "../../features/subagents/index.ts";
import { isInside } from "../../platform/files/files.ts";
import { parseLog, readLogFile } from "../../platform/state/log-file.ts";
import { type Attempt, factsOf } from "../attempts.ts";
import { type Child, stepsOf } from "./steps.ts";
import type { Step, Transcript } from "./types.ts";

const MAX_MIB = 32;
const MAX_OUTPUT_CHARS = 200_000;

/** `home` is GAFFER_HOME. */
export function transcriptOf(attempt: Attempt, path: string | undefined, home: string): Transcript {
  const { result } = attempt;
  const { machine = hostname() } = factsOf(attempt);
  if (!path && !result && machine !== hostname())
    return { absent: `The transcript is on another machine: ${machine}.` };
  if (!path && result) return { absent: "This attempt left no transcript." };
  if (!path) return { absent: "There is no transcript. No worker has begun on this machine, or its files are gone." };
  const absent = whyUnreadable(path, home, machine);
  if (absent) return { absent };
  return {
    path,
    steps: basename(path) === "log.jsonl" ? sessionSteps(path, home, new Set([path])) : outputSteps(path),
  };
}

/** Records can come from other machines, so a path that leads out of `home` is never read. */
function whyUnreadable(path: string, home: string, machine: string): string | undefined {
  if (existsSync(path) && existsSync(home) && isInside(realpathSync(home), realpathSync(path))) {
    const fits = statSync(path).size <= MAX_MIB * 2 ** 20;
    return fits ? undefined : `The transcript is over ${MAX_MIB} MiB, too large to show. It is at ${path}.`;
  }
  if (machine !== hostname()) return `The transcript is on another machine: ${machine}, at ${path}.`;
  if (!existsSync(path)) return `The transcript is gone: it is no longer at ${path}.`;
  return `The transcript is at ${path}, outside this GAFFER_HOME (${home}).`;
}

function sessionSteps(path: string, home: string, seen: Set<string>): Step[] {
  const entries = readLogFile(path);
  const children = entries.flatMap((entry, after): Child[] => {
    const child = workerTopic.read(entry);
    if (!child?.logPath || seen.has(child.logPath)) return [];
    seen.add(child.logPath);
    const text = whyUnreadable(child.logPath, home, hostname());
    const steps = text ? [{ kind: "output", text } as const] : sessionSteps(child.logPath, home, seen);
    return [{ after, title: `${child.kind} ${child.id}: ${child.label}`, steps }];
  });
  return stepsOf(entries, children);
}

/** Claude Code's stream has the shape of our log, and marks a child's messages with the call that started it. */
function outputSteps(path: string): Step[] {
  const bytes = readFileSync(path);
  const entries: (Entry & { parent_tool_use_id?: string | null })[] = bytes.includes('"type":"assistant"')
    ? parseLog(bytes, path)
    : [];
  if (!entries.some((entry) => entry.type === "assistant"))
    return [{ kind: "output", text: printable(clip(bytes.toString(), MAX_OUTPUT_CHARS)) }];
  const unread = new Map<string | null, Entry[]>();
  for (const entry of entries) {
    const parent = entry.parent_tool_use_id ?? null;
    if (!unread.get(parent)?.push(entry)) unread.set(parent, [entry]);
  }
  const read = (parent: string | null): Step[] => {
    const own = unread.get(parent) ?? [];
    unread.delete(parent);
    const children = own.flatMap((entry, after) =>
      (entry.type === "assistant" ? entry.message.content : []).flatMap((block) =>
        block.type === "tool_use" && unread.has(block.id)
          ? [{ after, title: `subagent: ${block.input.description ?? block.name}`, steps: read(block.id) }]
          : [],
      ),
    );
    return stepsOf(own, children);
  };
  return read(null);
}
