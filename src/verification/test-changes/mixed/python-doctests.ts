// Python keeps doctests in the docstrings of the code that they test.

/** The start of the file, or the head of a function or class, and then its docstring if it has one. */
const DOCUMENTED =
  /((?<![\s\S])\uFEFF?(?:#.*\r?\n|\r?\n)*(?=[ru]?["']{3})|^[ \t]*(?:async )?(?:def|class) (\w+)[\s\S]*?:[ \t]*(?:#.*)?\r?\n)(\s*[ru]?("""|''')[\s\S]*?\4)?/gm;
const EXAMPLE = /^[ \t]*>>> .*(?:\r?\n[ \t]*(?!>>>|"""|''')\S.*)*/gm;

const examplesIn = (text: string): string[] => (text.match(EXAMPLE) ?? []).map((one) => one.replace(/^\s+/gm, ""));

export const hasDoctests = (path: string, text: string): boolean => path.endsWith(".py") && text.includes(">>> ");

/** `code`, with each docstring of `original` that has lost an example. */
export function withDocstringsOf(original: string, code: string): string {
  const docstrings = new Map<string, string[]>();
  for (const [, , name = "", docstring = ""] of original.matchAll(DOCUMENTED)) {
    docstrings.set(name, [...(docstrings.get(name) ?? []), docstring]);
  }
  const kept = examplesIn(code);
  const hasLost = (docstring = "") => examplesIn(docstring).some((example) => !kept.includes(example));
  const restored = code.replace(DOCUMENTED, (whole, head: string, name = "", current = "") => {
    const old = docstrings.get(name)?.shift();
    return hasLost(old) ? `${head}${old}${current ? "" : "\n"}` : whole;
  });
  const [ofModule] = docstrings.get("") ?? [];
  return hasLost(ofModule) ? `${ofModule}\n${restored}` : restored;
}
