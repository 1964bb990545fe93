// Images and PDFs that come in a prompt or a tool's result, brought into a form that the model takes.
import { imageMeta } from "image-meta";
import { messageOf, orUndefined } from "../../core/errors.ts";
import { emitWarning, type Host } from "../../core/extension.ts";
import { fileNameOf, takesPdfs } from "../../core/model/document.ts";
import { type Content, type DocumentBlock, type ImageBlock, textOf, toContent } from "../../core/model/message.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { readImage } from "./image.ts";
import { imageTypeOf } from "./image-type.ts";
import { holdsSecret, MAX_PAGES, readPdf } from "./pdf.ts";

/** `origin` completes "The image …". No error leaves an image as it was, not even an abort. */
export async function withMediaFitted(
  dependencies: ToolDependencies,
  content: Content[],
  origin: string,
): Promise<Content[]> {
  const fitted: Content[] = [];
  for (const block of content) {
    if (block.type === "image") fitted.push(...(await fitImage(dependencies, block, origin)));
    else if (block.type === "document") fitted.push(...(await fitPdf(dependencies, block)));
    else fitted.push(block);
  }
  return fitted;
}

/** A PDF that holds a secret is replaced. A model that takes no PDFs is given the text, and not left to answer without it. */
async function fitPdf(dependencies: ToolDependencies, block: DocumentBlock): Promise<Content[]> {
  const { host } = dependencies;
  const { id } = host.model();
  const pdf = { path: fileNameOf(block), bytes: Buffer.from(block.source.data, "base64") };
  const firstPages = async () => toContent((await readPdf(dependencies, pdf, host.signal)).content);
  try {
    // Only `readPdf` counts the pages, and it has looked for secrets.
    if (block.pages === undefined && (await holdsSecret(dependencies, pdf.bytes, host.signal))) {
      emitWarning(host, `${pdf.path} holds a secret, so the model gets it without that, up to page ${MAX_PAGES}.`);
      return await firstPages();
    }
    if (block.text !== undefined || takesPdfs(id)) return [block];
    const text = textOf(await firstPages());
    emitWarning(host, `${id} takes no PDFs, so it gets only the text of ${pdf.path}, up to page ${MAX_PAGES}.`);
    return [{ ...block, text }];
  } catch (error) {
    return leftOut(host, error);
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
    return leftOut(host, error);
  }
}

function leftOut(host: Host, error: unknown): Content[] {
  const note = `${messageOf(error)} It is left out.`;
  emitWarning(host, note);
  return toContent(`[${note}]`);
}
