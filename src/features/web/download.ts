// Gets a document from the web, and turns it into text.
import { isUtf8 } from "node:buffer";
import type { IncomingMessage } from "node:http";
import { brotliDecompressSync, gunzipSync, inflateSync } from "node:zlib";
import { codeOf, messageOf, orUndefined } from "../../core/errors.ts";
import { decodeText } from "../../platform/files/files.ts";
import { httpRequest } from "../../platform/http/request.ts";
import type { Environment } from "../../platform/process/spawn.ts";

const MAX_BYTES = 5 * 2 ** 20;
const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const DECOMPRESSORS = new Map([
  ["gzip", gunzipSync],
  ["deflate", inflateSync],
  ["br", brotliDecompressSync],
]);
const HEADERS = {
  accept: "text/markdown, text/html;q=0.9, */*;q=0.5",
  "accept-encoding": "gzip, br",
  "user-agent": "gaffer-agent",
};

export interface Download {
  /** Where the redirects ended. */
  url: string;
  code: number;
  codeText: string;
  contentType: string;
  body: Buffer;
}

export interface DownloadOptions {
  env: Environment;
  signal: AbortSignal;
  /** Applies to each request, so that the time a person takes to approve a redirect does not count. */
  timeoutMs: number;
  /** Returns why a redirect's target may not be fetched, if it may not. */
  permit(url: string): Promise<string | undefined>;
}

export async function download(start: string, options: DownloadOptions): Promise<Download> {
  let url = start;
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const outcome = await get(url, options);
    if (typeof outcome !== "string") return outcome;
    const refusal = await options.permit(outcome);
    if (refusal) throw new Error(`${url} redirects to ${outcome}, which was not fetched. ${refusal}`);
    url = outcome;
  }
  throw new Error(`${start} redirected more than ${MAX_REDIRECTS} times.`);
}

/** The document, or the address that it redirects to. */
async function get(url: string, { env, signal, timeoutMs }: DownloadOptions): Promise<Download | string> {
  const deadline = AbortSignal.timeout(timeoutMs);
  let response: IncomingMessage | undefined;
  try {
    response = await httpRequest({ url, headers: HEADERS, env, signal: AbortSignal.any([signal, deadline]) });
    const { statusCode: code = 0, statusMessage: codeText = "", headers } = response;
    if (REDIRECTS.includes(code) && headers.location) {
      // Node reads headers as Latin-1, and servers send unescaped addresses as UTF-8.
      return new URL(Buffer.from(headers.location, "latin1").toString(), url).href;
    }
    return { url, code, codeText, contentType: headers["content-type"] ?? "", body: await bodyOf(response) };
  } catch (error) {
    const cause = deadline.aborted ? `it took more than ${timeoutMs / 1000} s` : messageOf(error) || codeOf(error);
    throw new Error(`Could not fetch ${url}: ${cause}`);
  } finally {
    response?.destroy();
  }
}

async function bodyOf(response: IncomingMessage): Promise<Buffer> {
  const tooLarge = new Error(`it is larger than the limit of ${MAX_BYTES / 2 ** 20} MiB`);
  if (Number(response.headers["content-length"]) > MAX_BYTES) throw tooLarge;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    if (size > MAX_BYTES) throw tooLarge;
    chunks.push(chunk);
  }
  const body = Buffer.concat(chunks);
  const decompress = DECOMPRESSORS.get(response.headers["content-encoding"]?.toLowerCase() ?? "");
  try {
    return decompress && size > 0 ? decompress(body, { maxOutputLength: MAX_BYTES }) : body;
  } catch (error) {
    throw codeOf(error) === "ERR_BUFFER_TOO_LARGE" ? tooLarge : error;
  }
}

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
