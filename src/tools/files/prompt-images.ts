// Images that come in a prompt. If a provider refuses one, every image of the conversation has to be left out.
import { imageMeta } from "image-meta";
import { messageOf, orUndefined } from "../../core/errors.ts";
import { emitWarning } from "../../core/extension.ts";
import { type Content, type ImageBlock, toContent } from "../../core/model/message.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { readImage } from "./image.ts";
import { imageTypeOf } from "./image-type.ts";

/** Gives each image its true type, and scales down one that is too large. */
export async function withImagesFitted(dependencies: ToolDependencies, content: Content[]): Promise<Content[]> {
  const fitted: Content[] = [];
  for (const block of content) fitted.push(...(block.type === "image" ? await fit(dependencies, block) : [block]));
  return fitted;
}

async function fit(dependencies: ToolDependencies, block: ImageBlock): Promise<Content[]> {
  const { host } = dependencies;
  const bytes = Buffer.from(block.source.data, "base64");
  const type = imageTypeOf(bytes);
  // A provider may take what Gaffer cannot measure.
  if (!type || !orUndefined(() => imageMeta(bytes))?.width) return [block];
  try {
    return (await readImage(dependencies, { name: "in the prompt", type, bytes, advice: "" }, host.signal)).content;
  } catch (error) {
    host.signal.throwIfAborted();
    const note = `${messageOf(error)} It is left out.`;
    emitWarning(host, note);
    return toContent(`[${note}]`);
  }
}
