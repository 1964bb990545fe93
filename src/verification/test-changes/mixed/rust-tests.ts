// Rust keeps unit tests in the file that they test.

const OPAQUE = /\/\/.*|\/\*[\s\S]*?\*\/|\bb?r(#*)"[\s\S]*?"\1|"(?:\\[\s\S]|[^"\\])*"|'(?:\\.[^'\n]*|[^'\\])'/gu;
/** A test attribute, with the attributes before it, such as `#[ignore]`. */
const TEST_ITEM = /(?:#\[[^\]]*\]\s*)*?#\[\s*(?:cfg\(\s*(?:all\(\s*)?test\b|(?:\w+::)?test\b)[^\]]*\]/g;
const DOCTEST = /^[ \t]*\/\/[/!] ?```.*\n(?:[ \t]*\/\/[/!].*\n)*?[ \t]*\/\/[/!] ?```/gm;
const MODULE = /^(?:#\[.*\]\s*)*(?:pub\S* )?mod (\w+);/gm;

/** The code of `code` with the test items of `tests`. If `tests` has none, `code` is returned as it is. */
export function withTestsOf(tests: string, code: string): string {
  const wanted = testItems(tests).map(([start, end]) => tests.slice(start, end));
  if (wanted.length === 0) return code;
  let result = "";
  let at = 0;
  const places = testItems(code);
  // An item may be inside another module, so it goes back to its own place if that can be told.
  const inPlace = places.length === wanted.length;
  for (const [index, [start, end]] of places.entries()) {
    result += code.slice(at, start) + (inPlace ? wanted[index] : "");
    at = end;
  }
  return result + code.slice(at) + (inPlace ? "" : `\n${wanted.join("\n")}\n`);
}

/** The test items and the doctests' code, each on its own lines. All else is blanked. */
export function onlyTestsOf(source: string): string {
  const items = testItems(source);
  const examples = [...source.matchAll(DOCTEST)].map(({ index, 0: text }) => [index, index + text.length]);
  const overlaps = (ranges: number[][], line: string, at: number) =>
    ranges.some(([start = 0, end = 0]) => at + line.length > start && at < end);
  return source.replace(/^.+$/gm, (line, at: number) => {
    if (overlaps(items, line, at)) return line;
    return overlaps(examples, line, at) ? line.replace(/^\s*\/\/[/!] ?(```.*|# )?/, "") : "";
  });
}

/** Adds the examples of `tests` that `code` no longer has. They use the crate from outside, so any place will do. */
export function withDoctestsOf(tests: string, code: string): string {
  const examplesIn = (source: string) =>
    (source.replaceAll("\r", "").match(DOCTEST) ?? []).map((text) => text.replace(/^[ \t]*\/\/[/!]/gm, "///"));
  const kept = examplesIn(code);
  const lost = examplesIn(tests).filter((example) => !kept.includes(example));
  return code + lost.map((example, at) => `\n${example}\n#[cfg(doctest)]\npub struct OriginalExample${at};\n`).join("");
}

/** The `mod` lines of the file at `path` that are gone, each with the places where that module's file may be. */
export function lostModules(path: string, original: string, current: string): { line: string; paths: string[] }[] {
  const folder = path.replace(/\b(lib|main|mod)\.rs$/, "").replace(/\.rs$/, "/");
  const code = current.replace(OPAQUE, "");
  return [...original.matchAll(MODULE)]
    .filter(([, name]) => !new RegExp(`\\bmod ${name}\\b`).test(code))
    .map(([line, name]) => ({ line, paths: [`${folder}${name}.rs`, `${folder}${name}/mod.rs`] }));
}

function testItems(source: string): [start: number, end: number][] {
  const bare = source.replace(OPAQUE, (text) => " ".repeat(text.length));
  const items: [number, number][] = [];
  for (const match of bare.matchAll(TEST_ITEM)) {
    if (match.index >= (items.at(-1)?.[1] ?? 0))
      items.push([match.index, endOfItem(bare, match.index + match[0].length)]);
  }
  return items;
}

function endOfItem(bare: string, from: number): number {
  let depth = 0;
  for (let at = from; at < bare.length; at++) {
    const char = bare.charAt(at);
    if ("{[(".includes(char)) depth++;
    if ("}])".includes(char)) depth--;
    if (depth < 0) return at;
    if (depth === 0 && char === ";") return at + 1;
    if (depth === 0 && char === "}") return at + (bare.charAt(at + 1) === ";" ? 2 : 1);
  }
  return bare.length;
}
