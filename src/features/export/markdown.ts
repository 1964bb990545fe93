// A conversation as Markdown for people to read. The model's replies are quoted, and all other text is fenced.
import { Marked } from "marked";
import { withoutWithdrawn } from "../../core/log/conversation.ts";
import type { Entry } from "../../core/log/log.ts";
import { type ToolResultBlock, type ToolUseBlock, textOf } from "../../core/model/message.ts";
import { clip, count, fenceFor, fieldLines, printable } from "../../core/util/text.ts";
import { claimJudged, describeVerification } from "../../verification/index.ts";

/** For a call's input, and for its result. The log has them whole. */
const MAX_CALL_CHARS = 2000;

/** Undefined if the user has said nothing. Thinking, and what the harness told the model, are left out. */
export function conversationMarkdown(
  title: string,
  log: readonly Entry[],
  redact: (text: string) => string,
): string | undefined {
  const entries = withoutWithdrawn(log);
  const first = entries.find((entry) => entry.type === "user" && entry.source === "user");
  if (!first) return undefined;
  const results = resultsById(entries);
  // The log holds replies as they came. Redaction comes before a cut, which would make a secret unrecognisable.
  const safe = (text: string) => redact(printable(text));
  const literal = (text: string, maxChars = Infinity) => fenced(clip(safe(text), maxChars));
  let speaker = "";

  /** A heading, unless it would repeat the last one. */
  function turnOf(next: string): string[] {
    const headings = next === speaker ? [] : [`## ${next}`];
    speaker = next;
    return headings;
  }

  function call({ id, name, input }: ToolUseBlock): string[] {
    const result = results.get(id);
    const output = result ? textOf(result.content) : "";
    return [
      `**${escaped(safe(name))}**${result?.is_error ? " (failed)" : ""}`,
      literal(fieldLines(input).join("\n"), MAX_CALL_CHARS),
      literal(output, MAX_CALL_CHARS),
    ];
  }

  function paragraphsOf(entry: Entry): string[] {
    const verification = claimJudged.read(entry)?.verification;
    if (verification && verification.verdict !== "unchanged") {
      return [...turnOf(`Verdict: ${verification.verdict}`), literal(describeVerification(verification))];
    }
    if (entry.type === "terminal" && entry.reason === "aborted") return ["*Interrupted.*"];
    if (entry.type === "user" && entry.source === "user") {
      const { content } = entry.message;
      const attached = content.filter(({ type }) => type !== "text").length;
      const remark = attached > 0 ? `*With ${count(attached, "attachment")}.*` : "";
      return [...turnOf("User"), literal(textOf(content)), remark];
    }
    if (entry.type !== "assistant") return [];
    const paragraphs = entry.message.content.flatMap((block) => {
      if (block.type === "text") return reply(safe(block.text).trim());
      return block.type === "tool_use" ? call(block) : [];
    });
    return [...turnOf(`Model (${escaped(safe(entry.message.model))})`), ...paragraphs];
  }

  const heading = [`# ${escaped(safe(title))}`, `Begun ${first.timestamp.slice(0, 16).replace("T", " ")} UTC.`];
  return `${[...heading, ...entries.flatMap(paragraphsOf)].filter(Boolean).join("\n\n")}\n`;
}

function resultsById(entries: readonly Entry[]): Map<string, ToolResultBlock> {
  const blocks = entries.flatMap((entry) => (entry.type === "user" ? entry.message.content : []));
  return new Map(blocks.flatMap((block) => (block.type === "tool_result" ? [[block.tool_use_id, block]] : [])));
}

function fenced(text: string): string {
  if (text.trim() === "") return "";
  const fence = fenceFor(text, 3);
  return `${fence}text\n${text.trimEnd()}\n${fence}`;
}

function escaped(text: string): string {
  return text.replace(/[\\`*_~[\]<>&#]/g, "\\$&").replaceAll("\n", " ");
}

/**
 * As a quotation, a reply cannot pass for a verdict, and a code block that it left open ends with it.
 * A reply with HTML or an image is fenced instead: a viewer would hide what follows `<!--`, and fetch the image.
 */
function reply(text: string): string {
  if (text === "") return "";
  const quotation = `> ${text.replaceAll("\n", "\n> ")}`;
  const marked = new Marked();
  const types = new Set<string>();
  marked.walkTokens(marked.lexer(quotation), ({ type }) => void types.add(type));
  // A link's definition holds for the whole file, so it could give an address to an image in another reply.
  return types.has("html") || types.has("image") || types.has("def") ? fenced(text) : quotation;
}
