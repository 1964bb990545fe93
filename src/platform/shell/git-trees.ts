// The git commands that print the contents or names of many files, and how to ask git which files those are.
import { onlyReads } from "./read-only.ts";
import type { SimpleCommand } from "./script.ts";
import type { SearchArguments } from "./tree-syntax.ts";
import type { Details, Listing, TreeUse } from "./tree-use.ts";
import { literal, type Word } from "./words.ts";
import { gitArguments } from "./wrappers.ts";

const HERE = [literal(".")];
const texts = (words: Word[]) => words.map(({ text }) => text);
const TRACKED_FILES: Listing = { program: "git", args: ["ls-files", "-z", "--full-name", ":/"], fromTop: true };
const SHOWS_PATCH = /^(-[a-zA-Z]*[pu]$|-[UL]|-c$|--(patch|unified|cc$|word-diff|color-words|binary))/;
const SHOWS_NO_PATCH = /^(-s$|--(stat|numstat|shortstat|name-only|name-status|summary|quiet|no-patch|raw|check))/;

export function gitTreeUse(command: SimpleCommand, search: SearchArguments | undefined): Details | undefined {
  const [subcommand, ...args] = gitArguments(command.words.slice(1)).operands;
  if (!subcommand) return undefined;
  const has = (pattern: RegExp) => args.some(({ text }) => pattern.test(text));
  const asking = (access: TreeUse["access"], own: string[], given: Word[], fromTop?: true): Details => {
    // Only a command that is known to change nothing is run to learn its files.
    const words = ["git", ...own].map(literal).concat(given.map((word) => ({ ...word, glob: false })));
    const isSafe = onlyReads({ words, assignments: [], fed: false }) && !command.fed;
    const listing: Listing = { program: "git", args: [...own, ...texts(given)], fromTop, fallback: TRACKED_FILES };
    return { roots: HERE, access, listing: isSafe ? listing : TRACKED_FILES, exclusion: "-- . ':!PATH'" };
  };

  if (search) {
    const scope = texts(args).filter((text) =>
      /^--(no-index|untracked|cached|(no-)?exclude-standard|recurse-submodules)$/.test(text),
    );
    const isBeyondIndex = search.has("--no-index", "--untracked");
    const isUnclear = search.paths.some(({ known }) => !known) || !scope.some((text) => /index|untracked/.test(text));
    if (isBeyondIndex && isUnclear) return { roots: [...search.paths, ...HERE], access: "read" };
    // Every file with a line matches the empty pattern, so the answer tells nothing of what they hold.
    return asking("read", ["grep", "-l", "-z", ...scope, "-e", ""], search.paths);
  }
  if (subcommand.text === "ls-files") return asking("list", ["ls-files", "-z"], args);
  if (subcommand.text === "archive" || subcommand.text === "format-patch") {
    return { roots: HERE, access: "read", listing: TRACKED_FILES };
  }
  if (subcommand.text === "diff" && has(/^--no-index$/)) {
    return { roots: args.filter(({ text }) => !text.startsWith("-")), access: "read" };
  }
  const isStash = subcommand.text === "stash" && args[0]?.text === "show";
  if (!isStash && !/^(diff|show|log|diff-tree)$/.test(subcommand.text)) return undefined;
  const operands = args.filter(({ text }) => !text.startsWith("-"));
  const showsBlobs = operands.length > 0 && operands.every(({ text }) => /^[^:]*:[^!^(]/.test(text));
  if (subcommand.text === "show" && showsBlobs) return undefined;
  const showsPatch = has(SHOWS_PATCH) || (/^(diff|show)$/.test(subcommand.text) && !has(SHOWS_NO_PATCH));
  if (!showsPatch && !has(/^--name-only$/)) return undefined;
  const own = [...(isStash ? ["stash", "show"] : [subcommand.text]), "--name-only", "-z", "--format="];
  const shapesOutput = ({ text }: Word) =>
    SHOWS_NO_PATCH.test(text) || /^--(format|pretty|oneline|graph|relative|line-prefix)/.test(text);
  const given = args.slice(isStash ? 1 : 0).filter((word) => !shapesOutput(word));
  return asking(showsPatch ? "read" : "list", own, given, true);
}
