// The commands that are known to change nothing. What is not listed is taken to change something.
import type { SimpleCommand } from "../parse/script.ts";

type Check = (args: string[]) => boolean;

/** No option of these writes a file or starts a program. */
const ALWAYS = new Set(
  `basename cat cd cksum cmp column comm cut df diff dirname du echo expand false fold grep egrep fgrep head id ls md5sum
   nl nproc od paste pwd readlink realpath rev seq sha1sum sha256sum sha512sum shasum sleep stat tac tail tr true type
   uname wc which whoami :`.split(/\s+/),
);

/** Passes unless one of these options is there: a letter in any cluster, or a long option, even abbreviated. */
function without(letters: string, ...long: string[]): Check {
  const isBanned = (arg: string) => {
    const name = /^--([^=]+)/.exec(arg)?.[1];
    if (name) return long.some((option) => option.startsWith(name));
    return arg.startsWith("-") && [...letters].some((letter) => arg.includes(letter));
  };
  return (args) => !args.some(isBanned);
}

const only = (pattern: RegExp) => (args: string[]) => args.every((arg) => pattern.test(arg));
const exactly = (pattern: RegExp) => (args: string[]) => pattern.test(args.join(" "));
const asksVersion = exactly(/^--version$/);

/** `git branch` and `git tag` make a new one when given a name, unless they are told to list. */
const lists: Check = (args) =>
  only(
    /^(-[arvl]+|-n\d*|--(all|remotes|verbose|list|show-current|no-color|(no-)?merged|contains)|--(sort|format)=.*|[^-].*)$/,
  )(args) &&
  (only(/^-/)(args) || args.some((arg) => /^(-l|--list|--contains|--(no-)?merged)$/.test(arg)));

const inspects = without("", "output", "ext-diff", "textconv", "filters", "show-signature", "help");
const GIT_INSPECTORS =
  `status diff log show blame shortlog describe rev-parse rev-list ls-files ls-tree cat-file merge-base
  show-ref for-each-ref name-rev diff-tree check-ignore count-objects`.split(/\s+/);
const GIT = new Map<string, Check>([
  ...GIT_INSPECTORS.map((name): [string, Check] => [name, inspects]),
  ["grep", without("O", "open-files-in-pager", "textconv", "help")],
  ["branch", lists],
  ["tag", lists],
  ["remote", exactly(/^(-v|--verbose|get-url \w+)?$/)],
  ["stash", (args) => /^(list|show)$/.test(args[0] ?? "") && inspects(args)],
  ["reflog", (args) => /^(show$|-|$)/.test(args[0] ?? "") && only(/^(show|HEAD|-n|-?\d+|--oneline)$/)(args)],
  ["worktree", exactly(/^list( --porcelain)?$/)],
  ["config", exactly(/^(--get )?(user|core|init|branch)\.[\w.-]+$/)],
  ["--version", exactly(/^$/)],
]);

function git([first = "", ...rest]: string[]): boolean {
  return first === "--no-pager" ? git(rest) : (GIT.get(first)?.(rest) ?? false);
}

const SED_ADDRESS = String.raw`(\d+|\$|/[^/\\[\n]*/)`;
const SED_STEP = String.raw`(${SED_ADDRESS}(,(${SED_ADDRESS}|\+\d+))?)?([pdq=]|s/[^/\\[\n]*/[^/\\\n]*/[gipI\d]*)`;
const SED_SCRIPT = new RegExp(`^${SED_STEP}(; ?${SED_STEP})*;?$`);

/** Whether sed only prints, deletes and substitutes. Its language can also write files and run commands. */
function isPlainSed(args: string[]): boolean {
  const [script = "", ...files] = args.filter((arg) => !/^-[nEr]+$/.test(arg));
  return SED_SCRIPT.test(script) && only(/^[^-]/)(files);
}

const GUARDED = new Map<string, Check>([
  ["git", git],
  ["sed", isPlainSed],
  ["find", (args) => !args.some((arg) => /^-(exec|ok|delete|fprint|fls|files0)/.test(arg))],
  ["rg", without("z", "pre", "hostname-bin", "search-zip")],
  ["sort", without("oT", "output", "compress-program", "temporary-directory", "files0-from")],
  ["tree", without("oR")],
  ["file", without("CzZf", "compile", "uncompress", "uncompress-noreport", "files-from")],
  // A second operand is the file that it writes.
  ["uniq", (args) => args.filter((arg) => !/^-[cdiu]+$/.test(arg)).length <= 1],
  ["date", only(/^(\+.*|-u|-R|-I\w*|--utc|--iso-8601(=\w+)?)$/)],
  ["printf", ([format = "-"]) => !format.startsWith("-") && !/%[^a-zA-Z%]*[hlLjzt]*n/.test(format)],
  // `-v` evaluates an array subscript, which can hold a command.
  ...["test", "["].map((name): [string, Check] => [name, (args) => !args.includes("-v") && !args.includes("-R")]),
  // A filter can print the environment, where the keys are.
  [
    "jq",
    (args) => without("fL", "from-file")(args) && !args.some((arg) => /\benv\b|\$\s*ENV|import|include/.test(arg)),
  ],
  ["command", exactly(/^-[vV]( [\w.+-]+)+$/)],
  ["node", exactly(/^(-v|--version)$/)],
  ...["npm", "python", "python3"].map((name): [string, Check] => [name, asksVersion]),
]);

/** Whether this one command, its redirects aside, is known to change nothing. */
export function onlyReads({
  words,
  assignments,
  hasHiddenArgs,
}: Pick<SimpleCommand, "words" | "assignments" | "hasHiddenArgs">): boolean {
  const [program, ...args] = words;
  if (!program || assignments.length > 0 || !words.every((word) => word.known)) return false;
  if (ALWAYS.has(program.text)) return true;
  // A file named like an option could come from xargs or a glob, and a glob can become several operands.
  const mayBeOption = args.some(
    ({ glob, text }) => glob && (/^[-*?[]/.test(text) || /^(uniq|sed)$/.test(program.text)),
  );
  return !hasHiddenArgs && !mayBeOption && (GUARDED.get(program.text)?.(args.map((arg) => arg.text)) ?? false);
}
