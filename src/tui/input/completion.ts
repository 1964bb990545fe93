// Completes `/command` at the start of a draft, and `@file` or `@folder/` anywhere in it.
import { type AutocompleteItem, type AutocompleteProvider, fuzzyFilter } from "@earendil-works/pi-tui";
import { mentionOf, oneLine, printable } from "../../core/util/text.ts";
import type { CommandInfo } from "../../sdk/index.ts";

const MAX_SUGGESTIONS = 50;
const LISTING_LIFE_MS = 10_000;

export function completion(
  commands: () => readonly CommandInfo[],
  files: () => Promise<string[]>,
): AutocompleteProvider {
  let listing: { at: number; paths: Promise<string[]> } | undefined;

  function paths(): Promise<string[]> {
    if (!listing || Date.now() - listing.at > LISTING_LIFE_MS) {
      const usable = (found: string[]) => withFolders(found.filter((path) => !/\p{Cc}/u.test(path)));
      listing = { at: Date.now(), paths: files().then(usable, () => []) };
    }
    return listing.paths;
  }

  return {
    async getSuggestions(lines, row, column) {
      const prefix = tokenAt(lines, row, column);
      // Only the workspace is listed, and Enter would put one of its files in place of a path that leads elsewhere.
      if (!prefix || /^@"?(~|\.\.)?\//.test(prefix)) return null;
      const query = prefix.replace(/^(\/|@"?)/, "");
      const items = prefix.startsWith("/") ? matchCommands(commands(), query) : matchFiles(await paths(), query);
      return { prefix, items };
    },
    applyCompletion(lines, cursorLine, cursorCol, { value }, prefix) {
      // If the user has typed on since the list was made, the list is stale, and their text stays as it is.
      if (tokenAt(lines, cursorLine, cursorCol) !== prefix) return { lines, cursorLine, cursorCol };
      const line = lines[cursorLine] ?? "";
      // The user may want to go on into a folder. Taking it a second time settles on it.
      const gap = value.endsWith("/") && value !== prefix ? "" : " ";
      const before = line.slice(0, cursorCol - prefix.length) + value + gap;
      return { lines: lines.with(cursorLine, before + line.slice(cursorCol)), cursorLine, cursorCol: before.length };
    },
  };
}

/** A folder's path ends in a slash. */
function withFolders(files: readonly string[]): string[] {
  const folders = new Set<string>();
  for (const file of files) {
    for (let end = file.indexOf("/"); end >= 0; end = file.indexOf("/", end + 1)) folders.add(file.slice(0, end + 1));
  }
  return [...files, ...folders];
}

function tokenAt(lines: readonly string[], row: number, column: number): string | undefined {
  const before = lines[row]?.slice(0, column) ?? "";
  return row === 0 && /^\/[^\s/]*$/.test(before) ? before : /(?<=^|\s)@("[^"]*|[^\s"]*)$/.exec(before)?.[0];
}

/** Enter runs the first match, so a typo must not match: no fuzziness here. */
function matchCommands(commands: readonly CommandInfo[], query: string): AutocompleteItem[] {
  const byAlias = commands.filter(({ aliases }) => aliases?.includes(query)).map((one) => ({ ...one, name: query }));
  return [...byAlias, ...commands]
    .filter(({ name }) => name.includes(query))
    .toSorted((a, b) => a.name.indexOf(query) - b.name.indexOf(query))
    .map(({ name, description }) => {
      const value = printable(`/${name}`);
      return { value, label: value, description: oneLine(printable(description), 200) };
    });
}

/** A match in the file's name comes first, then one in its path, then letters in order. */
function matchFiles(paths: readonly string[], query: string): AutocompleteItem[] {
  // macOS stores Hangul in file names decomposed, and input methods compose it.
  const comparable = (text: string) => text.normalize("NFC").toLowerCase();
  const wanted = comparable(query);
  const inName = (path: string) => Number(comparable(path.slice(path.lastIndexOf("/") + 1)).includes(wanted));
  const exact = paths.filter((path) => comparable(path).includes(wanted)).map((path) => ({ path, rank: inName(path) }));
  exact.sort((a, b) => b.rank - a.rank || a.path.length - b.path.length || (a.path < b.path ? -1 : 1));
  const found = exact.length > 0 ? exact.map(({ path }) => path) : fuzzyFilter([...paths], wanted, comparable);
  return found.slice(0, MAX_SUGGESTIONS).map((path) => ({ value: mentionOf(path), label: path }));
}
