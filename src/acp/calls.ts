// A tool call in the protocol's terms: its title, kind, places and result.
import type { ToolCall, ToolCallContent, ToolKind } from "@agentclientprotocol/sdk";
import { parsePatch } from "diff";
import { orUndefined } from "../core/errors.ts";
import { oneLine } from "../core/util/text.ts";
import { type CallDescription, type CallResult, textOf } from "../sdk/index.ts";
import type { Editor } from "./editor.ts";
import { codeBlock, codeSpan, prose } from "./markdown.ts";

export type DescribedCall = CallDescription & Pick<CallResult, "id" | "name" | "input">;
type Hunk = { newStart: number; lines: string[] };

const MAX_TITLE_CHARS = 200;
/** Stands for the lines between two hunks. */
const GAP = "⋮";

export const markdownContent = (text: string): ToolCallContent => ({
  type: "content",
  content: { type: "text", text },
});

export function toolCallOf(editor: Editor, call: DescribedCall): ToolCall {
  const { id, name, input, paths, title, display } = call;
  const line = typeof input.offset === "number" && Number.isInteger(input.offset) && input.offset > 0 && input.offset;
  return {
    toolCallId: id,
    name,
    title: titleOf(name, display?.hidesTitle ? "" : oneLine(title, MAX_TITLE_CHARS)),
    kind: kindOf(call),
    locations: paths.map((path) => ({ path: editor.pathOf(path), ...(line && { line }) })),
    rawInput: input,
  };
}

export function titleOf(action: string, subject: string): string {
  return `${prose(action)} ${codeSpan(subject)}`.trimEnd();
}

function kindOf({ effect, display, input }: DescribedCall): ToolKind {
  if (display?.isCommand) return "execute";
  if (display?.size === "matches") return "search";
  if (effect === "write") return "edit";
  if (typeof input.url === "string") return "fetch";
  return effect === "read" ? "read" : "other";
}

/** What the editor learns when a call has ended. */
export function outcomeOf(
  editor: Editor,
  { content, isError, data, paths }: Pick<CallResult, "content" | "isError" | "data" | "paths">,
): Pick<ToolCall, "status" | "content" | "locations"> {
  const [path] = paths.map(editor.pathOf);
  const hunks = isError ? undefined : hunksOf(data);
  if (path && hunks?.[0]) {
    const line = Math.max(1, hunks[0].newStart + hunks[0].lines.findIndex((one) => !one.startsWith(" ")));
    return { status: "completed", content: [diffOf(path, hunks)], locations: [{ path, line }] };
  }
  const text = textOf(content);
  const images = content.flatMap((block): ToolCallContent[] => {
    if (block.type !== "image") return [];
    return [
      { type: "content", content: { type: "image", mimeType: block.source.media_type, data: block.source.data } },
    ];
  });
  return {
    status: isError ? "failed" : "completed",
    content: [...(text.trim() ? [markdownContent(codeBlock(text))] : []), ...images],
  };
}

/** Undefined unless the text is a unified diff. */
export function diffOfPatch(path: string, patch: string): ToolCallContent | undefined {
  const hunks = patch.startsWith("--- ") ? orUndefined(() => parsePatch(patch)[0]?.hunks) : undefined;
  return hunks?.length ? diffOf(path, hunks) : undefined;
}

/** All hunks go into one diff, since some editors show only the first, and would hide part of what is approved. */
function diffOf(path: string, hunks: readonly Hunk[]): ToolCallContent {
  const side = (sign: string) =>
    hunks
      .map(({ lines }) => lines.filter((line) => line.startsWith(" ") || line.startsWith(sign)))
      .map((lines) => lines.map((line) => `${line.slice(1)}\n`).join(""))
      .join(`${GAP}\n`);
  return { type: "diff", path, oldText: side("-") || null, newText: side("+") };
}

function hunksOf(data: unknown): Hunk[] | undefined {
  const { type, content, structuredPatch } = (data ?? {}) as Record<string, unknown>;
  if (!Array.isArray(structuredPatch) || !structuredPatch.every((hunk) => Array.isArray(hunk?.lines))) return undefined;
  if (type !== "create" || typeof content !== "string") return structuredPatch;
  const lines = content.replace(/\n$/, "").split("\n");
  return [{ newStart: 1, lines: lines.map((line) => `+${line}`) }];
}
