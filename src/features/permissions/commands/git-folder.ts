// `git -C src status` does what `cd src && git status` does. Inside the workspace, it is judged as that.
import { realPath } from "../../../platform/files/real-path.ts";
import type { FileUse, Script, SimpleCommand, Word } from "../../../platform/shell/index.ts";
import { gitArguments } from "../../../platform/shell/parse/wrappers.ts";
import { inBareRepository, inWorkspace } from "../files/file-access.ts";
import type { Policy } from "../policy.ts";
import { targetAt } from "../rules/path-rules.ts";

export interface MovedScript extends Script {
  /** The command as it was typed, which a rule may name too. */
  asTyped(command: SimpleCommand): SimpleCommand;
}

const LEADING_MOVES = /^(git(?: +--no-pager)?)(?: +-C +(?:"[^"\\]*"|'[^']*'|\\.|[^\s"'\\])+)+(?= )/;
/** Where such a path leads depends on the process that follows it. */
const PER_PROCESS = /^\/(proc|dev)\/(self|thread-self|fd)\//;

/** Replaces each such command by one without `-C` that runs in that folder. */
export function followGitMoves(script: Script, policy: Policy): MovedScript {
  const typed = new Map<SimpleCommand, SimpleCommand>();
  const mentions = [...script.mentions];
  const commands = script.commands.map((command) => {
    const move = moveOf(command, policy);
    if (!move) return command;
    typed.set(move.command, command);
    mentions.push(...move.entered);
    return move.command;
  });
  return { ...script, commands, mentions, asTyped: (command) => typed.get(command) ?? command };
}

function moveOf(command: SimpleCommand, policy: Policy): { command: SimpleCommand; entered: FileUse[] } | undefined {
  const [program, ...args] = command.words;
  if (program?.text !== "git" || command.indirect) return undefined;
  const { options } = gitArguments(args);
  const moves = options.filter(({ name, words }) => name === "-C" && words.length === 2 && words[0]?.text === "-C");
  // Any other option of git's own, such as -c or --git-dir, can change what runs or which repository it is.
  const hasOthers = options.some((option) => !moves.includes(option) && option.name !== "--no-pager");
  if (moves.length === 0 || hasOthers) return undefined;

  let { folders } = command;
  const entered: FileUse[] = [];
  for (const word of moves.flatMap(({ value }) => value ?? [])) {
    const next = folders.flatMap((folder) => folderInWorkspace(folder, word, policy) ?? []);
    if (next.length < folders.length) return undefined;
    entered.push({ word, folders, access: "pass" });
    folders = next;
  }
  const words = command.words.filter((word) => !moves.some((move) => move.words.includes(word)));
  return { command: { ...command, words, folders, written: command.written.replace(LEADING_MOVES, "$1") }, entered };
}

function folderInWorkspace(from: string, { text, known, glob }: Word, policy: Policy): string | undefined {
  if (!known || glob) return undefined;
  const target = targetAt(from, text);
  // After a link, git follows `..` on the disk, and not by name.
  const isAsNamed = realPath(target.named) === target.real && !PER_PROCESS.test(target.named);
  return isAsNamed && inWorkspace(target, policy) && !inBareRepository(target.real) ? target.named : undefined;
}
