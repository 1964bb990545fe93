// A tool call: one line, and under it an excerpt of its result.
import { visibleWidth } from "@earendil-works/pi-tui";
import { duration } from "../../core/util/format.ts";
import { count, fieldLines, oneLine } from "../../core/util/text.ts";
import { type CallResult, textOf } from "../../sdk/index.ts";
import { type Hunk, hunkLines, tally } from "./diff.ts";
import { bold, dim, green, red, yellow } from "./style.ts";
import { clean, fit, folded, hang, indent, outputLines, wrap } from "./text.ts";

export type ShownCall = Pick<CallResult, "name" | "input" | "title" | "display">;

const MAX_OUTPUT_LINES = 4;
const MAX_DIFF_LINES = 24;
const REFUSALS: Partial<Record<CallResult["stage"], string>> = {
  rules: "denied by a rule",
  hook: "blocked by a hook",
  approval: "declined",
  skipped: "not run",
};

/** In a narrow window the title is shortened, so that the outcome stays in view. */
export function callLine(mark: string, call: ShownCall, outcome: string, width: number): string {
  const lead = `${mark} ${bold(clean(call.name))}`;
  const end = outcome && `  ${outcome}`;
  const text = call.display?.hidesTitle ? "" : call.title;
  const title = fit(clean(oneLine(text, 400)), width - visibleWidth(lead + end) - 1);
  return fit(`${lead}${title && ` ${title}`}${end}`, width);
}

export function resultLines(result: CallResult, width: number, expanded: boolean): string[] {
  const { display = {}, stage, isError, durationMs } = result;
  const output = outputLines(textOf(result.content));
  const hunks = isError ? undefined : hunksOf(result.data);
  const refusal = REFUSALS[stage];
  // Such a command has not ended, and its text is instructions for the model.
  const { backgroundTaskId } = (result.data ?? {}) as { backgroundTaskId?: string };
  if (backgroundTaskId && !expanded) {
    return [callLine(dim("→"), result, dim(`in the background as ${clean(backgroundTaskId)}`), width)];
  }
  const mark = refusal ? yellow("⊘") : isError ? red("✗") : green("✓");
  const size = isError ? "" : dim(sizeOf(result, output));
  const facts = [
    refusal ? yellow(refusal) : hunks ? tally(hunks) : size,
    durationMs >= 2000 && dim(duration(durationMs)),
  ];
  const head = callLine(mark, result, facts.filter(Boolean).join(" "), width);
  const margin = `  ${dim("│")} `;
  const room = width - 4;

  if (hunks) {
    const hidden = expanded ? 0 : hunks.reduce((total, { lines }) => total + lines.length, -MAX_DIFF_LINES);
    const rows = hunkLines(hunks, width - 2, hidden > 0 ? MAX_DIFF_LINES : undefined);
    return [head, ...indent(hidden > 0 ? [...rows, folded(hidden)] : rows)];
  }
  if (expanded || display.output === "all") {
    const input = inputLines(result, head).flatMap((line) => hang("  ", line, width, dim));
    return [head, ...input, ...output.flatMap((line) => indent(wrap(line, room), margin))];
  }
  if (stage === "skipped" || !(isError || display.output)) return [head];
  const fromEnd = display.output === "end" && stage === "run";
  const rows = fromEnd ? output : output.slice(0, 200).flatMap((line) => wrap(line, room));
  const hidden = rows.length > MAX_OUTPUT_LINES + 1 ? rows.length - MAX_OUTPUT_LINES : 0;
  const kept = (fromEnd ? rows.slice(hidden) : rows.slice(0, rows.length - hidden)).map((row) => dim(fit(row, room)));
  const fold = hidden > 0 ? [folded(hidden)] : [];
  return [head, ...indent(fromEnd ? [...fold, ...kept] : [...kept, ...fold], margin)];
}

/** A search's text also has lines that say "no matches" or "there is more", so its own count is used. */
function sizeOf({ display, data }: CallResult, output: readonly string[]): string {
  if (display?.size === "lines") {
    const { type } = (data ?? {}) as { type?: string };
    if (type === "image") return "image";
    // A text file's lines are numbered, and the notes for the model that follow them are not.
    const lines = type === "text" ? output.filter((line) => /^\d+→/.test(line)) : output;
    return count(lines.length, "line");
  }
  const { numLines, numFiles } = (data ?? {}) as { numLines?: number; numFiles?: number };
  if (display?.size !== "matches" || numFiles === undefined) return "";
  if (numFiles === 0) return "no matches";
  return numLines ? count(numLines, "line") : count(numFiles, "file");
}

/** The input, without what the call's line already shows. */
function inputLines({ title, input }: ShownCall, head: string): string[] {
  const isShown = (field: string) => title && head.includes(title) && field.endsWith(title);
  return fieldLines(input).flatMap((field) => (isShown(field) ? [] : outputLines(field)));
}

function hunksOf(data: unknown): Hunk[] | undefined {
  const { type, content, structuredPatch } = (data ?? {}) as Record<string, unknown>;
  if (!Array.isArray(structuredPatch) || !structuredPatch.every((hunk) => Array.isArray(hunk?.lines))) return undefined;
  if (type !== "create" || typeof content !== "string") return structuredPatch;
  const lines = content.replace(/\n$/, "").split("\n");
  return [{ oldStart: 0, newStart: 1, lines: lines.map((line) => `+${line}`) }];
}
