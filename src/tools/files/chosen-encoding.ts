// Which encoding a call uses for a file: the one in its input, or the one that an earlier call named.
import { isUtf8 } from "node:buffer";
import { digestOf } from "./disk.ts";
import { type Codec, codecNamed, decode, isBinary, type TextFile, UTF8 } from "./encoding.ts";
import type { Seen } from "./seen.ts";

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
