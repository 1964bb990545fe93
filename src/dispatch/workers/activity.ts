import { oneLine } from "../../core/util/text.ts";

const TELLING = ["skill", "command", "file_path", "pattern", "description", "url"];

/** A tool call in one line, for the status table. */
export function describeCall(name: string, input: Record<string, unknown>): string {
  const subject = TELLING.map((key) => input[key]).find((value) => typeof value === "string");
  return oneLine(`${name} ${subject ?? ""}`, 120);
}
