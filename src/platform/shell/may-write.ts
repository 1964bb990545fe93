import type { Call } from "../../core/tools/call.ts";

/** Whether a call can change files. Fetching a page cannot, nor can a command that only reads. */
export async function mayWrite({ effect, subject }: Pick<Call, "effect" | "subject">): Promise<boolean> {
  if (effect === "read" || effect === "session") return false;
  if (!subject) return true;
  if (!("command" in subject)) return !("url" in subject);
  return !(await import("./index.ts")).isReadOnly(subject.command);
}
