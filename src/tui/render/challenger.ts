// The challenger's test, for a person to read. Between models, it travels in a `<file>` block.
import { toneLines } from "./notice.ts";
import { folded, outputLines } from "./text.ts";

const MAX_LINES = 40;

/** What the model was told about a failing test, with its line breaks kept. */
export function challengeLines(feedback: string, width: number): string[] {
  const lines = outputLines(feedback.replace(/^<file path="(.+)">$/gm, "$1:").replace(/^<\/file>$\n?/gm, ""));
  const fold = lines.length > MAX_LINES ? [`  ${folded(lines.length - MAX_LINES)}`] : [];
  return [...toneLines(lines.slice(0, MAX_LINES).join("\n"), "quiet", width), ...fold];
}

/** The challenger's one-line result, which names its test instead of quoting the start of it. */
export function challengerClaim(result: string): string {
  return result.replace(/<file path="([^"]*).*/, "Proposes the test $1");
}
