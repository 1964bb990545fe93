// Who is doing what in the checkout that the children share.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { createMutex } from "../../core/util/mutex.ts";
import { openTrees, type Trees } from "../../platform/git/trees/index.ts";
import { realPath } from "../../platform/real-path.ts";
import { filesOf, isReadOnly, parseScript } from "../../platform/shell/index.ts";
import type { CallFacts } from "./parent.ts";
import type { SubagentContext } from "./types.ts";

/** One turn of one agent. */
export interface TurnActivity {
  id: string;
  isWorker: boolean;
  /** The files that it set out to write, by their real paths. */
  files: Set<string>;
  /** Whether it ran something that may have written anywhere. */
  mayWriteAnywhere: boolean;
  /** All who were there at some time during this turn. */
  overlapping: Set<TurnActivity>;
}

export type SharedCheckout = ReturnType<typeof createCheckout>;

export function createCheckout({ host, processes, state, mayCopy }: SubagentContext) {
  const present = new Set<TurnActivity>();
  let trees: Promise<Trees> | undefined;

  function enter(id: string, isWorker: boolean): TurnActivity {
    const activity: TurnActivity = {
      id,
      isWorker,
      files: new Set(),
      mayWriteAnywhere: false,
      overlapping: new Set(present),
    };
    for (const other of present) other.overlapping.add(activity);
    present.add(activity);
    return activity;
  }

  function leave(activity: TurnActivity) {
    present.delete(activity);
    activity.overlapping.clear();
  }

  return {
    enter,
    leave,
    cwd: host.identity.cwd,
    trees: () => (trees ??= openTrees(processes, host.identity.cwd, state, mayCopy)),
    /** Another worker that is editing this file. */
    holderOf: (path: string, asker: TurnActivity) =>
      [...present].find((other) => other !== asker && other.isWorker && other.files.has(path)),
    /** The session's own calls blur the picture too. */
    noteOwn(call: CallFacts) {
      if (present.size === 0 || call.name === "Agent") return;
      const { files, mayWriteAnywhere } = reachOf(call);
      if (files.length > 0 || mayWriteAnywhere)
        leave(Object.assign(enter("you", false), { files: new Set(files), mayWriteAnywhere: mayWriteAnywhere }));
    },
    /** Two changes that are applied at once would each miss the other. */
    inTurn: createMutex(),
  };
}

/** The files that a call is seen to write, and whether it may write others. */
export function reachOf({ name, effect, subject }: CallFacts): { files: string[]; mayWriteAnywhere: boolean } {
  if (effect === "read" || effect === "session") return { files: [], mayWriteAnywhere: name === "Agent" };
  if (subject && "path" in subject) return { files: [realPath(subject.path)], mayWriteAnywhere: effect !== "write" };
  if (!subject || !("command" in subject)) return { files: [], mayWriteAnywhere: name !== "WebFetch" };
  const { commands, redirects } = parseScript(subject.command, { cwd: subject.cwd, env: {} });
  const files = [...commands.flatMap(filesOf), ...redirects]
    .filter(({ access, word }) => (access === "write" || access === "replace") && word.known && !word.glob)
    .flatMap(({ word, folders }) => folders.map((folder) => realPath(resolve(folder, word.text))));
  // Folders are made and used by all.
  const makesFolders = commands.some(({ words }) => words[0]?.text === "mkdir");
  return {
    files: files.filter((path) => isFile(path) ?? !makesFolders),
    mayWriteAnywhere: !isReadOnly(subject.command),
  };
}

/** Undefined if there is nothing at the path. */
function isFile(path: string): boolean | undefined {
  try {
    return statSync(path).isFile();
  } catch {
    return undefined;
  }
}
