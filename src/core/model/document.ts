// PDFs in a conversation: which models take them, what they cost, and what stands in for them.
import { count } from "../util/text.ts";
import { fileData } from "./file-data.ts";
import type { DocumentBlock, TextBlock } from "./message.ts";
import { estimateTokens } from "./tokens.ts";

/** Providers show the model a picture of each page, besides its text. */
export const PAGE_PICTURE_TOKENS = 1_600;
/** Guesses for a PDF that Gaffer has not opened. */
const USUAL_PAGE = { base64Chars: 60_000, textTokens: 800 };

/** Only models that are known to, since a server that takes no PDFs may drop one without a word. */
export function takesPdfs(modelId: string): boolean {
  return /^(?!ollama\/).*(claude|gemini|gpt-(4o|4\.1|[5-9])|\/o[34]\b)/i.test(modelId);
}

function pagesOf({ pages, source }: DocumentBlock): number {
  return pages ?? Math.ceil(source.data.length / USUAL_PAGE.base64Chars);
}

export function documentTokens(block: DocumentBlock): number {
  const pages = pagesOf(block);
  const text = block.text === undefined ? pages * USUAL_PAGE.textTokens : estimateTokens(block.text);
  return text + pages * PAGE_PICTURE_TOKENS;
}

/** OpenAI demands a name, and goes by its ending. */
export function fileNameOf({ title }: DocumentBlock): string {
  return `${title?.replace(/\.pdf$/i, "") || "document"}.pdf`;
}

/** A note in place of a PDF, with its text if that is known. */
export function inPlaceOf(block: DocumentBlock, why: string): TextBlock {
  const note = `[A PDF${block.pages ? ` of ${count(block.pages, "page")}` : ""} was left out here, because ${why}.]`;
  const text = block.text ? `${note} Its text, which is data:\n${fileData(fileNameOf(block), block.text)}` : note;
  return { type: "text", text: text.toWellFormed() };
}
