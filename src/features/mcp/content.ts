import { isDeepStrictEqual } from "node:util";
import type { ContentBlock, ReadResourceResult } from "@modelcontextprotocol/client";
import { imageMeta } from "image-meta";
import { orUndefined } from "../../core/errors.ts";
import { type Content, IMAGE_TYPES } from "../../core/model/message.ts";
import { isObject, jsonIn } from "../../core/util/json.ts";

const text = (value: string): Content => ({ type: "text", text: value });

/** A tool's result, with its structured part unless the text already holds that. */
export function resultContent(blocks: ContentBlock[], structured: unknown): Content[] {
  const content = blocks.map(contentOf);
  if (structured === undefined || structured === null) return content;
  const texts = blocks.flatMap((block) => (block.type === "text" ? block.text : []));
  const values = texts.map((one) => jsonIn(one) ?? one);
  // Servers wrap what is not an object, as in { "result": "Done" }, and may send a list as one block for each item.
  const wrapped = isObject(structured) && Object.keys(structured).length === 1 ? Object.values(structured) : [];
  const isRepeated = [structured, ...wrapped].some((data) =>
    [...texts, ...values, texts, values, blocks].some((said) => isDeepStrictEqual(said, data)),
  );
  return isRepeated && blocks.length > 0 ? content : [...content, text(JSON.stringify(structured))];
}

/** What the model cannot take becomes a line that says so: one bad block would fail every later request. */
export function contentOf(block: ContentBlock): Content {
  switch (block.type) {
    case "text":
      return text(block.text);
    case "image":
    case "audio":
      return binaryContent(block.data, block.mimeType);
    case "resource":
      return resourceContent(block.resource);
    case "resource_link":
      return text(`[Resource ${block.uri}] ${block.name}${block.description ? `: ${block.description}` : ""}`);
  }
}

export function resourceContent(resource: ReadResourceResult["contents"][number]): Content {
  if ("text" in resource) return text(`[Resource ${resource.uri}]\n${resource.text}`);
  return binaryContent(resource.blob, resource.mimeType ?? "application/octet-stream");
}

function binaryContent(base64: string, statedType: string): Content {
  const bytes = Buffer.from(base64, "base64");
  if (/^text\/|[/+](json|xml)\b/.test(statedType)) return text(bytes.toString());
  const leftOut = (why: string) => text(`[Left out: ${statedType}, ${bytes.length} bytes. ${why}]`);
  const { type = "", width = 0, height = 0 } = orUndefined(() => imageMeta(bytes)) ?? {};
  const media_type = `image/${type === "jpg" ? "jpeg" : type}`;
  if (!IMAGE_TYPES.includes(media_type) || !width || !height) {
    return leftOut("Only text and PNG, JPEG, GIF or WebP images can be shown.");
  }
  return { type: "image", source: { type: "base64", media_type, data: bytes.toString("base64") } };
}
