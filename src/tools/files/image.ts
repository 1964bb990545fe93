import { imageMeta } from "image-meta";
import { orUndefined } from "../../core/errors.ts";
import { MAX_IMAGE_BYTES, MAX_SIDE_PIXELS } from "../../core/model/message.ts";
import type { ToolOutput } from "../../core/tools/tool.ts";

export function readImage(path: string, type: string, size: number, load: () => Buffer): ToolOutput {
  const refuse = (why: string) => new Error(`The image ${path} ${why}. Make a smaller copy with Bash, and Read that.`);
  if (size > MAX_IMAGE_BYTES) throw refuse(`has ${size} bytes, and the limit is ${MAX_IMAGE_BYTES}`);
  const bytes = load();
  const { width, height } = orUndefined(() => imageMeta(bytes)) ?? {};
  if (!width || !height) throw new Error(`The image ${path} is damaged: its size cannot be read.`);
  if (Math.max(width, height) > MAX_SIDE_PIXELS) {
    throw refuse(`is ${width}x${height}, and the limit is ${MAX_SIDE_PIXELS} pixels a side`);
  }
  const base64 = bytes.toString("base64");
  const dimensions = { originalWidth: width, originalHeight: height };
  return {
    content: [{ type: "image", source: { type: "base64", media_type: type, data: base64 } }],
    data: { type: "image", file: { base64, type, originalSize: size, dimensions } },
  };
}
