// Pieces of the shell scripts through which other programs start a command in the sandbox.

export const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

/** A shell cannot unset a variable whose name it could not write. */
export function unsetCommands(names: readonly string[]): string[] {
  return names.filter((name) => /^[A-Za-z_]\w*$/.test(name)).map((name) => `unset ${name}`);
}
