// Paths as people type them, and as terminals paste them when a file is dropped.
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { orUndefined } from "../../core/errors.ts";
import { mentionOf } from "../../core/util/text.ts";
import { entriesOf, isFile, pathKind } from "../../platform/files/files.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { locate } from "../../tools/paths.ts";

export interface Place {
  cwd: string;
  env: Environment;
}

const IMAGE_NAME = /\.(png|jpe?g|gif|webp)$/i;
/** A shell's word. Only ASCII spaces end one: macOS puts U+202F in the name of a screenshot, and does not escape it. */
const WORD = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^ \t\r\n'"\\])+/g;
const MAX_DROP_CHARS = 20_000;

/** The absolute path of what a name or a file URL refers to, if that exists. */
export function existingPath(name: string, place: Place): string | undefined {
  const path = orUndefined(() => locate(place, name.startsWith("file://") ? fileURLToPath(name) : name));
  if (!path || pathKind(path)) return path;
  if (!basename(path).includes(" ")) return undefined;
  // No one types the narrow space in the name of a screenshot.
  const asTyped = (text: string) => text.normalize().replace(/\p{Zs}/gu, " ");
  const entry = entriesOf(dirname(path)).find(({ name }) => asTyped(name) === asTyped(basename(path)));
  return entry && join(dirname(path), entry.name);
}

/** A shell's word without its quotes and backslashes. Nothing is expanded. */
export function unquoted(word: string): string {
  return word.replace(
    /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/g,
    (_, single?: string, double?: string, escaped = "") => single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped,
  );
}

/**
 * If a paste holds only paths, returns it with a mention in place of each image's. Other files stay paths: a user who
 * pastes the path of a key seldom wants it sent.
 */
export function withImagesMentioned(paste: string, place: Place, shortPath: (path: string) => string) {
  if (paste.length > MAX_DROP_CHARS || !/\.(png|jpe?g|gif|webp)/i.test(paste)) return undefined;
  const lines = paste.split(/[\r\n]+/).flatMap((line) => line.trim() || []);
  // Some terminals quote nothing, so a line is first tried as one name.
  const words = lines.flatMap((line) => (existingPath(line, place) ? [line] : (line.match(WORD) ?? [line])));
  const parts: string[] = [];
  let hasImage = false;
  for (const word of words) {
    const path = existingPath(word, place) ?? existingPath(unquoted(word), place);
    if (!path) return undefined;
    const isImage = IMAGE_NAME.test(path) && isFile(path);
    hasImage ||= isImage;
    parts.push(isImage ? mentionOf(shortPath(path)) : word);
  }
  return hasImage ? parts.join(" ") : undefined;
}
