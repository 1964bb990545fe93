// What the user's commands /workers and /kill do.
import { UsageError } from "../../core/errors.ts";
import type { Pool } from "./pool.ts";
import { listOf } from "./report.ts";
import type { SubagentContext } from "./types.ts";

const MAX_DIFF_CHARS = 200_000;

export function userCommands(context: SubagentContext, pool: Pool) {
  /** Reads `<id> [action]`. A child from before the session was resumed no longer runs, but its changes are known. */
  function parse(command: string, args: string, action: string): { id: string; hasAction: boolean } {
    const [typed = "", ...rest] = args.trim().split(/\s+/);
    const ids = [...new Set([...pool.earlier.map((one) => one.id), ...pool.children.keys()])];
    const id = ids.includes(typed) ? typed : ids.find((one) => one.toLowerCase() === typed.toLowerCase());
    if (id === undefined) {
      const known = ids.length > 0 ? `The ids are ${ids.join(", ")}.` : "There are no workers.";
      throw new UsageError(`${command} takes a worker's id, not ${JSON.stringify(typed)}. ${known}`);
    }
    const given = rest.join(" ");
    if (given !== "" && given.toLowerCase() !== action) {
      throw new UsageError(`After the id, ${command} takes "${action}" or nothing, not ${JSON.stringify(given)}.`);
    }
    return { id, hasAction: given !== "" };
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
