// For writing shell scripts in which any text stays text.

export const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

/** Names that are not valid in a shell are left out, as `unset` would fail on them. */
export function unsetCommands(names: readonly string[]): string[] {
  return names.filter((name) => /^[A-Za-z_]\w*$/.test(name)).map((name) => `unset ${name}`);
}
