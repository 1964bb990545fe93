// Images and PDFs that come in a prompt or a tool's result, brought into a form that the model takes.
import { imageMeta } from "image-meta";
import { messageOf, orUndefined } from "../../core/errors.ts";
import { emitWarning } from "../../core/extension.ts";
import { fileNameOf, takesPdfs } from "../../core/model/document.ts";
import { type Content, type DocumentBlock, type ImageBlock, textOf, toContent } from "../../core/model/message.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { readImage } from "./image.ts";
import { imageTypeOf } from "./image-type.ts";
import { MAX_PAGES, readPdf } from "./pdf.ts";

/** `origin` completes "The image …". No error leaves an image as it was, not even an abort. */
export async function withMediaFitted(
  dependencies: ToolDependencies,
  content: Content[],
  origin: string,
): Promise<Content[]> {
  const fitted: Content[] = [];
  for (const block of content) {
    if (block.type === "image") fitted.push(...(await fitImage(dependencies, block, origin)));
    else if (block.type === "document") fitted.push(await fitPdf(dependencies, block));
    else fitted.push(block);
  }
  return fitted;
}

/** Adds the PDF's text for a model that takes no PDFs, which would otherwise answer without it. */
async function fitPdf(dependencies: ToolDependencies, block: DocumentBlock): Promise<DocumentBlock> {
  const { host } = dependencies;
  const { id } = host.model();
  if (block.text !== undefined || takesPdfs(id)) return block;
  const pdf = { path: fileNameOf(block), bytes: Buffer.from(block.source.data, "base64") };
  try {
    const { content } = await readPdf(dependencies, pdf, host.signal);
    emitWarning(host, `${id} takes no PDFs, so it gets only the text of ${pdf.path}, up to page ${MAX_PAGES}.`);
    return { ...block, text: textOf(toContent(content)) };
  } catch (error) {
    emitWarning(host, `${messageOf(error)} It is left out.`);
    return block;
  }
}

/** If a provider refuses one image, every image of the conversation has to be left out. */
async function fitImage(dependencies: ToolDependencies, block: ImageBlock, name: string): Promise<Content[]> {
  const { host } = dependencies;
  const bytes = Buffer.from(block.source.data, "base64");
  const type = imageTypeOf(bytes);
  // A provider may take what Gaffer cannot measure.
  if (!type || !orUndefined(() => imageMeta(bytes))?.width) return [block];
  try {
    return (await readImage(dependencies, { name, type, bytes, advice: "" }, host.signal)).content;
  } catch (error) {
    const note = `${messageOf(error)} It is left out.`;
    emitWarning(host, note);
    return toContent(`[${note}]`);
  }
}
