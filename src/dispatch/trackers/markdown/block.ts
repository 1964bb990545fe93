// The part of a description or comment that Gaffer owns. People may write around it, move it or delete it:
//
//   <!-- gaffer:KEY -->
//   text
//   <!-- gaffer:end CHECKSUM NOTE -->
import { hashOf } from "../../../core/util/hash.ts";
import { openFence } from "./text.ts";

export interface Block {
  /** As it stands in the marker. */
  key: string;
  before: string;
  /** What is between the markers now. */
  text: string;
  after: string;
  /** The checksum of what Gaffer wrote there. */
  checksum: string;
  /** One word that Gaffer left for its next update, or "". */
  note: string;
}

const BEGIN = /^ {0,3}<!-- gaffer:(\S+) -->/gm;
const END = /<!-- gaffer:end ([0-9a-f]{16})(?: (\S+))? -->/;

export function makeBlock(key: string, text: string, note = ""): string {
  // A zero-width space takes apart any marker that the text quotes.
  const inside = text.trim().replaceAll("<!-- gaffer:", "<!-- gaffer\u200b:");
  return `${beginMarker(key)}\n${inside}\n${endMarker(checksumOf(text), note)}`;
}

export function beginMarker(key: string): string {
  return `<!-- gaffer:${encodeURIComponent(key)} -->`;
}

export function endMarker(checksum: string, note: string): string {
  return `<!-- gaffer:end ${checksum}${note && ` ${note}`} -->`;
}

/** Ignores white space, since a browser saves a text with other line ends. */
export function checksumOf(text: string): string {
  return hashOf(text.replace(/[\s\u200b]+/g, ""));
}

/** Whether a person has written between the markers. */
export function isEdited(block: Block): boolean {
  return checksumOf(block.text) !== block.checksum;
}

/** The first block that has both of its markers, with this key or any. A copy in a code block is only a quotation. */
export function findBlock(body: string, key?: string): Block | undefined {
  const begins = [...body.matchAll(BEGIN)];
  for (const [index, begin] of begins.entries()) {
    if (key !== undefined && begin[1] !== encodeURIComponent(key)) continue;
    const start = begin.index + begin[0].length;
    const end = END.exec(body.slice(start, begins[index + 1]?.index));
    const before = body.slice(0, begin.index);
    if (!end || openFence(before)) continue;
    return {
      key: begin[1] ?? "",
      before,
      text: body.slice(start, start + end.index),
      after: body.slice(start + end.index + end[0].length),
      checksum: end[1] ?? "",
      note: end[2] ?? "",
    };
  }
  return undefined;
}

/** What people wrote around Gaffer's block. Without an end marker, all that follows the first marker is Gaffer's. */
export function withoutBlock(body: string): string {
  const block = findBlock(body);
  if (block) return `${block.before}\n${block.after}`;
  const begin = body.search(BEGIN);
  return begin < 0 ? body : body.slice(0, begin);
}
