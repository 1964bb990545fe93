// `/bashes`: what the user can do with the model's commands.
import { UsageError } from "../../core/errors.ts";
import type { Shell } from "./shell.ts";

export async function bashes({ tasks, detach }: Shell, args: string): Promise<string> {
  const [first, second, ...rest] = args.match(/\S+/g) ?? [];
  if (first === undefined) return tasks.list();
  if (first === "stop" && second !== undefined && rest.length === 0) return tasks.stopForUser(second);
  if (first === "stop" || second !== undefined) {
    throw new UsageError("Use /bashes, /bashes <id>, /bashes stop <id> or /bashes detach.");
  }
  if (first !== "detach") return tasks.read(first);
  return detach() ? "Sent to the background." : "No command is running in the foreground.";
}
