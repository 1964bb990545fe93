// What a command does to the files below the folders that it names, as `grep -r`, `tar` and `cp -r` do.

import { foldersOf } from "../effects/operands.ts";
import type { Arguments } from "../parse/options.ts";
import type { SimpleCommand } from "../parse/script.ts";
import { literal, type Word } from "../parse/words.ts";
import { launchedBy, programOf } from "../parse/wrappers.ts";
import { argumentsOf, type SearchArguments, searchArguments, zipExclusions } from "./arguments.ts";
import { readFind } from "./find.ts";
import { gitTreeUse } from "./git.ts";
import { fitsPattern } from "./name-patterns.ts";
import type { Choice, PartialTreeUse, TreeEntry, TreeUse } from "./tree-use.ts";

const EVERYTHING = (): Choice => ({ uses: true, enters: true });
const HERE = [literal(".")];
const orHere = (roots: Word[]) => (roots.length > 0 ? roots : HERE);

/** Undefined for a command that is not known to go through folders. */
export function treeUseOf(command: SimpleCommand): TreeUse | undefined {
  const details = detailsOf(command);
  return details && { folders: foldersOf(command), followsLinks: false, choose: EVERYTHING, ...details };
}

function detailsOf(command: SimpleCommand): PartialTreeUse | undefined {
  const { words } = command;
  const program = programOf(words);
  const search = searchArguments(words);
  if (program === "git") return gitTreeUse(command, search);
  if (search) return program === "rg" ? ripgrep(command, search) : grep(program, search);

  const given = argumentsOf(words);
  const { operands, has } = given;
  const isRecursive = has("-r", "-R", "--recursive");
  switch (program) {
    case "find": {
      const { deletes, ...found } = readFind(words.slice(1));
      return { ...found, access: deletes ? "remove" : "list", exclusion: "-not -path './PATH'" };
    }
    case "fd":
    case "fdfind":
    case "ag":
    case "ack": {
      const takesHidden = program === "ack" || has("-H", "-u", "--hidden", "--unrestricted");
      const own = operands.filter((word) => !launchedBy(words).some((launch) => launch.words.includes(word)));
      return {
        roots: own.length > 1 && !given.options.length ? own.slice(1) : [...own, ...HERE],
        access: program.startsWith("fd") ? "list" : "read",
        followsLinks: has("-L", "-f", "--follow"),
        choose: takesHidden ? EVERYTHING : skipping(({ name }) => name.startsWith(".")),
      };
    }
    case "ls":
    case "tree":
    case "du": {
      const takesHidden = program === "du" || has("-a", "-A", "--all", "--almost-all");
      const visible = skipping(({ name }) => !takesHidden && name.startsWith("."));
      return {
        roots: orHere(operands),
        access: "list",
        followsLinks: program === "tree" ? has("-l") : has("-L", "--dereference"),
        choose: program !== "ls" || has("-R", "--recursive") ? visible : topLevel(visible),
      };
    }
    case "diff": {
      const choose = excluding(given.values("-x", "--exclude"));
      return {
        roots: [...operands, ...given.values("--from-file", "--to-file")],
        access: "read",
        followsLinks: !has("--no-dereference"),
        choose: isRecursive ? choose : topLevel(choose),
        exclusion: "-x NAME",
      };
    }
    case "tar":
      if (!has("-c", "-r", "-u", "--create", "--append", "--update")) return undefined;
      return {
        roots: operands,
        folders: [...new Set([...foldersOf(command), ...(given.values("-C").length > 1 ? command.folders : [])])],
        access: "read",
        followsLinks: has("-h", "--dereference"),
        choose: excluding(tarExclusions(words, given), true),
        exclusion: "--exclude=NAME before the folders",
      };
    case "zip": {
      if (!isRecursive && !has("--recurse-paths")) return undefined;
      const excluded = zipExclusions(words);
      const isExcluded = ({ path }: TreeEntry) => excluded.some((word) => fitsPattern(word, path.replace(/^\.\//, "")));
      return {
        roots: operands.filter((word) => !excluded.includes(word)),
        access: "read",
        followsLinks: !has("-y", "--symlinks"),
        choose: (entry) => ({ uses: !isExcluded(entry), enters: true }),
        exclusion: "-x PATH",
      };
    }
    case "7z":
    case "7za":
    case "jar":
      return /^(a|u|[cu]\w*)$/.test(operands[0]?.text ?? "") || has("-c", "--create")
        ? { roots: operands, access: "read", followsLinks: true }
        : undefined;
    case "scp":
    case "gzip":
    case "gunzip":
    case "zcat":
      return isRecursive ? { roots: operands, access: "read", followsLinks: program === "scp" } : undefined;
    case "cp":
    case "mv":
    case "rsync":
      return copy(program, given);
    case "rm":
      return isRecursive ? { roots: operands, access: "remove" } : undefined;
    case "chmod":
    case "chown":
    case "chgrp":
      return has("-R", "--recursive") ? { roots: operands, access: "write" } : undefined;
    default:
      return undefined;
  }
}

function skipping(isSkipped: (entry: TreeEntry) => boolean): TreeUse["choose"] {
  return (entry) => {
    const isTaken = entry.depth === 0 || !isSkipped(entry);
    return { uses: isTaken, enters: isTaken };
  };
}

function excluding(patterns: Word[], byPathToo = false): TreeUse["choose"] {
  const fits = (text: string) => patterns.some((pattern) => fitsPattern(pattern, text));
  return skipping(({ name, path }) => fits(name) || (byPathToo && (fits(path) || fits(path.replace(/^\.\//, "")))));
}

function topLevel(choose: TreeUse["choose"]): TreeUse["choose"] {
  return (entry) => ({ uses: choose(entry).uses, enters: entry.depth === 0 });
}

/** GNU tar applies an exclusion only to the folders that come after it. */
function tarExclusions(words: Word[], { all, operands, has }: Arguments): Word[] {
  if (has("--anchored", "--no-wildcards")) return [];
  const firstOperand = operands[0] ? words.indexOf(operands[0]) : words.length;
  const early = all("--exclude").filter((option) => option.words.every((word) => words.indexOf(word) < firstOperand));
  return early.flatMap(({ value }) => value ?? []);
}

function grep(program: string, { has, all, values, paths }: SearchArguments): PartialTreeUse | undefined {
  const recurses = values("-d", "--directories").some(({ text }) => text.startsWith("rec"));
  const followsLinks = has("-R", "-S", "--dereference-recursive");
  if (!recurses && !followsLinks && !has("-r", "--recursive") && program !== "rgrep") return undefined;
  const filters = all("--include", "--exclude").map(({ name, value = literal("") }) => ({
    includes: name.startsWith("--i"),
    value,
  }));
  const skippedFolders = values("--exclude-dir").map((word) => ({ ...word, text: word.text.replace(/\/+$/, "") }));
  return {
    roots: orHere(paths),
    access: "read",
    followsLinks,
    exclusion: "--exclude=NAME",
    choose({ name, depth }) {
      // The last filter that matches decides. If none does, a file is searched unless the first is an --include.
      const last = filters.findLast(({ includes, value }) => fitsPattern(value, name) ?? includes);
      const enters = depth === 0 || !skippedFolders.some((pattern) => fitsPattern(pattern, name));
      return { uses: last ? last.includes : !filters[0]?.includes, enters };
    },
  };
}

const RIPGREP_FILTER =
  /^(-[gtTuLd.]|--(i?glob|glob-case-insensitive|type(-not|-add|-clear)?|(no-)?(hidden|follow|require-git|ignore(-[a-z]+)*)|unrestricted|max-?depth))$/;

function ripgrep(
  { words, hasInput, hasHiddenArgs }: SimpleCommand,
  search: SearchArguments,
): PartialTreeUse | undefined {
  const onlyLists = search.options.some(({ name }) => name === "--files");
  if (search.paths.length === 0 && hasInput && !hasHiddenArgs && !onlyLists) return undefined;
  const filters = search.options.filter(({ name }) => RIPGREP_FILTER.test(name));
  const args = filters.flatMap(({ name, value }) => (value ? [name, value.text] : [name]));
  const hasUnknownFilter =
    filters.some(({ value }) => value?.computed) ||
    words.some(({ computed, text }) => computed && text.startsWith("-"));
  return {
    roots: orHere(search.paths),
    access: onlyLists ? "list" : "read",
    followsLinks: search.has("-L", "--follow"),
    listing: hasUnknownFilter ? undefined : { program: "rg", args: ["--files", "--null", ...args] },
    exclusion: "-g '!NAME'",
  };
}

function copy(program: string, given: Arguments): PartialTreeUse | undefined {
  const { operands, has, values } = given;
  const isRsync = program === "rsync";
  const [folder] = isRsync ? [] : values("-t", "--target-directory");
  const to = folder ?? operands.at(-1);
  if (!to) return undefined;
  const isRecursive = program === "mv" || has("-r", "-a", "--recursive", "--archive", ...(isRsync ? [] : ["-R"]));
  const roots = folder ? operands : operands.slice(0, -1);
  // To rsync, `folder/` is what `folder/.` is to cp.
  const contents = (word: Word) => (isRsync && word.text.endsWith("/") ? { ...word, text: `${word.text}.` } : word);
  const exclusions = has("--include", "--include-from", "--filter") ? [] : values("--exclude");
  const choose = excluding(exclusions.map((word) => ({ ...word, text: word.text.replace(/\/$/, "") })));
  const keepsPath = isRsync ? has("-R", "--relative") : has("--parents");
  const withoutPath = !isRsync && has("-T", "--no-target-directory") ? "as" : "inside";
  const how = keepsPath ? "path" : withoutPath;
  return {
    roots: roots.map(contents),
    access: program === "mv" ? "move" : "read",
    followsLinks: has("-L", "-k", "--dereference", "--copy-links", "--copy-unsafe-links", "--copy-dirlinks"),
    choose: isRecursive ? choose : ({ isFolder }) => ({ uses: !isFolder, enters: false }),
    copy: { to, how },
    exclusion: isRsync ? "--exclude=NAME" : undefined,
  };
}
