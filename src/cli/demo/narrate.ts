import type { Terminal } from "../../core/event.ts";
import { textOf } from "../../core/model/message.ts";
import { oneLine } from "../../core/util/text.ts";
import { createSession } from "../../sdk/create-session.ts";
import type { SessionOptions } from "../../sdk/options.ts";
import { EXIT, exitCodeOf } from "../exit-code.ts";
import { showWarnings } from "../headless/progress.ts";
import { complain, print, printVerdict } from "../output.ts";
import { watchSignals } from "../signals.ts";

const FEEDBACK_LINES = 9;

/** Runs one prompt in a sample project, and shows who says what. Returns the exit code. */
export async function narrate(prompt: string, speaker: string, options: SessionOptions): Promise<number> {
  const interruption = watchSignals();
  const session = await createSession({
    checks: ["npm test --silent"],
    permissionMode: "acceptEdits",
    allowedTools: ["Bash(npm test *)"],
    ...options,
  });
  interruption.signal.addEventListener("abort", session.abort);
  let terminal: Terminal | undefined;
  print(`you: ${prompt}`, "bold");
  try {
    for await (const event of session.prompt(prompt)) {
      showWarnings(event);
      if (event.type === "terminal") terminal = event;
      if (event.type === "tool_start") print(`  · ${event.name} ${oneLine(event.title, 90)}`, "dim");
      if (event.type !== "message") continue;
      const { entry } = event;
      const text = textOf(entry.message.content);
      if (entry.type === "assistant" && text) print(`${speaker}: ${text}`);
      if (entry.type === "user" && entry.isMeta) print(`harness: ${excerpt(text)}`, "yellow");
    }
  } finally {
    await session.close();
  }
  print();
  if (terminal?.verification) printVerdict(terminal.verification);
  if (terminal?.message && terminal.reason !== "unverified") complain(terminal.message);
  return interruption.exitCode ?? (terminal ? exitCodeOf(terminal) : EXIT.unfinished);
}

function excerpt(labelled: string): string {
  const lines = labelled
    .split("\n")
    .slice(1, -1)
    .filter((line) => line.trim() !== "");
  const shown = lines.length > FEEDBACK_LINES ? [...lines.slice(0, FEEDBACK_LINES), "…"] : lines;
  return shown.join("\n         ");
}
