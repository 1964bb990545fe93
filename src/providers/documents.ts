import { inPlaceOf, takesPdfs } from "../core/model/document.ts";
import { type Content, type DocumentBlock, flatBlocks, type Message } from "../core/model/message.ts";
import { mapContent } from "./parts.ts";

/** For all PDFs of one request. Anthropic takes 100 pages, and Gemini a request of 20 MB. */
const LIMIT = { pages: 100, base64Chars: 15_000_000 };

export function documentsIn(messages: readonly Message[]): DocumentBlock[] {
  return flatBlocks(messages).filter((block) => block.type === "document");
}

/** Keeps the newest PDFs, as many as the model takes in one request. Their text replaces the others. */
export function withFittingDocuments(modelId: string, messages: readonly Message[]): readonly Message[] {
  const documents = documentsIn(messages);
  if (documents.length === 0) return messages;
  const isTaken = takesPdfs(modelId);
  const left = { ...LIMIT };
  const kept = new Set<Content>();
  for (const document of isTaken ? documents.toReversed() : []) {
    // A guess at the pages is no reason to hold a PDF back.
    const pages = document.pages ?? 0;
    if (pages > left.pages || document.source.data.length > left.base64Chars) continue;
    left.pages -= pages;
    left.base64Chars -= document.source.data.length;
    kept.add(document);
  }
  const why = isTaken ? "a request has room for only so much PDF" : "this model takes no PDFs";
  return mapContent(messages, (block) =>
    block.type !== "document" || kept.has(block) ? block : inPlaceOf(block, why),
  );
}
