/** What a front end needs to list, complete and schedule a slash command. */
export interface CommandInfo {
  name: string;
  description: string;
  aliases?: string[];
  argumentHint?: string;
  /** Where a command that expands into a prompt, such as a skill, comes from. Absent for any other. */
  scope?: string;
  /** Needs no run, so `session.command` can call it at any time. */
  instant?: boolean;
  /** Whether it is instant with these arguments, though not with all. */
  isInstant?(args: string): boolean;
  /** Whether, with these arguments, it should join the current run by `session.send` instead of waiting for its end. */
  joinsRun?(args: string): boolean;
  /**
   * Whether, with these arguments, it does what only the session's owner may decide, such as to loosen a guard or to
   * choose the model. A front end that passes on other people's text refuses it then.
   */
  needsOwner?(args: string): boolean;
}

/** A slash command. To set the model to work, it pushes to the inbox. */
export interface Command extends CommandInfo {
  /** @internal Gives way to any other command of its name, such as a skill of the user's. */
  replaceable?: boolean;
  /** Returns what to show the user. A throw ends the run with reason `error`. */
  run(args: string): string | undefined | Promise<string | undefined>;
}

/**
 * Splits `/name args`, and looks the name up among `commands`. The first of that name wins, and names win over aliases.
 * Returns undefined for a text that does not start with a slash.
 */
export function parseCommand<Known extends CommandInfo>(
  text: string,
  commands: readonly Known[],
): { name: string; args: string; command?: Known } | undefined {
  const [, name, args = ""] = /^\s*\/(\S+)\s*([\s\S]*)$/.exec(text) ?? [];
  if (!name) return undefined;
  const command = commands.find((one) => one.name === name) ?? commands.find((one) => one.aliases?.includes(name));
  return { name, args: args.trimEnd(), command };
}
