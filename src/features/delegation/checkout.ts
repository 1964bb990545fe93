// Who is doing what in the checkout that the children share.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { oneAtATime } from "../../core/in-turn.ts";
import { realPath } from "../../platform/real-path.ts";
import { filesOf, isReadOnly, parseScript } from "../../platform/shell/index.ts";
import { openTrees, type Trees } from "../../platform/tree/index.ts";
import type { CallFacts } from "./parent.ts";
import type { Scope } from "./setup.ts";

/** One turn of one agent. */
export interface Presence {
  id: string;
  isWorker: boolean;
  /** The files that it set out to write, by their real paths. */
  files: Set<string>;
  /** Whether it ran something that may have written anywhere. */
  roamed: boolean;
  /** All who were there at some time during this turn. */
  company: Set<Presence>;
}

export type Checkout = ReturnType<typeof createCheckout>;

export function createCheckout({ host, processes, state, mayCopy }: Scope) {
  const present = new Set<Presence>();
  let trees: Promise<Trees> | undefined;

  function enter(id: string, isWorker: boolean): Presence {
    const presence: Presence = { id, isWorker, files: new Set(), roamed: false, company: new Set(present) };
    for (const other of present) other.company.add(presence);
    present.add(presence);
    return presence;
  }

  function leave(presence: Presence) {
    present.delete(presence);
    presence.company.clear();
  }

  return {
    enter,
    leave,
    cwd: host.identity.cwd,
    trees: () => (trees ??= openTrees(processes, host.identity.cwd, state, mayCopy)),
    /** Another worker that is editing this file. */
    holderOf: (path: string, asker: Presence) =>
      [...present].find((other) => other !== asker && other.isWorker && other.files.has(path)),
    /** The session's own calls blur the picture too. */
    noteOwn(call: CallFacts) {
      if (present.size === 0 || call.name === "Agent") return;
      const { files, roams } = reachOf(call);
      if (files.length > 0 || roams)
        leave(Object.assign(enter("you", false), { files: new Set(files), roamed: roams }));
    },
    /** Two changes that are applied at once would each miss the other. */
    inTurn: oneAtATime(),
  };
}

/** The files that a call is seen to write, and whether it may write others. */
export function reachOf({ name, effect, subject }: CallFacts): { files: string[]; roams: boolean } {
  if (effect === "read" || effect === "session") return { files: [], roams: name === "Agent" };
  if (subject && "path" in subject) return { files: [realPath(subject.path)], roams: effect !== "write" };
  if (!subject || !("command" in subject)) return { files: [], roams: name !== "WebFetch" };
  const { commands, redirects } = parseScript(subject.command, { cwd: subject.cwd, env: {} });
  const files = [...commands.flatMap(filesOf), ...redirects]
    .filter(({ access, word }) => (access === "write" || access === "replace") && word.known && !word.glob)
    .flatMap(({ word, folders }) => folders.map((folder) => realPath(resolve(folder, word.text))));
  // Folders are made and used by all.
  const makesFolders = commands.some(({ words }) => words[0]?.text === "mkdir");
  return { files: files.filter((path) => isFile(path) ?? !makesFolders), roams: !isReadOnly(subject.command) };
}

/** Undefined if there is nothing at the path. */
function isFile(path: string): boolean | undefined {
  try {
    return statSync(path).isFile();
  } catch {
    return undefined;
  }
}
