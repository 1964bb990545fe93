import { isUtf8 } from "node:buffer";
import { orUndefined } from "../../core/errors.ts";
import { decodeText } from "../../platform/files/files.ts";
import type { Download } from "./download.ts";

const SNIFF_BYTES = 4_096;
const BINARY_TYPE = /^(image\/(?!svg)|audio\/|video\/|font\/|application\/(pdf|zip|gzip))/;
const BYTE_ORDER_MARK = /^(efbbbf|fffe|feff)/;

/** A document as text: HTML as Markdown, and anything else as it is. Throws if it is not text. */
export async function readable({ url, contentType, body }: Download): Promise<string> {
  const type = contentType.split(";", 1)[0]?.trim().toLowerCase() ?? "";
  const text = BINARY_TYPE.test(type) ? undefined : await decode(body, contentType);
  if (text === undefined || text.slice(0, SNIFF_BYTES).includes("\0")) {
    throw new Error(`${url} is not text (${type || "no type"}, ${body.length} bytes). Download it with Bash.`);
  }
  const isHtml = type ? type.includes("html") : /^\s*<(!doctype html|html)/i.test(text);
  return isHtml ? (await import("./markdown.ts")).markdownOf(text, url) : text;
}

/** As browsers decide: a byte order mark, then the header, then what the document says of itself. */
async function decode(body: Buffer, contentType: string): Promise<string> {
  if (BYTE_ORDER_MARK.test(body.toString("hex", 0, 3))) return decodeText(body);
  const labels = [
    /charset\s*=\s*["']?([\w-]+)/i.exec(contentType)?.[1],
    /<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w-]+)/i.exec(body.toString("latin1", 0, SNIFF_BYTES))?.[1],
  ];
  const charset = labels.map(standardName).find(Boolean) ?? (isUtf8(body) ? "utf-8" : "windows-1252");
  if (charset !== "euc-kr" && charset !== "windows-1252") return new TextDecoder(charset).decode(body);
  // On the web these names mean Microsoft's larger sets, of which Node decodes only a part.
  const { default: iconv } = await import("iconv-lite");
  return iconv.decode(body, charset);
}

function standardName(label: string | undefined): string | undefined {
  return orUndefined(() => label && new TextDecoder(/^(cp|ms)949$/i.test(label) ? "euc-kr" : label).encoding);
}
