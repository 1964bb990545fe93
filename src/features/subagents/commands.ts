// What the user's commands /workers and /kill do.
import { UsageError } from "../../core/errors.ts";
import { folded, oneLine, unquoted } from "../../core/util/text.ts";
import type { Pool } from "./pool.ts";
import { listOf } from "./report.ts";
import type { WorkerStatus } from "./topics.ts";
import type { SubagentContext } from "./types.ts";

const MAX_DIFF_CHARS = 200_000;

export function userCommands(context: SubagentContext, pool: Pool) {
  /** A child from before the session was resumed no longer runs, but its changes are known. */
  function known(): WorkerStatus[] {
    const all = [...pool.earlier, ...[...pool.children.values()].map((child) => child.status())];
    return [...new Map(all.map((one) => [one.id, one])).values()];
  }

  /** An id wins over a label. */
  function named(name: string): WorkerStatus[] {
    const matches: ((one: WorkerStatus) => boolean)[] = [
      ({ id }) => id === name,
      ({ id }) => folded(id) === folded(name),
      ({ label }) => folded(label) === folded(name),
      ({ label }) => folded(label) === folded(unquoted(name)),
    ];
    return matches.map((match) => known().filter(match)).find((found) => name !== "" && found.length > 0) ?? [];
  }

  /** Reads `<id or label> [action]`. */
  function parse(command: string, args: string, action: string): { id: string; hasAction: boolean } {
    const typed = args.trim();
    const [, start = "", lastWord = ""] = /^(.*\S)\s+(\S+)$/s.exec(typed) ?? [];
    const endsInAction = folded(lastWord) === action;
    // A label can itself end in the action's word.
    const hasAction = endsInAction && (named(typed).length === 0 || known().some(({ id }) => id === start));
    const name = hasAction ? start : typed;
    const [worker, ...alike] = named(name);
    if (worker && alike.length === 0) return { id: worker.id, hasAction };
    if (worker) {
      const ids = [worker, ...alike].map(({ id }) => id).join(", ");
      throw new UsageError(`${JSON.stringify(name)} is the label of ${ids}. Give the id of one.`);
    }
    if (!hasAction && named(start).length > 0) {
      throw new UsageError(
        `After the worker, ${command} takes "${action}" or nothing, not ${JSON.stringify(lastWord)}.`,
      );
    }
    const names = known().map(({ id, label }) => `${id} (${oneLine(label, 40)})`);
    const choices = names.length > 0 ? `There are: ${names.join(", ")}.` : "There are no workers.";
    throw new UsageError(`${command} takes a worker's id or label, not ${JSON.stringify(name)}. ${choices}`);
  }

  return {
    async workers(args: string): Promise<string> {
      if (args === "") return listOf([...pool.children.values()].map((child) => child.status()));
      const { id, hasAction: restores } = parse("/workers", args, "restore");
      if (restores) return (await import("./discard.ts")).restoreChanges(context, pool, id);
      return (await import("./diff.ts")).diffOf(context, pool, id, { maxChars: MAX_DIFF_CHARS });
    },
    async kill(args: string): Promise<string> {
      const { id, hasAction: discards } = parse("/kill", args, "discard");
      await pool.children.get(id)?.kill();
      if (!discards) return `${id} is stopped.`;
      const { discardChanges } = await import("./discard.ts");
      return `${id} is stopped.\n${await discardChanges(context, pool, id, "user")}`;
    },
  };
}
