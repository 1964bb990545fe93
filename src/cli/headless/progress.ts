import type { Event } from "../../core/event.ts";
import { textOf } from "../../core/model/message.ts";
import { wasDenied } from "../../core/tools/call.ts";
import { seconds } from "../../core/util/format.ts";
import { oneLine } from "../../core/util/text.ts";
import { checkEnded, checkStarted, summaryOf } from "../../verification/index.ts";
import { inform, warn } from "../output.ts";

const WIDTH = 110;

/** Notices and retries. Unlike progress, these are printed even when stderr is not a terminal. */
export function showWarnings(event: Event): void {
  if (event.type === "notice" && event.level === "warning") warn(event.text);
  if (event.type === "notice" && event.level === "info") inform(event.text);
  if (event.type === "retry") {
    warn(`${event.error} Retry ${event.attempt} of ${event.maxRetries} in ${seconds(event.delayMs)}.`);
  }
}

/** A line for each step of the work. */
export function showProgress(event: Event): void {
  if (event.type === "tool_start") inform(`· ${event.name} ${oneLine(event.title, WIDTH)}`, "dim");
  if (event.type === "tool_end" && event.result.isError) {
    const label = wasDenied(event.result) ? "refused" : "failed";
    inform(`  ${event.result.name} ${label}: ${oneLine(textOf(event.result.content), WIDTH)}`, "yellow");
  }
  const started = checkStarted.read(event);
  const ended = checkEnded.read(event);
  const where = started?.purpose === "work" ? "" : ` (in a scratch copy: ${started?.purpose})`;
  if (started) inform(`· Check ${oneLine(started.command, WIDTH)}${where}`, "dim");
  if (ended?.purpose === "work" && ended.output !== undefined) inform(`  ${summaryOf(ended)}`, "yellow");
}
