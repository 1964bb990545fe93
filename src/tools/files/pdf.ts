import { basename } from "node:path";
import { takesPdfs } from "../../core/model/document.ts";
import { type DocumentBlock, toContent } from "../../core/model/message.ts";
import { headWithin } from "../../core/model/tokens.ts";
import type { ToolOutput } from "../../core/tools/tool.ts";
import type { ToolDependencies } from "../dependencies.ts";
import type { PdfOptions, PdfPages } from "./programs/read-pdf.ts";
import { runProgram } from "./programs/run.ts";
import { rangeNote, rangeOf } from "./range.ts";

export const MAX_PAGES = 20;
const MAX_SENT_BYTES = 7_500_000;
/** One result takes at most this much of the window. */
const WINDOW_SHARE = 0.25;
const MAX_TOKENS = 60_000;

/** Some pages of a PDF. They come as text if the model takes no PDFs, or if they cannot be sent as they are. */
export async function readPdf(
  dependencies: ToolDependencies,
  { path, bytes, pages }: { path: string; bytes: Buffer; pages?: string },
  signal: AbortSignal,
): Promise<ToolOutput> {
  const model = dependencies.host.model();
  const { first, last } = rangeOf(pages);
  const maxTokens = Math.min(MAX_TOKENS, model.window * WINDOW_SHARE);
  const maxBytes = takesPdfs(model.id) ? MAX_SENT_BYTES : 0;
  const options: PdfOptions = { first, last: Math.min(last, first + MAX_PAGES - 1), maxTokens, maxBytes };
  const reply = await runProgram<PdfPages>(dependencies, { program: "read-pdf", bytes, options, signal });
  if ("error" in reply) {
    const why = /password/i.test(reply.error) ? "It needs a password" : reply.error.replace(/\.$/, "");
    throw new Error(`The PDF ${path} could not be read. ${why}.`);
  }

  const { total, texts, data } = reply.result;
  const { redact } = dependencies.processes.redactor;
  const whole = texts
    .map((text, at) => `[Page ${first + at}]\n${redactPage(text, redact) || "[No text]"}`)
    .join("\n\n");
  const text = headWithin(whole, maxTokens).toWellFormed();
  const note = rangeNote("Pages", first, first + texts.length - 1, total);
  const about = { type: "pdf", file: { filePath: path, originalSize: bytes.length, totalPages: total } };
  const asText = (why: string): ToolOutput => {
    const cut = text.length < whole.length ? "\n[The rest of this page is cut off. Convert it with Bash.]" : "";
    return { content: `${text}${cut}\n\n${note}\n[Only the text is shown, because ${why}.]`, data: about };
  };

  if (!data) return asText(maxBytes > 0 ? "a page is too large to send" : "this model takes no PDFs");
  if (text.length < whole.length) return asText("a page is too large to send");
  if (showsSecret(texts, Buffer.from(data, "base64"), redact)) return asText("the PDF holds a secret");
  const source = { type: "base64", media_type: "application/pdf", data } as const;
  const document: DocumentBlock = { type: "document", source, title: basename(path), pages: texts.length, text };
  return { content: [...toContent(note), document], data: about };
}

/** Searches every page. Of a PDF that cannot be opened, only the bytes are searched. */
export async function holdsSecret(dependencies: ToolDependencies, bytes: Buffer, signal: AbortSignal) {
  const all = Number.MAX_SAFE_INTEGER;
  const options: PdfOptions = { first: 1, last: all, maxTokens: all, maxBytes: 0 };
  const reply = await runProgram<PdfPages>(dependencies, { program: "read-pdf", bytes, options, signal });
  return showsSecret("error" in reply ? [] : reply.result.texts, bytes, dependencies.processes.redactor.redact);
}

type Redact = (text: string) => string;

/** A PDF cannot be redacted. Its metadata is seldom compressed, so its bytes are searched too. */
function showsSecret(pages: readonly string[], bytes: Buffer, redact: Redact): boolean {
  const raw = bytes.toString("latin1");
  return pages.some((page) => redactPage(page, redact) !== page) || redact(raw) !== raw;
}

/** A page breaks a long secret into lines, and only the joined lines then show it. */
function redactPage(text: string, redact: Redact): string {
  const redacted = redact(text);
  const joined = redacted.replaceAll("\n", "");
  return redact(joined) === joined ? redacted : redact(joined);
}
