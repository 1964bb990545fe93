/** By content, since providers reject an image whose stated type is wrong. */
export function imageTypeOf(start: Buffer): string | undefined {
  const magic = start.toString("latin1", 0, 12);
  if (magic.startsWith("\x89PNG\r\n")) return "image/png";
  if (magic.startsWith("\xff\xd8\xff")) return "image/jpeg";
  if (/^GIF8[79]a/.test(magic) && start.includes(0)) return "image/gif";
  return /^RIFF.{4}WEBP/s.test(magic) ? "image/webp" : undefined;
}
