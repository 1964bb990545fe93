import { imageMeta } from "image-meta";
import { orUndefined } from "../../core/errors.ts";
import { type ImageBlock, MAX_IMAGE_BYTES, MAX_SIDE_PIXELS, toContent } from "../../core/model/message.ts";
import type { ToolOutput } from "../../core/tools/tool.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { runProgram } from "./programs/run.ts";
import type { Scaled, ScaleOptions } from "./programs/scale-image.ts";

/** Anthropic's limit in a request with many images. */
const SCALED_SIDE_PIXELS = 2000;
/** Enough for a phone's photo. A small file can claim far more, and decoding it would take gigabytes. */
const MAX_DECODED_MEGAPIXELS = 52;

export interface Image {
  /** Completes "The image …". */
  name: string;
  type: string;
  bytes: Buffer;
  /** What to do if it cannot be scaled down. */
  advice?: string;
}

/** The image as it is, or a smaller copy if a provider would refuse it. */
export async function readImage(dependencies: ToolDependencies, image: Image, signal: AbortSignal) {
  const { name, type, bytes, advice = "Make a smaller copy with Bash, and Read that." } = image;
  const { width, height, orientation } = orUndefined(() => imageMeta(bytes)) ?? {};
  if (!width || !height) throw new Error(`The image ${name} is damaged: its size cannot be read.`);
  const dimensions = { originalWidth: width, originalHeight: height };
  const outputOf = (type: string, base64: string, shown?: { displayWidth: number; displayHeight: number }) => {
    const block: ImageBlock = { type: "image", source: { type: "base64", media_type: type, data: base64 } };
    const note = shown && `[Scaled down from ${width}x${height} to ${shown.displayWidth}x${shown.displayHeight}.]`;
    const file = { base64, type, originalSize: bytes.length, dimensions: { ...dimensions, ...shown } };
    return { content: [...toContent(note ?? []), block], data: { type: "image", file } } satisfies ToolOutput;
  };
  if (bytes.length <= MAX_IMAGE_BYTES && Math.max(width, height) <= MAX_SIDE_PIXELS) {
    return outputOf(type, bytes.toString("base64"));
  }

  const refuse = (why: string) => new Error(`The image ${name} ${why}. ${advice}`.trim());
  if (width * height > MAX_DECODED_MEGAPIXELS * 1e6) {
    throw refuse(`is ${width}x${height}, and the limit is ${MAX_DECODED_MEGAPIXELS} megapixels`);
  }
  const options: ScaleOptions = { maxSide: SCALED_SIDE_PIXELS, isPhoto: type === "image/jpeg", orientation };
  const reply = await runProgram<Scaled>(dependencies, { program: "scale-image", bytes, options, signal });
  if ("error" in reply)
    throw refuse(`is ${width}x${height} and too large, and could not be scaled down. ${reply.error}`);
  const { result } = reply;
  return outputOf(result.type, result.base64, { displayWidth: result.width, displayHeight: result.height });
}
