import { readdirSync, readFileSync } from "node:fs";
import { orUndefined } from "../../core/errors.ts";
import { tagOf } from "./tag.ts";

export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  name: string;
  argv: string[];
  tag: string | undefined;
}

/**
 * The live processes that are no older than this one, since an older one cannot be ours. That holds in the reaper too:
 * it replaces the watchdog by `exec`, and so keeps its start time. Environments are never read.
 */
export function processTable(): ProcessInfo[] {
  const since = statOf("self")?.startedAt ?? 0;
  return readdirSync("/proc").flatMap((entry) => (/^\d+$/.test(entry) ? (inspect(Number(entry), since) ?? []) : []));
}

function inspect(pid: number, since: number): ProcessInfo | undefined {
  const stat = statOf(pid);
  if (!stat || stat.startedAt < since || stat.state === "Z" || stat.group === 0) return undefined;
  const argv = read(pid, "cmdline")?.split("\0");
  return argv && { pid, parent: stat.parent, group: stat.group, name: stat.name, argv, tag: tagOf(pid) };
}

/** Undefined if the process is gone, or there is no /proc. */
export function statOf(pid: number | "self") {
  const stat = read(pid, "stat");
  if (!stat) return undefined;
  const nameEnd = stat.lastIndexOf(")");
  const [state, parent, group, ...rest] = stat.slice(nameEnd + 2).split(" ");
  const name = stat.slice(stat.indexOf("(") + 1, nameEnd);
  return { name, state, parent: Number(parent), group: Number(group), startedAt: Number(rest[16]) };
}

function read(pid: number | "self", file: string): string | undefined {
  return orUndefined(() => readFileSync(`/proc/${pid}/${file}`, "utf8"));
}
