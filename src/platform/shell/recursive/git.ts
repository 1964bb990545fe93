// The git commands that print the contents or names of many files, and how to ask git which files those are.
import { onlyReads } from "../effects/read-only.ts";
import type { SimpleCommand } from "../parse/script.ts";
import { literal, type Word } from "../parse/words.ts";
import { gitArguments, programOf } from "../parse/wrappers.ts";
import type { SearchArguments } from "./arguments.ts";
import type { ListCommand, PartialTreeUse, TreeUse } from "./tree-use.ts";

const HERE = [literal(".")];
const texts = (words: Word[]) => words.map(({ text }) => text);
const TRACKED_FILES: ListCommand = { program: "git", args: ["ls-files", "-z", "--full-name", ":/"], fromTop: true };
const SHOWS_PATCH = /^(-[a-zA-Z]*[pu]$|-[UL]|-c$|--(patch|unified|cc$|word-diff|color-words|binary))/;
const SHOWS_NO_PATCH = /^(-s$|--(stat|numstat|shortstat|name-only|name-status|summary|quiet|no-patch|raw|check))/;
const VERBOSE = /^(-[a-z]*v|--verb)/;
const PICKS_HUNKS = /^(-p|--patch)$/;
const SEARCH_SCOPE = /^--(no-index|untracked|cached|(no-)?exclude-standard|recurse-submodules)$/;
const OBJECT_ID = /^[0-9a-f]{4,64}$/;

/** What `git add` or `git commit -a` could put into a later patch. */
export const CHANGED_FILES: ListCommand = {
  program: "git",
  args: ["ls-files", "-z", "--full-name", "--modified", "--others", "--exclude-standard", ":/"],
  fromTop: true,
};

export function stagesFiles({ words }: SimpleCommand): boolean {
  if (programOf(words) !== "git") return false;
  const [subcommand, ...args] = texts(gitArguments(words.slice(1)).operands);
  const takesAll = args.some((text) => /^(-[a-zA-Z]*[aAu]\w*|--all|--update|\.|:\/)$/.test(text));
  return subcommand === "stash"
    ? !/^(show|list)$/.test(args[0] ?? "")
    : /^(add|commit)$/.test(subcommand ?? "") && takesAll;
}

export function gitTreeUse(command: SimpleCommand, search: SearchArguments | undefined): PartialTreeUse | undefined {
  const [subcommand, ...args] = gitArguments(command.words.slice(1)).operands;
  const has = (pattern: RegExp) => args.some(({ text }) => pattern.test(text));
  if (search) return grep(command, search, args);
  switch (subcommand?.text) {
    case "ls-files":
      return listedByGit(command, "list", ["ls-files", "-z"], args);
    case "archive":
    case "format-patch":
      return { roots: HERE, access: "read", listing: TRACKED_FILES };
    case "cat-file":
      // An object's id does not say which file it holds.
      return has(OBJECT_ID) || has(/^--batch/) ? { roots: HERE, access: "read", listing: TRACKED_FILES } : undefined;
    case "status":
      return has(VERBOSE) ? uncommittedPatch(command) : status(command, args);
    case "commit":
      return has(PICKS_HUNKS) || (has(/^--dry/) && has(VERBOSE)) ? uncommittedPatch(command) : undefined;
    case "add":
    case "checkout":
    case "reset":
    case "restore":
      return has(PICKS_HUNKS) ? uncommittedPatch(command) : undefined;
    case "stash":
      if (args[0]?.text === "show") return patch(command, ["stash", "show"], args.slice(1));
      return has(PICKS_HUNKS) ? uncommittedPatch(command) : undefined;
    case "whatchanged":
      return patch(command, ["log"], args);
    case "reflog":
      return patch(command, ["log", "--walk-reflogs"], args);
    case "diff-index":
    case "diff-files":
    case "diff":
    case "show":
    case "log":
    case "diff-tree":
      return patch(command, [subcommand.text], args);
    default:
      return undefined;
  }
}

function grep(command: SimpleCommand, search: SearchArguments, args: Word[]): PartialTreeUse {
  const scope = texts(args).filter((text) => SEARCH_SCOPE.test(text));
  const paths = search.paths.filter(({ text }) => text !== "(" && text !== ")");
  // The empty pattern matches every file that has a line, so the list reveals nothing of their content.
  const own = ["grep", "-l", "-z", ...scope, "-e", ""];
  if (!search.has("--no-index", "--untracked")) return listedByGit(command, "read", own, paths);
  const isClear = paths.every(({ known }) => known) && scope.some((text) => /index|untracked/.test(text));
  return isClear ? listedByGit(command, "read", [...own, "--"], paths) : { roots: [...paths, ...HERE], access: "read" };
}

function status(command: SimpleCommand, args: Word[]): PartialTreeUse {
  const scope = args.filter(({ text }) => /^([^-]|--$|--ignored|-u|--untracked)/.test(text));
  return listedByGit(command, "list", ["status", "--porcelain", "-z", "--no-renames", "-uall"], scope, true);
}

function uncommittedPatch(command: SimpleCommand): PartialTreeUse | undefined {
  return patch(command, ["diff"], [literal("HEAD")]);
}

function patch(command: SimpleCommand, subcommand: string[], args: Word[]): PartialTreeUse | undefined {
  const has = (pattern: RegExp) => args.some(({ text }) => pattern.test(text));
  const operands = args.filter(({ text }) => !text.startsWith("-"));
  const [name = ""] = subcommand;
  if (name === "diff" && has(/^--no-index$/)) return { roots: operands, access: "read" };
  const namesItsFiles = operands.length > 0 && operands.every(({ text }) => /^[^:]*:[^!^(]/.test(text));
  if (name === "show" && namesItsFiles) return undefined;
  const showsPatch = has(SHOWS_PATCH) || (/^(diff|show)$/.test(name) && !has(SHOWS_NO_PATCH));
  if (!showsPatch && !has(/^--name-only$/)) return undefined;
  const given = args
    .filter(
      ({ text }) => !SHOWS_NO_PATCH.test(text) && !/^--(format|pretty|oneline|graph|relative|line-prefix)/.test(text),
    )
    // For the id of a file's contents this fails, and the fallback decides.
    .map((word) => (name === "show" && OBJECT_ID.test(word.text) ? { ...word, text: `${word.text}^{commit}` } : word));
  const own = [...subcommand, "--name-only", "-z", ...(name === "diff" ? [] : ["--format="])];
  return { ...listedByGit(command, showsPatch ? "read" : "list", own, given, true), roots: [...operands, ...HERE] };
}

/**
 * Has git list the files that the command would read. If the arguments are not provably harmless, all tracked files
 * count.
 */
function listedByGit(
  { hasHiddenArgs }: SimpleCommand,
  access: TreeUse["access"],
  own: string[],
  given: Word[],
  fromTop?: true,
): PartialTreeUse {
  const words = [...["git", ...own].map(literal), ...given.map((word) => ({ ...word, glob: false }))];
  const isSafe = !hasHiddenArgs && onlyReads({ words, assignments: [], hasHiddenArgs });
  const listing: ListCommand = { program: "git", args: [...own, ...texts(given)], fromTop, fallback: TRACKED_FILES };
  return { roots: HERE, access, listing: isSafe ? listing : TRACKED_FILES, exclusion: "-- . ':!PATH'" };
}
