// Recognises renamed sources, so that the errors that moved with them still count as old.
import { dirname, join, relative } from "node:path";

type Texts = ReadonlyMap<string, string>;

/** As in git, half of a file must have stayed. git itself pairs no untracked file, and a plain `mv` leaves one. */
const LEAST_SHARE = 0.5;
const RELATIVE_IMPORT = /(?<=\b(?:from|import|require)\s*\(?\s*["'])\.\.?(?:\/[^"'\n]*)?(?=["'])/g;

const withoutExtension = (path: string) => path.replace(/(\.d)?\.[cm]?[jt]sx?$/, "");
const linesOf = (text: string) => new Set(text.split(/[\r\n]+/).flatMap((line) => line.trim() || []));

/** The share of the longer file's lines that both have. */
function likeness(one: ReadonlySet<string>, other: ReadonlySet<string>): number {
  return [...one].filter((line) => other.has(line)).length / Math.max(one.size, other.size, 1);
}

/** Maps the path of each added file to that of the deleted one that it came from. The most alike are paired first. */
export function findRenames(deleted: Texts, added: Texts): Map<string, string> {
  const addedLines = [...added].map(([to, text]) => ({ to, lines: linesOf(text) }));
  const pairs = [...deleted].flatMap(([from, text]) => {
    const old = linesOf(text);
    return addedLines
      .map(({ to, lines }) => ({ from, to, share: likeness(old, lines) }))
      .filter(({ share }) => share >= LEAST_SHARE);
  });
  const origins = new Map<string, string>();
  const taken = new Set<string>();
  for (const { from, to } of pairs.sort((a, b) => b.share - a.share)) {
    if (origins.has(to) || taken.has(from)) continue;
    origins.set(to, from);
    taken.add(from);
  }
  return origins;
}

/** Makes the imports in a file's earlier text lead where they did, now that it or they have moved. */
export function withImportsMoved(text: string, path: string, origins: Texts): string {
  const earlierPath = origins.get(path) ?? path;
  return text.replace(RELATIVE_IMPORT, (specifier) => {
    const target = join(dirname(earlierPath), specifier);
    const stem = withoutExtension(target);
    const [movedTo] =
      [...origins].find(([, from]) => [stem, join(stem, "index")].includes(withoutExtension(from))) ?? [];
    if (!movedTo && dirname(earlierPath) === dirname(path)) return specifier;
    return `./${relative(dirname(path), movedTo ? withoutExtension(movedTo) + target.slice(stem.length) : target)}`;
  });
}
