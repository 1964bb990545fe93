import type { Call } from "../../core/tools/call.ts";
import type { ToolTraits } from "../../core/tools/tool.ts";

/** Whether a call can change files. Reading the web cannot, nor can a command that only reads. */
export async function mayWrite({
  effect,
  subject,
  tool,
}: Pick<Call, "effect" | "subject"> & { tool: ToolTraits }): Promise<boolean> {
  if (effect === "read" || effect === "session") return false;
  if (!subject) return !tool.usesNetwork;
  if (!("command" in subject)) return !("url" in subject);
  return mayCommandWrite(subject.command);
}

/** False only for a shell command that is known to change no file. */
export async function mayCommandWrite(command: string): Promise<boolean> {
  return !(await import("./index.ts")).isReadOnly(command);
}
