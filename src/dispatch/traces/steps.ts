// A log as a person reads it: each call with its result, and each child where it began.
import type { Entry } from "../../core/log/log.ts";
import { type AssistantBlock, textOf } from "../../core/model/message.ts";
import { describeCall } from "../../core/tools/describe.ts";
import { clip, fieldLines, oneLine, printable } from "../../core/util/text.ts";
import { claimJudged } from "../../verification/index.ts";
import type { Step } from "./types.ts";

const MAX_TEXT_CHARS = 8000;

export interface Child {
  /** The index of the parent's entry that it comes after. */
  after: number;
  title: string;
  steps: Step[];
}

export function stepsOf(entries: readonly Entry[], children: readonly Child[]): Step[] {
  const steps: Step[] = [];
  const calls = new Map<string, Extract<Step, { kind: "call" }>>();
  for (const [at, entry] of entries.entries()) {
    const verification = claimJudged.read(entry)?.verification;
    if (verification) steps.push({ kind: "verdict", verification });
    for (const block of entry.type === "assistant" ? entry.message.content : []) {
      const step = stepOf(block);
      if (step) steps.push(step);
      if (step?.kind === "call" && block.type === "tool_use") calls.set(block.id, step);
    }
    if (entry.type === "user") {
      const text = textOf(entry.message.content);
      if (text) steps.push({ kind: "told", from: entry.source ?? "user", text: shown(text) });
      for (const result of entry.message.content.filter((block) => block.type === "tool_result")) {
        const call = calls.get(result.tool_use_id);
        // Claude Code's results may be plain strings.
        const said = Array.isArray(result.content) ? textOf(result.content) : String(result.content ?? "");
        if (call) Object.assign(call, { result: shown(said), failed: result.is_error });
      }
    }
    for (const child of children.filter(({ after }) => after === at))
      steps.push({ kind: "child", title: oneLine(shown(child.title), 160), steps: child.steps });
  }
  return steps;
}

function stepOf(block: AssistantBlock): Step | undefined {
  if (block.type === "tool_use") {
    const { title } = describeCall(block, "");

    return {
      kind: "call",
      name: block.name,
      summary: oneLine(shown(title), 160),
      input: shown(fieldLines(block.input).join("\n")),
    };
  }
  if (block.type === "text" && block.text.trim()) return { kind: "said", text: shown(block.text) };
  if (block.type === "thinking" && block.thinking.trim()) return { kind: "thought", text: shown(block.thinking) };
  return undefined;
}

function shown(text: string): string {
  return printable(clip(text, MAX_TEXT_CHARS));
}
