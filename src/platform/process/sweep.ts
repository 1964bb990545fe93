import { basename } from "node:path";
import { sleep } from "../../core/util/abort.ts";
import { type ProcessInfo, processTable } from "./table.ts";
import { PREFIX_DIGITS } from "./tag.ts";

/** Marks a watchdog's command line. It is followed by the watchdog's tag prefix and the tag of the enclosing run. */
export const WATCHDOG_MARK = "gaffer-watchdog";

const SHARED_DAEMONS = ["tmux", "screen", "SCREEN", "gpg-agent"];
const POLL_MS = 15;
const KILL_WAIT_MS = 2000;

export interface Owned {
  /** A whole tag for one command, or a prefix for all of a session's. */
  tag: string;
  groups: readonly number[];
  /** Program names to spare with their descendants, besides the usual shared daemons. */
  keep: readonly string[];
}

/** Sends TERM, then KILL, to what we provably started, and returns when it is gone. */
export async function sweep(owned: Owned, graceMs: number): Promise<void> {
  const tags = new Set([owned.tag]);
  const survivors = () => find(owned, tags);
  const killAt = Date.now() + graceMs;
  // It counts from the first KILL, so that a pause of this process cannot make it give up before that.
  let giveUpAt = Number.POSITIVE_INFINITY;
  const warned = new Set<number>();
  for (let left = survivors(); left.length > 0 && Date.now() < giveUpAt; left = survivors()) {
    const isGraceOver = Date.now() >= killAt;
    for (const target of left) {
      if (isGraceOver) signal(target, "SIGKILL");
      else if (!warned.has(target)) signal(target, "SIGTERM");
      warned.add(target);
    }
    if (isGraceOver) giveUpAt = Math.min(giveUpAt, Date.now() + KILL_WAIT_MS);
    await sleep(POLL_MS);
  }
}

export function anyIsAlive(owned: Owned): boolean {
  return find(owned, new Set([owned.tag])).length > 0;
}

function find(owned: Owned, tags: Set<string>): number[] {
  return process.platform === "linux" ? findByTag(owned, tags) : findByGroup(owned);
}

export function groupIsAlive(group: number): boolean {
  return signal(-group, 0);
}

function signal(target: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(target, name);
  } catch {
    return false;
  }
}

function findByGroup({ groups }: Owned): number[] {
  return groups.filter(groupIsAlive).map((group) => -group);
}

function findByTag({ groups, keep }: Owned, tags: Set<string>): number[] {
  const table = processTable();
  const isOurs = (tag: string | undefined) => tag !== undefined && [...tags].some((own) => tag.startsWith(own));
  // A nested run replaces the tag. Its watchdog says which tag it replaced, and with what.
  for (let known = 0; known < tags.size; ) {
    known = tags.size;
    for (const { argv } of table.filter((one) => one.argv.includes(WATCHDOG_MARK))) {
      const [prefix, enclosing] = argv.slice(argv.indexOf(WATCHDOG_MARK) + 1);
      if (prefix?.length === PREFIX_DIGITS && isOurs(enclosing)) tags.add(prefix);
    }
  }
  const ours = new Map(
    table.filter((one) => isOurs(one.tag) || groups.includes(one.group)).map((one) => [one.pid, one]),
  );
  const isSpared = (one: ProcessInfo | undefined): boolean =>
    one !== undefined && (isKept(one, keep, groups) || isSpared(ours.get(one.parent)));
  return [...ours.values()].filter((one) => !isSpared(one)).map((one) => one.pid);
}

function isKept({ name, argv, group }: ProcessInfo, keep: readonly string[], groups: readonly number[]): boolean {
  const [program = "", script = ""] = argv;
  const title = name.replace(/:.*/, "");
  if ([title, basename(program), basename(script)].some((candidate) => keep.includes(candidate))) return true;
  if (argv.includes("org.gradle.launcher.daemon.bootstrap.GradleDaemon")) return true;
  // The daemon has left our group; a client of the same name has not.
  return !groups.includes(group) && (SHARED_DAEMONS.includes(title) || /^ssh: .*\[mux\]/.test(program));
}
