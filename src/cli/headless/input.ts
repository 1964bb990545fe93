import { fstatSync } from "node:fs";
import * as z from "zod";
import { UsageError, userErrorMessage } from "../../core/errors.ts";
import type { Terminal } from "../../core/event.ts";
import { fileData } from "../../core/model/file-data.ts";
import { type Content, toContent } from "../../core/model/message.ts";
import { noUsage } from "../../core/model/spending.ts";
import { decodeText } from "../../platform/files/files.ts";
import { isFedByPipeline } from "../../platform/process/pipeline.ts";
import { warn } from "../output.ts";

const MAX_INPUT_BYTES = 10 * 2 ** 20;
const tooLong = (limit: number) =>
  `is past the limit of ${limit / 2 ** 20} MiB. Put it in a file, and name the file in the prompt.`;
/** A parent may leave our stdin open without meaning to write to it. */
const FIRST_BYTE_MS = 3000;
/** In base64, the first kilobyte of a file, within which a PDF has its header. */
const PDF_HEADER_CHARS = 1400;

/** The prompt argument, followed by whatever is piped in. */
export async function textPrompt(argument: string): Promise<string> {
  const piped = fstatSync(0).isCharacterDevice() ? "" : await readStdin(argument === "" ? undefined : FIRST_BYTE_MS);
  const prompt = [argument, piped].filter((part) => part.trim() !== "").join("\n\n");
  if (prompt === "")
    throw new UsageError('-p needs a prompt, as an argument or on stdin: gaffer -p "Fix the failing test".');
  return prompt;
}

function readStdin(timeoutMs: number | undefined): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const giveUp = () => {
      if (isFedByPipeline()) return;
      warn(`Nothing came on stdin in ${FIRST_BYTE_MS / 1000} s, so it is ignored. Add "< /dev/null" to skip the wait.`);
      process.stdin.destroy();
      resolve("");
    };
    const timer = timeoutMs === undefined ? undefined : setTimeout(giveUp, timeoutMs);
    process.stdin
      .on("data", (chunk: Buffer) => {
        clearTimeout(timer);
        bytes += chunk.length;
        if (bytes <= MAX_INPUT_BYTES) chunks.push(chunk);
        else process.stdin.destroy(new UsageError(`The piped input ${tooLong(MAX_INPUT_BYTES)}`));
      })
      .on("error", reject)
      .on("end", () => {
        clearTimeout(timer);
        resolve(decodeText(Buffer.concat(chunks)));
      });
  });
}

/** A line of `--input-format stream-json` that holds a prompt. `readContent` reads its blocks. */
export function promptSchema() {
  const content = z.union([z.string(), z.array(z.looseObject({ type: z.string() }))]);
  return z.object({ type: z.literal("user"), message: z.object({ content }) });
}

/** A `fault` says why the prompt cannot be sent. It fails that prompt alone. */
export type PromptContent = { content: Content[]; fault?: string };

export function readContent(given: string | { type: string }[]): PromptContent {
  if (typeof given === "string") return { content: toContent(given) };
  const schema = blockSchema();
  const content: Content[] = [];
  for (const [at, block] of given.entries()) {
    const { data, error } = schema.safeParse(block);
    if (error) {
      const place = [`message.content[${at}]`, ...(error.issues[0]?.path ?? [])].join(".");
      const advice = "Send text, an image as base64, or a document as plain text or a base64 PDF.";
      return {
        content: [],
        fault: `${place} cannot be used, in a block of type ${JSON.stringify(block.type)}. ${advice}`,
      };
    }
    content.push(data);
  }
  return { content };
}

function blockSchema() {
  const text = z.object({ type: z.literal("text"), text: z.string() });
  const base64 = z.object({ type: z.literal("base64"), media_type: z.string(), data: z.string() });
  const image = z.object({ type: z.literal("image"), source: base64 });
  const documentSource = z.discriminatedUnion("type", [
    base64.extend({ media_type: z.literal("application/pdf"), data: z.string().refine(startsAsPdf) }),
    z.object({ type: z.literal("text"), data: z.string() }),
  ]);
  const document = z
    .object({ type: z.literal("document"), source: documentSource, title: z.string().nullish() })
    .transform(({ type, source, title }): Content => {
      if (source.type === "text") return { type: "text", text: fileData(title || "document", source.data) };
      return { type, source, title: title ?? undefined };
    });
  return z.discriminatedUnion("type", [text, image, document]);
}

/** A provider refuses any other file, and would refuse each later request too. */
function startsAsPdf(base64: string): boolean {
  return Buffer.from(base64.slice(0, PDF_HEADER_CHARS), "base64").includes("%PDF-");
}

/** How a prompt ends that never reached the session. */
export function failedInput(message: string): Terminal {
  const nothing = { text: "", turns: 0, durationMs: 0, usage: noUsage(), costUsd: 0, denials: [] };
  return { type: "terminal", reason: "error", message, ...nothing };
}

/** One prompt for each line of `--input-format stream-json`. */
export async function* streamedPrompts(): AsyncGenerator<PromptContent> {
  const schema = promptSchema();
  let number = 0;
  for await (const line of stdinLines()) {
    number++;
    if (line.trim() === "") continue;
    let prompt: PromptContent;
    try {
      prompt = readContent(schema.parse(JSON.parse(line.trim())).message.content);
    } catch (error) {
      const cause = error instanceof z.ZodError ? z.prettifyError(error) : userErrorMessage(error);
      if (/"type":\s*"control_request"/.test(line)) throw new UsageError("To send control requests, leave out -p.");
      const expected = '{"type":"user","message":{"role":"user","content":"…"}}';
      throw new UsageError(`Line ${number} of stdin is not of the form ${expected}: ${cause}`);
    }
    yield prompt;
  }
}

export async function* stdinLines(maxLength = MAX_INPUT_BYTES): AsyncGenerator<string> {
  let partial = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) {
    const lines = String(chunk).split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    yield* lines;
    if (partial.length > maxLength) throw new UsageError(`A line of stdin ${tooLong(maxLength)}`);
  }
  yield partial;
}
