// Names that differ only in their form.

/** What chat templates put around a tool's name, as in `functions.Read:0` or `Read<|channel|>commentary`. */
const NAMESPACE = /^(functions?|tools?|default_api)[.:/]+/i;
const SUFFIX = /(<\|.*|:\d+|\(\))$/s;

/** `file_path`, `filePath` and `File-Path` give the same. A leading dash counts, as in Grep's `-n`. */
const folded = (name: string) => name.toLowerCase().replace(/(?<!^)[\s_-]/g, "");

/** The one name that differs from `written` only in letter case and separators. Undefined if none does, or several. */
export function nearName(written: string, names: readonly string[]): string | undefined {
  if (names.includes(written)) return written;
  const near = new Set(names.filter((name) => folded(name) === folded(written)));
  return near.size === 1 ? [...near][0] : undefined;
}

export function nearToolName(written: string, names: readonly string[]): string | undefined {
  return nearName(written, names) ?? nearName(written.trim().replace(NAMESPACE, "").replace(SUFFIX, ""), names);
}
