// From the blocks of an editor's prompt to a session's input.
import { isUtf8 } from "node:buffer";
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import type { ContentBlock, EmbeddedResource } from "@agentclientprotocol/sdk";
import { orUndefined, UsageError } from "../core/errors.ts";
import { quotedMentionOf } from "../core/util/text.ts";
import { type Attachment, type Content, IMAGE_TYPES } from "../sdk/index.ts";

export interface Input {
  text: string;
  /** Images and PDFs. */
  media: Content[];
  attachments: Attachment[];
}

/** Throws a UsageError for a block that no model could be given, so that none is dropped unnoticed. */
export function readPrompt(blocks: readonly ContentBlock[]): Input {
  const input: Input = { text: "", media: [], attachments: [] };
  let previous: ContentBlock | undefined;
  for (const block of blocks) {
    const words = readBlock(block, input);
    const isApart = !words || /(^|\s)$/.test(input.text.slice(-1)) || /^\s/.test(words);
    const separator = block.type === "text" && previous?.type === "text" ? "\n" : " ";
    input.text += isApart ? words : separator + words;
    previous = block;
  }
  if (input.text.trim() === "" && input.media.length === 0) throw new UsageError("The prompt is empty.");
  return input;
}

/** Adds the block's image or file to the input, and returns what stands for it in the text. */
function readBlock(block: ContentBlock, input: Input): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "image":
      input.media.push(imageOf(block.mimeType, block.data));
      return "";
    case "resource_link":
      return mentionOfUri(block.uri);
    case "resource":
      return readResource(block, input);
    default:
      throw new UsageError(`Gaffer cannot take ${block.type} in a prompt.`);
  }
}

function readResource({ resource }: EmbeddedResource, input: Input): string {
  const { uri, mimeType } = resource;
  if ("blob" in resource && mimeType && IMAGE_TYPES.includes(mimeType)) {
    input.media.push(imageOf(mimeType, resource.blob));
    return "";
  }
  const path = filePathIn(uri);
  const isOnDisk = path !== undefined && existsSync(path);
  if ("blob" in resource && mimeType === "application/pdf") {
    if (isOnDisk) return mentionOfUri(uri);
    const source = { type: "base64", media_type: mimeType, data: resource.blob } as const;
    input.media.push({ type: "document", source, title: basename(path ?? uri) });
    return "";
  }
  const text = "text" in resource ? resource.text : textIn(Buffer.from(resource.blob, "base64"));
  if (text === undefined && isOnDisk) return mentionOfUri(uri);
  if (text === undefined) throw new UsageError(`${uri} is no text, image or PDF. Save it, and name the file.`);
  // The fragment says which lines were selected.
  const name = path ? path + new URL(uri).hash : uri;
  input.attachments.push({ name, path, text });
  return name;
}

/** A file is named as the user would type it, so that the session reads it under the permission rules. */
function mentionOfUri(uri: string): string {
  const path = filePathIn(uri);
  return path ? quotedMentionOf(path) + new URL(uri).hash : uri;
}

const filePathIn = (uri: string) => orUndefined(() => fileURLToPath(uri));

const textIn = (bytes: Buffer) => (isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined);

function imageOf(media_type: string, data: string): Content {
  if (IMAGE_TYPES.includes(media_type)) return { type: "image", source: { type: "base64", media_type, data } };
  throw new UsageError(`Models take no image of type ${media_type}. Use one of ${IMAGE_TYPES.join(", ")}.`);
}
