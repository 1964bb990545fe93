import { describeCall } from "../../core/tools/describe.ts";
import { oneLine } from "../../core/util/text.ts";

/** A tool call in one line, for the status table. */
export function activityLine(name: string, input: Record<string, unknown>): string {
  return oneLine(`${name} ${describeCall({ input }, "").title}`, 120);
}
