// Who is doing what in the checkout that the children share.

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { createMutex } from "../../core/util/mutex.ts";
import { realPath } from "../../platform/files/real-path.ts";
import { openTrees, type Trees } from "../../platform/git/trees/index.ts";
import { filesOf, isReadOnly, parseScript, writes } from "../../platform/shell/index.ts";
import type { CallFacts, SubagentContext } from "./types.ts";

/** One turn of one agent. */
export interface TurnActivity {
  id: string;
  isWorker: boolean;
  /** The files that it set out to write, by their real paths. */
  files: Set<string>;
  /** Whether it ran something that may have written anywhere. */
  mayWriteAnywhere: boolean;
  /** The other turns that ran at some time during this one. */
  overlapping: Set<TurnActivity>;
}

export type SharedCheckout = ReturnType<typeof createCheckout>;

export function createCheckout({ host, processes, state, mayCopy }: SubagentContext) {
  const running = new Set<TurnActivity>();
  let trees: Promise<Trees> | undefined;

  function enter(id: string, isWorker: boolean): TurnActivity {
    const activity: TurnActivity = {
      id,
      isWorker,
      files: new Set(),
      mayWriteAnywhere: false,
      overlapping: new Set(running),
    };
    for (const other of running) other.overlapping.add(activity);
    running.add(activity);
    return activity;
  }

  function leave(activity: TurnActivity) {
    running.delete(activity);
    activity.overlapping.clear();
  }

  return {
    enter,
    leave,
    cwd: host.identity.cwd,
    trees: () => (trees ??= openTrees(processes, host.identity.cwd, state, mayCopy)),
    /** Another worker that is editing this file. */
    holderOf: (path: string, asker?: TurnActivity) =>
      [...running].find((other) => other !== asker && other.isWorker && other.files.has(path)),
    /** Records a write by the parent itself, so that it is not attributed to a child that is running at the time. */
    noteParentCall(call: CallFacts) {
      if (running.size === 0 || call.tool.delegates) return;
      const { files, mayWriteAnywhere } = writesOf(call);
      if (files.length === 0 && !mayWriteAnywhere) return;
      const own = enter("you", false);
      own.files = new Set(files);
      own.mayWriteAnywhere = mayWriteAnywhere;
      leave(own);
    },
    /** Held while a change is applied or discarded. Two merges at once would not see their conflicts with each other. */
    mergeLock: createMutex(),
  };
}

/** The files that a call is seen to write, and whether it may write others. */
export function writesOf({ tool, effect, subject }: CallFacts): { files: string[]; mayWriteAnywhere: boolean } {
  if (effect === "read" || effect === "session") return { files: [], mayWriteAnywhere: tool.delegates === "spawn" };
  if (subject && "path" in subject) return { files: [realPath(subject.path)], mayWriteAnywhere: effect !== "write" };
  if (!subject || !("command" in subject)) return { files: [], mayWriteAnywhere: !tool.neverWrites };
  const { commands, redirects } = parseScript(subject.command, { cwd: subject.cwd, env: {} });
  const files = [...commands.flatMap(filesOf), ...redirects]
    .filter(writes)
    .filter(({ word }) => word.known && !word.glob)
    .flatMap(({ word, folders }) => folders.map((folder) => realPath(resolve(folder, word.text))));
  // A folder belongs to no one agent, so a path that `mkdir` may be about to create is left out.
  const makesFolders = commands.some(({ words }) => words[0]?.text === "mkdir");
  return {
    // A path that does not exist yet counts as a file, unless the command makes folders.
    files: files.filter((path) => orUndefined(() => statSync(path).isFile()) ?? !makesFolders),
    mayWriteAnywhere: !isReadOnly(subject.command),
  };
}
