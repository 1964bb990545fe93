// A program that takes some pages out of a PDF, as text and as a PDF of their own.
import { getDocumentProxy } from "unpdf";
import { PAGE_PICTURE_TOKENS } from "../../../core/model/document.ts";
import { estimateTokens } from "../../../core/model/tokens.ts";
import { count } from "../../../core/util/text.ts";
import { serve } from "./serve.ts";

export interface PdfOptions {
  first: number;
  last: number;
  /** Later pages are left out once these are used up. */
  maxTokens: number;
  /** The largest PDF to return. 0 asks for text alone. */
  maxBytes: number;
}

export interface PdfPages {
  total: number;
  /** One for each page from `first` on. */
  texts: string[];
  /** Those pages, in base64. Absent if even one is too large. */
  data?: string;
}

type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;

type TextItem = { str?: string; hasEOL?: boolean };
type Annotation = { fieldName?: string; fieldValue?: string; contentsObj?: { str: string } };

async function readPdf(bytes: Buffer, { first, last, maxTokens, maxBytes }: PdfOptions): Promise<PdfPages> {
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0, isEvalSupported: false });
  const total = pdf.numPages;
  if (first > total) throw new Error(`It has only ${count(total, "page")}`);
  const texts: string[] = [];
  let room = maxTokens;
  for (let number = first; number <= Math.min(last, total); number++) {
    const text = await textOfPage(pdf, number);
    room -= estimateTokens(text) + (maxBytes > 0 ? PAGE_PICTURE_TOKENS : 0);
    if (room < 0 && texts.length > 0) break;
    texts.push(text);
  }
  for (let pages = maxBytes > 0 ? texts.length : 0; pages > 0; pages = Math.floor(pages / 2)) {
    const includePages = [[first - 1, first + pages - 2]];
    const part = pages === total ? bytes : await pdf.extractPages([{ document: null, includePages }]);
    if (part && part.length <= maxBytes) {
      return { total, texts: texts.slice(0, pages), data: Buffer.from(part).toString("base64") };
    }
  }
  return { total, texts };
}

/** With its comments, and what is filled in on its forms. */
async function textOfPage(pdf: Pdf, number: number): Promise<string> {
  const page = await pdf.getPage(number);
  const items: TextItem[] = (await page.getTextContent()).items;
  const annotations: Annotation[] = await page.getAnnotations();
  const body = items.map(({ str = "", hasEOL }) => (hasEOL ? `${str}\n` : str)).join("");
  const notes = annotations.map(({ fieldName, fieldValue, contentsObj }) =>
    fieldValue ? `${fieldName}: ${fieldValue}` : contentsObj?.str,
  );
  return [body, ...notes].filter(Boolean).join("\n");
}

void serve(readPdf);
