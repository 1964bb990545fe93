import type { Event, Terminal } from "../../core/event.ts";
import type { Session } from "../../core/session.ts";
import { unlessAborted } from "../../core/util/abort.ts";
import { createSession } from "../../sdk/create-session.ts";
import type { SessionOptions } from "../../sdk/options.ts";
import { EXIT, exitCodeOf } from "../exit-code.ts";
import { complain, inform, print, printJson, printVerdict, warn } from "../output.ts";
import { watchSignals } from "../signals.ts";
import { failedInput, type PromptContent, readContent, streamedPrompts, textPrompt } from "./input.ts";
import { showProgress, showWarnings } from "./progress.ts";
import { answerOf, resultOf } from "./result.ts";
import { streamJson } from "./stream-json.ts";

export interface HeadlessFlags {
  outputFormat?: "text" | "json" | "stream-json";
  inputFormat?: "text" | "stream-json";
  includePartialMessages?: boolean;
  verbose?: boolean;
}

/** Runs each prompt and prints its result. The exit code is the last one's. */
export async function runHeadless(argument: string, options: SessionOptions, flags: HeadlessFlags): Promise<number> {
  const streamed = flags.inputFormat === "stream-json";
  const prompts = promptsFrom(streamed ? argument : await textPrompt(argument), streamed);
  const interruption = watchSignals();
  // Warnings go through `onEvent`, because hooks can also warn between runs and as the session closes.
  const session = await createSession({ ...options, onEvent: showWarnings });
  interruption.signal.addEventListener("abort", session.abort);
  const show = createPrinter(session, flags);
  let code: number = EXIT.ok;
  try {
    while (!interruption.signal.aborted) {
      const next = await unlessAborted(prompts.next(), interruption.signal);
      if (next.done) break;
      const { content, fault } = next.value;
      for await (const event of fault ? [failedInput(fault)] : session.prompt(content)) {
        if (event.type === "terminal") code = interruption.exitCode ?? exitCodeOf(event);
        show(event, code);
      }
    }
  } catch (error) {
    if (!interruption.signal.aborted) throw error;
  } finally {
    await session.close();
  }
  return interruption.exitCode ?? code;
}

async function* promptsFrom(first: string, streamed: boolean): AsyncGenerator<PromptContent> {
  if (first !== "") yield readContent(first);
  if (streamed) yield* streamedPrompts();
}

function createPrinter(session: Session, flags: HeadlessFlags): (event: Event, exitCode: number) => void {
  const { outputFormat = "text" } = flags;
  const linesFor =
    outputFormat === "stream-json" ? streamJson(session, flags.includePartialMessages === true) : undefined;
  const withProgress = !linesFor && (flags.verbose || process.stderr.isTTY);
  return (event, exitCode) => {
    if (withProgress) showProgress(event);
    for (const line of linesFor?.(event) ?? []) printJson(line);
    if (event.type !== "terminal") return;
    warnOfRefusedOrUnchecked(event);
    if (outputFormat === "text") printOutcome(event);
    else printJson(resultOf(session, event, exitCode));
  };
}

/** A run can exit with 0 although calls were refused or its changes were not checked, so say so. */
function warnOfRefusedOrUnchecked({ denials, verification }: Terminal): void {
  if (denials.length > 0) {
    const tools = [...new Set(denials.map((denial) => denial.tool_name))].join(", ");
    warn(`Calls to ${tools} were refused. --allowedTools or --permission-mode allows what no rule or hook forbids.`);
  }
  if (verification?.verdict === "unchecked") warn(`The changes were not checked. ${verification.reason ?? ""}`);
}

/** The answer, then the evidence. */
function printOutcome(terminal: Terminal): void {
  const { structuredOutput, verification, reason, message } = terminal;
  const text = answerOf(terminal);
  const structured = structuredOutput !== undefined;
  if (structured) printJson(structuredOutput);
  else if (text) print(text);
  if (reason === "stopped" && message) inform(message);
  else if (reason === "aborted") inform("Interrupted.");
  else if (!["completed", "stopped", "unverified"].includes(reason)) complain(message ?? reason);
  if (!verification) return;
  const nothingHappened = verification.verdict === "unchanged";
  if (nothingHappened && reason !== "completed") return;
  // A plain answer or a JSON document is often piped to another program, so the verdict goes to stderr.
  const say = nothingHappened || structured ? inform : print;
  if (text && say === print) print();
  printVerdict(verification, say);
}
