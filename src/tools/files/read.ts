import { createReadStream, readFileSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import type { ToolContext, ToolOutput } from "../../core/tools/tool.ts";
import { count } from "../../core/util/text.ts";
import { readStart } from "../../platform/files/files.ts";
import type { Redactor } from "../../platform/secrets/index.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { digestOf, MAX_FILE_BYTES, statFile, targetOf } from "./disk.ts";
import { adviceOnInvalid, codecFor, decode, formatOf, isBinary, rememberEncoding, type TextFile } from "./encoding.ts";
import { imageTypeOf } from "./image-type.ts";
import { cellsOf, isNotebook, joined } from "./notebook.ts";
import { type Bounds, MAX_LINE_CHARS, type Page, takePage } from "./page.ts";
import type { Seen } from "./seen.ts";

type ReadInput = { file_path: string; offset?: number; limit?: number; encoding?: string; pages?: string };

const DEFAULT_LINES = 2000;
const MAX_PAGE_CHARS = 50_000;
const PROBE_BYTES = 8192;
/** The largest PDF or image that is opened. */
const MAX_MEDIA_BYTES = 64 * 2 ** 20;

export async function read(
  dependencies: ToolDependencies,
  seen: Seen,
  input: ReadInput,
  context: ToolContext,
): Promise<ToolOutput> {
  const { file_path: path, offset, limit = DEFAULT_LINES, pages } = input;
  const stat = statFile(path);
  if (!stat) throw new Error(`${path} does not exist. Look for it with Glob.`);
  const start = readStart(path, PROBE_BYTES);
  const imageType = imageTypeOf(start);
  if (imageType || isPdf(path, start)) {
    if (stat.size > MAX_MEDIA_BYTES) {
      throw new Error(
        `${path} has ${stat.size} bytes, and the limit is ${MAX_MEDIA_BYTES}. Make a smaller copy with Bash.`,
      );
    }
    const [bytes, { signal }] = [readFileSync(path), context];
    if (!imageType) return (await import("./pdf.ts")).readPdf(dependencies, { path, bytes, pages }, signal);
    return (await import("./image.ts")).readImage(dependencies, { name: path, type: imageType, bytes }, signal);
  }
  const target = targetOf(path);
  const bytes = stat.size > MAX_FILE_BYTES ? undefined : readFileSync(path);
  const codec = await codecFor(seen, target, input.encoding, bytes);
  if (isBinary(start, codec)) {
    const advice = "Inspect or convert it with Bash. If it is UTF-16 text, give its encoding.";
    throw new Error(`${path} is a binary file of ${stat.size} bytes. ${advice}`);
  }

  const { redactor } = dependencies.processes;
  const first = offset || 1;
  // At about four characters a token, a page takes at most a sixth of a small window.
  const maxChars = Math.floor(Math.min(MAX_PAGE_CHARS, (dependencies.host.model().window * 4) / 6));
  const maxLineChars = limit === 1 ? Math.max(maxChars, MAX_LINE_CHARS) : MAX_LINE_CHARS;
  const bounds = { first, maxLines: limit, maxChars, maxLineChars };
  if (!bytes) {
    const format = formatOf(start, codec);
    const page = await takePage(stream(path, format, redactor, context.signal), { ...bounds, toEnd: false });
    const isValid = !page.lines.some((line) => line.includes("\uFFFD"));
    if (isValid) rememberEncoding(seen, target, format);
    return toToolOutput(path, bounds, page, isValid ? undefined : adviceOnInvalid(format));
  }
  const file = decode(bytes, codec);
  const text = redactor.redact(file.text);
  const digest = digestOf(bytes);
  const version = { path: target, digest, textDigest: digestOf(text) };
  // Asking for lines gives a notebook's JSON, which Edit and Write work on.
  const wantsCells = isNotebook(path) && (pages || (offset === undefined && input.limit === undefined));
  const cells = wantsCells && file.isValid ? cellsOf(file.text) : undefined;
  if (cells) {
    const { readNotebook } = await import("./notebook-read.ts");
    const { output, indices, whole } = await readNotebook(
      dependencies,
      { path, cells, pages, maxChars },
      context.signal,
    );
    seen.recordRead(version, { callId: context.callId, first: 1, last: 0, cut: [] });
    seen.recordCells(
      target,
      whole.map(({ source }) => digestOf(joined(source))),
    );
    const earlier = seen.cellOrderOf(target);
    const order = cells.map(({ source }, at) =>
      indices.includes(at) ? digestOf(joined(source)) : (earlier[at] ?? ""),
    );
    seen.setCellOrder(target, order);
    return output;
  }
  const page = await takePage([text], { ...bounds, toEnd: true });
  const output = toToolOutput(
    path,
    bounds,
    page,
    file.isValid ? undefined : adviceOnInvalid(file),
    text.endsWith("\n"),
  );
  if (file.isValid) rememberEncoding(seen, target, file, digest);
  seen.recordRead(version, { callId: context.callId, first, last: first + page.lines.length - 1, cut: page.cut });
  return output;
}

/** Readers accept other bytes before a PDF's header, but a text file may well mention it. */
function isPdf(path: string, start: Buffer): boolean {
  const at = start.subarray(0, 1024).indexOf("%PDF-");
  return at === 0 || (at > 0 && /\.pdf$/i.test(path));
}

function toToolOutput(filePath: string, bounds: Bounds, page: Page, remark?: string, endsLine = false): ToolOutput {
  const { first, maxLineChars } = bounds;
  const { lines, cut, total, complete } = page;
  if (first > Math.max(1, total)) throw new Error(`${filePath} has only ${count(total, "line")}.`);
  const last = first + lines.length - 1;
  const more = last < total;
  const waysToSeeMore = `${bounds.maxLines > 1 ? "Limit 1 shows more of one. " : ""}Grep shows the text around a match.`;
  const notes = [
    total === 0 && "The file is empty.",
    more && `Lines ${first}-${last}${complete ? ` of ${total}` : ""}. Go on with offset ${last + 1}.`,
    cut.length > 0 && `${count(cut.length, "line")} cut at ${maxLineChars} characters. ${waysToSeeMore}`,
    remark,
  ].flatMap((note) => (note ? [`[${note}]`] : []));
  const content = [...lines.map((line, index) => `${first + index}→${line}`), ...notes].join("\n").toWellFormed();

  // Claude Code's hooks expect a final line end to count as one more, empty line.
  const dataLines = endsLine && !more ? [...lines, ""] : lines;
  const file = {
    filePath,
    content: dataLines.join("\n").toWellFormed(),
    numLines: dataLines.length,
    startLine: first,
    totalLines: total + Number(endsLine),
  };
  return { content, data: { type: "text", file } };
}

async function* stream(
  path: string,
  { codec, bomLength }: Pick<TextFile, "codec" | "bomLength">,
  redactor: Redactor,
  signal: AbortSignal,
): AsyncGenerator<string> {
  const decoder = codec.decoder();
  const redactedDecoder = new StringDecoder();
  const ready: string[] = [];
  const redacting = redactor.stream((chunk) => ready.push(redactedDecoder.write(chunk)));
  for await (const chunk of createReadStream(path, { signal, start: bomLength })) {
    redacting.write(Buffer.from(decoder.write(chunk)));
    yield* ready.splice(0);
  }
  redacting.write(Buffer.from(decoder.end() ?? ""));
  redacting.end();
  yield* ready;
}
