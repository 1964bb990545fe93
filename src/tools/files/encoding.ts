// A file's bytes as text, and back. The encoding is the one that a BOM or the model names, and else UTF-8.
import { isUtf8 } from "node:buffer";
import { digestOf } from "./disk.ts";
import { joinAll } from "./lines.ts";
import type { Splice } from "./replace.ts";
import type { Seen } from "./seen.ts";

export interface Codec {
  name: string;
  encode(text: string): Buffer;
  /** Bytes that are not valid come out as U+FFFD. A BOM is not removed. */
  decode(bytes: Buffer): string;
  /** As `decode`, for bytes that come in chunks. */
  decoder(): { write(bytes: Buffer): string; end(): string | undefined };
}

export interface TextFile {
  bytes: Buffer;
  codec: Codec;
  bomLength: number;
  /** Without the BOM. */
  text: string;
  /** False if some bytes mean nothing in this encoding. */
  isValid: boolean;
}

const BINARY_PROBE_BYTES = 8192;
/** In bytes. */
const CHARACTER_LENGTHS = [1, 2, 3, 4];

function unicodeCodec(name: string, encode: Codec["encode"]): Codec {
  const whole = new TextDecoder(name, { ignoreBOM: true });
  return {
    name,
    encode,
    decode: (bytes) => whole.decode(bytes),
    decoder() {
      const decoder = new TextDecoder(name, { ignoreBOM: true });
      return { write: (bytes) => decoder.decode(bytes, { stream: true }), end: () => decoder.decode() };
    },
  };
}

export const UTF8 = unicodeCodec("utf-8", (text) => Buffer.from(text));
const UTF16LE = unicodeCodec("utf-16le", (text) => Buffer.from(text, "utf16le"));
const UTF16BE = unicodeCodec("utf-16be", (text) => Buffer.from(text, "utf16le").swap16());

/** iconv-lite knows these names too. They are no character sets, or ones in which a part cannot be replaced alone. */
const UNSUPPORTED = /^(hex|base64|binary|cesu8|utf7|unicode11utf7|utf32|ucs4)/;

/** Letter case and punctuation in the name do not matter. */
export async function codecNamed(name: string): Promise<Codec> {
  const plain = name.toLowerCase().replace(/[^a-z0-9]/g, "");
  if (plain === "utf8") return UTF8;
  if (plain === "utf16le" || plain === "utf16" || plain === "ucs2") return UTF16LE;
  if (plain === "utf16be") return UTF16BE;
  const { default: iconv } = await import("iconv-lite");
  if (UNSUPPORTED.test(plain) || !iconv.encodingExists(plain)) {
    const examples = "utf-8, utf-16le, euc-kr, gbk, big5, shift_jis, euc-jp, windows-1252 and latin1";
    throw new Error(`The encoding ${JSON.stringify(name)} is not supported. Among those that are: ${examples}.`);
  }
  return {
    name,
    encode: (text) => iconv.encode(text, plain),
    decode: (bytes) => iconv.decode(bytes, plain),
    decoder: () => iconv.getDecoder(plain),
  };
}

/** How to read a file that starts with these bytes. A BOM takes precedence over the codec that was asked for. */
export function formatOf(start: Buffer, asked: Codec): Pick<TextFile, "codec" | "bomLength"> {
  for (const codec of [UTF8, UTF16LE, UTF16BE]) {
    const bom = codec.encode("\uFEFF");
    if (bom.equals(start.subarray(0, bom.length))) return { codec, bomLength: bom.length };
  }
  return { codec: asked, bomLength: 0 };
}

/** A NUL byte means binary, except in UTF-16. There only a NUL character after the BOM does, which means UTF-32. */
export function isBinary(start: Buffer, asked: Codec): boolean {
  const { codec } = formatOf(start, asked);
  if (codec === UTF16LE || codec === UTF16BE) return start[2] === 0 && start[3] === 0;
  return start.subarray(0, BINARY_PROBE_BYTES).includes(0);
}

export function decode(bytes: Buffer, asked: Codec): TextFile {
  const { codec, bomLength } = formatOf(bytes, asked);
  const body = bytes.subarray(bomLength);
  const text = codec.decode(body);
  // A file may hold U+FFFD itself.
  const isValid = !text.includes("\uFFFD") || codec.encode(text).equals(body);
  return { bytes, codec, bomLength, text, isValid };
}

/** Tells the model why a file is not valid text, and how to go on. */
export function adviceOnInvalid({ codec, bomLength }: Pick<TextFile, "codec" | "bomLength">): string {
  const problem = `This file is not valid ${codec.name}. Its invalid bytes show as \uFFFD, and Edit and Write refuse it.`;
  if (bomLength > 0) return `${problem} Repair it with Bash.`;
  return (
    `${problem} Read it again with its encoding, such as euc-kr, gbk, shift_jis or windows-1252, and check that the ` +
    "text makes sense. If only a few bytes are damaged, latin1 keeps them as they are."
  );
}

/**
 * The file's bytes after the splices, which must give the text `expected`. All other bytes are copied, not encoded
 * again: Shift-JIS and GBK can spell some characters in two ways.
 */
export function splicedBytes(file: TextFile, splices: Iterable<Splice>, expected: string): Buffer {
  const { bytes, codec, bomLength } = file;
  // Unicode holds every character, and spells each in one way.
  if ([UTF8, UTF16LE, UTF16BE].includes(codec)) {
    const body = codec.encode(expected);
    return bomLength > 0 ? Buffer.concat([bytes.subarray(0, bomLength), body]) : body;
  }
  const byteOffsetOf = byteOffsets(file);
  const added = new Set<string>();
  function* parts(): Generator<Buffer> {
    let done = 0;
    for (const { from, to, text } of splices) {
      added.add(text);
      yield bytes.subarray(done, byteOffsetOf(from));
      yield codec.encode(text);
      done = byteOffsetOf(to);
    }
    yield bytes.subarray(done);
  }
  const result = joinAll(parts(), (some) => Buffer.concat(some));
  if (codec.decode(result.subarray(bomLength)) === expected) return result;

  const unfit = [...new Set([...added].join(""))].find(
    (character) => codec.decode(codec.encode(character)) !== character,
  );
  throw new Error(
    `The file is in ${codec.name}, which cannot hold ${unfit ? `"${unfit}"` : "this text"}. Nothing was changed. ` +
      "Use an escape, or convert the file with Bash.",
  );
}

/** Turns offsets in the text into offsets in the bytes. They must be asked for in rising order. */
function byteOffsets({ bytes, codec, bomLength, text }: TextFile): (offset: number) => number {
  let byteOffset = bomLength;
  let textOffset = 0;
  const isNext = (part: string, length: number) =>
    codec.decode(bytes.subarray(byteOffset, byteOffset + length)) === part;
  return (offset) => {
    const part = text.slice(textOffset, offset);
    textOffset = offset;
    const { length } = codec.encode(part);
    if (isNext(part, length)) return (byteOffset += length);
    // The file spells some character with more or fewer bytes than the encoder does.
    for (const character of part) byteOffset += CHARACTER_LENGTHS.find((length) => isNext(character, length)) ?? 0;
    return byteOffset;
  };
}

// Which encoding a call uses for a file: the one in its input, or the one that an earlier call named.

/** `target` is a real path. `bytes` is the file's content, if it exists and is small enough to load. */
export async function codecFor(seen: Seen, target: string, given: string | undefined, bytes?: Buffer): Promise<Codec> {
  if (given) return codecNamed(given);
  const remembered = seen.encodingOf(target);
  if (!remembered) return UTF8;
  const codec = await codecNamed(remembered.name);
  // Going on in the old encoding would corrupt a file that someone has converted.
  if (bytes && digestOf(bytes) !== remembered.digest && readsOtherwiseAsUtf8(bytes, codec)) {
    throw new Error(
      `${target} was in ${codec.name}, but has changed and is now valid UTF-8. ` +
        `Read it with encoding utf-8 if it was converted, or else with ${codec.name}.`,
    );
  }
  return codec;
}

/** Call it once the encoding has proved to fit the file. */
export function rememberEncoding(
  seen: Seen,
  target: string,
  { codec, bomLength }: Pick<TextFile, "codec" | "bomLength">,
  digest?: string,
): void {
  const needsNaming = codec !== UTF8 && bomLength === 0;
  seen.setEncoding(target, needsNaming ? { name: codec.name, digest } : undefined);
}

function readsOtherwiseAsUtf8(bytes: Buffer, codec: Codec): boolean {
  return isUtf8(bytes) && !isBinary(bytes, UTF8) && decode(bytes, codec).text !== decode(bytes, UTF8).text;
}
