// Shows a Jupyter notebook cell by cell, with its outputs.
import { stripVTControlCharacters } from "node:util";
import { messageOf } from "../../core/errors.ts";
import { type Content, IMAGE_TYPES, toContent } from "../../core/model/message.ts";
import type { ToolOutput } from "../../core/tools/tool.ts";
import { isObject } from "../../core/util/json.ts";
import { clip, count } from "../../core/util/text.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { readImage } from "./image.ts";
import { imageTypeOf } from "./image-type.ts";
import { type Cell, idsOf, joined } from "./notebook.ts";
import { rangeNote, rangeOf } from "./range.ts";

const MAX_OUTPUT_CHARS = 4000;
const MAX_IMAGES = 10;
/** An image costs about as many tokens as this much text. */
const IMAGE_CHARS = 6000;
const TEXT_TYPES = ["text/markdown", "text/plain", "text/html", "text/latex"];

interface Request {
  path: string;
  cells: Cell[];
  pages?: string;
  maxChars: number;
}

/** `indices` are of the cells that the result shows, and `whole` are those whose source it holds in full. */
export async function readNotebook(
  dependencies: ToolDependencies,
  { path, cells, pages, maxChars }: Request,
  signal: AbortSignal,
): Promise<{ output: ToolOutput; indices: number[]; whole: Cell[] }> {
  const { first, last } = rangeOf(pages);
  if (first > Math.max(1, cells.length)) throw new Error(`${path} has only ${count(cells.length, "cell")}.`);
  const { redact } = dependencies.processes.redactor;
  const content: Content[] = [];
  const shown: { cellType: string; source: string; cell_id: string }[] = [];
  const whole: Cell[] = [];
  const ids = idsOf(cells);
  let room = maxChars;
  let imagesLeft = MAX_IMAGES;
  for (const cell of cells.slice(first - 1, last)) {
    const number = first + shown.length;
    const source = redact(joined(cell.source));
    const outputs = redact(outputsOf(cell).map(textOfOutput).join("").trimEnd());
    const images = imagesOf(cell);
    const size = source.length + Math.min(outputs.length, MAX_OUTPUT_CHARS) + images.length * IMAGE_CHARS + 80;
    if (shown.length > 0 && (size > room || images.length > imagesLeft)) break;

    const id = ids[number - 1] as string;
    const clipped = clip(source, maxChars, "Read with offset shows the JSON");
    const lines = [`[cell_id ${JSON.stringify(id)}, ${cell.cell_type}]`, clipped];
    if (outputs) lines.push("[Output]", clip(outputs, MAX_OUTPUT_CHARS, "Grep finds them in the file"));
    const fitting = images.slice(0, Math.min(imagesLeft, Math.max(1, Math.floor(room / IMAGE_CHARS))));
    if (fitting.length < images.length) lines.push(`[${count(images.length - fitting.length, "image")} left out]`);
    addText(content, lines.join("\n"));
    for (const bytes of fitting) content.push(...(await imageContent(dependencies, bytes, id, signal)));
    room -= size;
    imagesLeft -= fitting.length;
    shown.push({ cellType: cell.cell_type, source: clipped, cell_id: id });
    if (clipped === source) whole.push(cell);
  }
  const range = rangeNote("Cells", first, first + shown.length - 1, cells.length);
  addText(content, cells.length > 0 ? range : "[The notebook has no cells.]");
  addText(content, "[Change cells with NotebookEdit. Read with offset 1 shows the JSON, for Edit.]");
  const indices = shown.map((_, at) => first - 1 + at);
  return { output: { content, data: { type: "notebook", file: { filePath: path, cells: shown } } }, indices, whole };
}

function addText(content: Content[], text: string): void {
  const last = content.at(-1);
  if (last?.type === "text") last.text += `\n\n${text.toWellFormed()}`;
  else content.push({ type: "text", text: text.toWellFormed() });
}

const outputsOf = ({ outputs }: Cell) => (Array.isArray(outputs) ? outputs.filter(isObject) : []);

function textOfOutput({ output_type, text, data, ename, evalue, traceback }: Record<string, unknown>): string {
  if (output_type === "stream") return stripVTControlCharacters(joined(text));
  if (output_type === "error") {
    const lines = Array.isArray(traceback) && traceback.length > 0 ? traceback : [`${ename}: ${evalue}`];
    return `${stripVTControlCharacters(lines.join("\n"))}\n`;
  }
  if (!isObject(data)) return "";
  const type = TEXT_TYPES.find((one) => one in data);
  return `${type ? stripVTControlCharacters(joined(data[type])) : `[${Object.keys(data).join(", ")}]`}\n`;
}

/** Those of its outputs, and those pasted into its Markdown. */
function imagesOf(cell: Cell): Buffer[] {
  const attached = isObject(cell.attachments) ? Object.values(cell.attachments) : [];
  return [...outputsOf(cell).map(({ data }) => data), ...attached].filter(isObject).flatMap((bundle) => {
    const type = IMAGE_TYPES.find((one) => one in bundle);
    return type ? [Buffer.from(joined(bundle[type]), "base64")] : [];
  });
}

async function imageContent(dependencies: ToolDependencies, bytes: Buffer, id: string, signal: AbortSignal) {
  const name = `of cell ${JSON.stringify(id)}`;
  const type = imageTypeOf(bytes);
  if (!type) return toContent(`[The image ${name} is damaged.]`);
  try {
    return (await readImage(dependencies, { name, type, bytes }, signal)).content;
  } catch (error) {
    signal.throwIfAborted();
    return toContent(`[${messageOf(error)}]`);
  }
}
