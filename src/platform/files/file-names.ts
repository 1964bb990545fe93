// A file name is any bytes, and a JavaScript string is not. In a name that is not UTF-8, each byte above 127 is held
// as a lone surrogate, which no real text contains and which JSON keeps.
import { isUtf8 } from "node:buffer";

const ESCAPE_BASE = 0xdc00;
const ESCAPED_BYTE = /([\udc80-\udcff])/u;

export function nameFromBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString("latin1").replace(/[^/]+/g, (part) => {
    const partBytes = Buffer.from(part, "latin1");
    if (isUtf8(partBytes)) return partBytes.toString();
    return String.fromCharCode(...Array.from(partBytes, (byte) => (byte > 127 ? ESCAPE_BASE + byte : byte)));
  });
}

/** The form of a path that `node:fs` needs. */
export function onDisk(path: string): string | Buffer {
  if (!ESCAPED_BYTE.test(path)) return path;
  const toBytes = (part: string) =>
    ESCAPED_BYTE.test(part) ? Buffer.of(part.charCodeAt(0) - ESCAPE_BASE) : Buffer.from(part);
  return Buffer.concat(path.split(ESCAPED_BYTE).map(toBytes));
}

/** The path as text, with U+FFFD for each byte that is not UTF-8. git trees are listed in this form too. */
export function readableName(path: string): string {
  return onDisk(path).toString();
}
