// Puts a child's call, or a write that the harness makes for a child, before the parent's rules and guards.
import * as z from "zod";
import type { Host } from "../../core/extension.ts";
import type { Call } from "../../core/tools/call.ts";
import type { Tool } from "../../core/tools/tool.ts";
import type { CallFacts, SubagentContext } from "./types.ts";

/** Tells the parent's guards, of which the gate is one, that a call is about to change files. */
export async function announceCall({ host, guards }: SubagentContext, facts: CallFacts): Promise<void> {
  for (const guard of guards) await guard.beforeRun?.(asCall(host, facts));
}

/** What the rules say of a change to this file, by whichever file tool they are easiest on. */
export async function rulingOnWrite(host: Host, file_path: string): Promise<"deny" | "ask" | undefined> {
  const input = { file_path, content: "", old_string: "", new_string: "" };
  const rulings = await Promise.all(["Edit", "Write"].map((tool) => host.judge(tool, input)));
  if (rulings.some(({ decision }) => decision === "allow" || decision === "open")) return undefined;
  return rulings.every(({ decision }) => decision === "deny") ? "deny" : "ask";
}

export function asCall(host: Host, facts: CallFacts): Call {
  return { ...facts, tool: host.tools().find(({ name }) => name === facts.name) ?? standIn(facts) };
}

/** Represents, to the parent's guards, a tool that only the child has. */
function standIn({ name, effect, tool }: CallFacts): Tool {
  const run = () => Promise.reject(new Error(`${name} is a tool of the child that calls it.`));
  return { ...tool, name, effect, description: "", schema: z.unknown(), run };
}
