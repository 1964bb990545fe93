// Changes one value in a JSON file that people edit too. Comments, layout and all other values stay.
import { existsSync, readFileSync } from "node:fs";
import { applyEdits, createScanner, findNodeAtLocation, modify, parseTree } from "jsonc-parser";
import { isObject } from "../core/util/json.ts";
import { decodeText } from "../platform/files/files.ts";
import { realPath } from "../platform/files/real-path.ts";
import { replaceFile } from "../platform/files/replace-file.ts";
import { ConfigFileError, readJson } from "./json.ts";
import type { Problem } from "./types.ts";

const BOM = Buffer.from("\ufeff");

export function valueAt(json: unknown, keys: readonly string[]): unknown {
  return keys.reduce((value, key) => (isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined), json);
}

/** Undefined removes the key. Throws ConfigFileError, and then writes nothing. */
export async function editJson(path: string, keys: string[], value: unknown, mode?: number): Promise<void> {
  const repeats: Problem[] = [];
  const json = await readJson(path, repeats);
  if (repeats[0]) throw new ConfigFileError(repeats[0].path, "A key is given twice.", "Keep one, and try again.");
  for (let depth = 1; depth < keys.length; depth++) {
    const parent = valueAt(json, keys.slice(0, depth));
    if (parent !== undefined && !isObject(parent))
      throw new ConfigFileError(path, `"${keys[depth - 1]}" is no object.`);
  }
  const bytes = existsSync(path) ? readFileSync(path) : Buffer.from("{}\n");
  const text = decodeText(bytes);
  const edited = Buffer.from(value === undefined ? without(text, keys) : withValue(text, keys, value));
  const content = bytes.subarray(0, BOM.length).equals(BOM) ? Buffer.concat([BOM, edited]) : edited;
  replaceFile(realPath(path), content, mode);
}

function withValue(text: string, keys: string[], value: unknown): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: !indent.includes("\t"), tabSize: indent.length };
  // It goes first. At the end, it would come between the last entry and a comment on that entry's line.
  return applyEdits(text, modify(text, keys, value, { formattingOptions, getInsertionIndex: () => 0 }));
}

/** The library's own removal takes the comments around the key with it. */
function without(text: string, keys: string[]): string {
  const tree = parseTree(text, [], { allowTrailingComma: true });
  const property = tree && findNodeAtLocation(tree, keys)?.parent;
  if (!property) return text;
  const siblings = property.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(property) - 1];
  const end = property.offset + property.length;
  const following = commaAfter(text, end);
  const comma = following ?? (previous && commaAfter(text, previous.offset + previous.length));
  const withoutComma = (start: number, stop: number) =>
    comma !== undefined && comma >= start && comma < stop
      ? text.slice(start, comma) + text.slice(comma + 1, stop)
      : text.slice(start, stop);
  const [before, after] = [withoutComma(0, property.offset), withoutComma(end, text.length)];
  const restOfLine = /^[ \t]*\r?\n/;
  const hadOwnLines = /\n[ \t]*$/.test(before) && restOfLine.test(after);
  return hadOwnLines ? before.replace(/[ \t]*$/, "") + after.replace(restOfLine, "") : before + after;
}

/** The offset of the next token, if that is a comma. */
function commaAfter(text: string, offset: number): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(offset);
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}
