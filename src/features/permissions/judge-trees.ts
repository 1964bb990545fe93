// A command that goes through a folder uses files that it does not name. This finds those that it may not use.
import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Ruling } from "../../core/call.ts";
import { oneLine } from "../../core/text.ts";
import { filesOf, type Script, type SimpleCommand, TAKES_NAMES, takesNoFiles } from "../../platform/shell/index.ts";
import type { Listing, TreeUse } from "../../platform/shell/tree-use.ts";
import { treeUseOf } from "../../platform/shell/trees.ts";
import { destinationsOf } from "./copies.ts";
import { inWorkspace } from "./file-access.ts";
import { type Guards, guardsAgainst } from "./guarded-files.ts";
import { list } from "./listing.ts";
import { type Target, targetAt } from "./path-rules.ts";
import type { Policy } from "./policy.ts";
import { gitTopOf, inBareRepository } from "./repository.ts";
import type { Rule } from "./rules.ts";
import { type Locator, type NamedFile, writes } from "./shell-files.ts";
import { type Budget, COST_OF_A_CLOSE_LOOK, type Entry, kindOf, MAX_ENTRIES, walk } from "./walk.ts";

export interface TreeFindings {
  /** Set if a deny or ask rule covers a file that the command could reach, or if that cannot be ruled out. */
  objection?: Ruling;
  /** For each command, more files to judge as if it named them: where links lead, and where copies land. */
  files: Map<SimpleCommand, NamedFile[]>;
  /** Whether the search for those had to stop early. */
  isIncomplete: boolean;
}

interface Search {
  command: SimpleCommand;
  use: TreeUse;
  guards: Guards;
  /** Whether links that lead out of the workspace matter. */
  checksLinks: boolean;
  /** Whether it matters that a repository lies below. */
  checksGit: boolean;
  files: NamedFile[];
  budget: Budget;
  policy: Policy;
}

type Hit = { rule: Rule; target: Target };

/** Removing these loses nothing of the user's, and they are too large to look through each time. */
const DEPENDENCIES = /^(node_modules|site-packages)$/;

/** `checksBoundary` is false if the mode or a rule lets the command leave the workspace anyway. */
export async function judgeTrees(script: Script, policy: Policy, locate: Locator, checksBoundary: boolean) {
  const findings: TreeFindings = { files: new Map(), isIncomplete: false };
  const budget = { left: MAX_ENTRIES };
  const ofNames = useOfPrintedNames(script);
  for (const command of script.commands) {
    const use = treeUseOf(command);
    if (!use) continue;
    const runsOnEach =
      use.access === "list" && command.words.some(({ text }) => /^(-exec|-ok|--exec|-[xX]$)/.test(text));
    const passedOn = command.printsArguments || runsOnEach ? ofNames : undefined;
    const access = passedOn === "write" || !/^(list|read)$/.test(use.access) ? "write" : "read";
    const onlyLists = use.access === "list" && !passedOn;
    const guards = guardsAgainst(access, onlyLists ? { ...policy, rules: [] } : policy);
    // A link that is copied or moved can be used by the next command, before there is anything to judge at its new place.
    const isFollowedUp = use.copy !== undefined && script.commands.length + script.redirects.length > 1;
    const checksLinks = checksBoundary && (use.followsLinks || isFollowedUp);
    const checksGit = checksBoundary && policy.mode === "acceptEdits" && /^(remove|move)$/.test(use.access);
    const search: Search = { command, use, guards, checksLinks, checksGit, budget, policy, files: [] };
    findings.files.set(command, search.files);

    for (const folder of use.folders) {
      const roots = use.roots.flatMap((word) => locate({ word, folders: [folder], access: "read" }));
      const hit = await findGuarded(search, roots, folder);
      if (hit) return { ...findings, objection: couldReach(search, hit) };
      if (use.copy) search.files.push(...destinationsOf(use, roots, folder, { locate, policy, budget }));
    }
    findings.isIncomplete ||= budget.left < 0;
    if (budget.left < 0 && !guards.isEmpty) return { ...findings, objection: tooLarge(command) };
  }
  return findings;
}

/** What the script does to files whose names it gets from another command. Undefined if it takes no such names. */
export function useOfPrintedNames({ commands, redirects }: Script): "read" | "write" | undefined {
  const takers = commands.filter((command) => {
    const { words, fed } = command;
    const takesFromInput = words.some(
      ({ text }) => TAKES_NAMES.test(text) && !/^(xargs|parallel|read\w*|mapfile)$/.test(text),
    );
    const isShellWord = /^(read|mapfile|readarray|test|\[|xargs|export|local|ls)$/.test(words[0]?.text ?? "");
    return !takesNoFiles(command) && !isShellWord && (fed || takesFromInput || words.some(({ computed }) => computed));
  });
  const redirected = redirects.filter(({ word }) => word.computed);
  if (takers.length + redirected.length === 0) return undefined;
  const unseen = { text: "unseen", known: false, glob: false, computed: "text" as const };
  const uses = takers.flatMap((command) =>
    filesOf(command.fed ? { ...command, words: [...command.words, unseen] } : command),
  );
  return [...uses, ...redirected].some((use) => use.word.computed && writes(use)) ? "write" : "read";
}

async function findGuarded(search: Search, roots: NamedFile[], folder: string): Promise<Hit | undefined> {
  const { use, guards, checksLinks, checksGit, policy } = search;
  if (guards.isEmpty && !checksLinks && !checksGit) return undefined;
  // No program is started in a folder that the command may yet be refused to enter.
  const isSafe = inWorkspace(targetAt(folder, "."), policy) && !inBareRepository(folder) && kindOf(folder) === "folder";
  const asksGit = use.listing?.program === "git";
  if (use.listing && isSafe) {
    const existing = roots.filter((root) => kindOf(root.real));
    const areas = asksGit
      ? [targetAt(gitTopOf(folder) ?? folder, ".")]
      : existing.filter((root) => kindOf(root.real) === "folder");
    if (areas.length === 0 || (!use.followsLinks && !areas.some(guards.mayReach))) return undefined;
    const found = await findInListing(search, use.listing, existing, folder);
    if (found !== "failed") return found;
    if (asksGit) return undefined;
  }
  for (const root of roots) {
    const hit = findInTree(search, root);
    if (hit) return hit;
  }
  return undefined;
}

async function findInListing(
  search: Search,
  listing: Listing,
  roots: NamedFile[],
  folder: string,
): Promise<Hit | "failed" | undefined> {
  const { use, guards, budget, policy } = search;
  const names = await list(
    listing,
    roots.map(({ written }) => written),
    folder,
    policy.processes(),
  );
  if (names === "failed") return listing.fallback ? findInListing(search, listing.fallback, roots, folder) : names;
  if (names === "too many") return void (budget.left = -1);
  const base = listing.fromTop ? (gitTopOf(folder) ?? folder) : folder;
  // A program that is given the names opens what a link leads to.
  const followsLinks = use.followsLinks || use.access === "list";
  const resolvesEach = followsLinks || roots.some(({ named, real }) => named !== real);
  for (const name of names) {
    // git grep puts the revision before the path.
    const path = listing.args[0] === "grep" && !existsSync(join(base, name)) ? name.replace(/^[^:]*:/, "") : name;
    const isSuspect =
      resolvesEach ||
      join(base, path)
        .split("/")
        .some((part) => part && guards.mayCoverName(part));
    budget.left -= isSuspect ? COST_OF_A_CLOSE_LOOK / 2 : 1;
    if (budget.left < 0) return undefined;
    if (!isSuspect) continue;
    const target = targetAt(base, path);
    const rule = guards.ruleOn(target);
    if (rule) return { rule, target };
    if (search.checksLinks && target.named !== target.real) noteIfOutside(search, target);
  }
  return undefined;
}

function findInTree(search: Search, root: NamedFile): Hit | undefined {
  const { use, guards, checksLinks, checksGit, budget } = search;
  const { followsLinks } = use;
  /** Folders in which any file may be covered, whatever its name. */
  const suspects = new WeakSet<Entry>();
  const opensLinks = use.access === "list" && !guards.isEmpty;
  const looksEverywhere = checksLinks || checksGit || opensLinks || (followsLinks && !guards.isEmpty);
  const enters = (folder: Entry) => {
    if (use.access === "remove" && DEPENDENCIES.test(folder.name)) return false;
    return (looksEverywhere || suspects.has(folder) || guards.mayReach(folder)) && use.choose(folder).enters;
  };
  for (const entry of walk(root, root.written, { followsLinks, enters, budget })) {
    const { parent, name, isFolder, isLink, wasFollowed } = entry;
    if (checksGit && name.toLowerCase() === ".git")
      search.files.push({ ...root, named: entry.named, real: entry.real, access: "write" });
    const mayLeave = isLink && (opensLinks || (checksLinks && use.copy !== undefined));
    const isSuspect = !parent || suspects.has(parent) || wasFollowed || mayLeave || guards.mayCoverName(name);
    if (!isSuspect) continue;
    const choice = use.choose(entry);
    if (!(isFolder ? choice.enters : choice.uses)) continue;
    budget.left -= COST_OF_A_CLOSE_LOOK;
    const target = mayLeave ? targetAt(entry.named, "") : entry;
    const rule = guards.ruleOn(target);
    if (rule && isFolder) suspects.add(entry);
    const opensIt = !isLink || opensLinks || use.access !== "read";
    if (rule && !isFolder && opensIt) return { rule, target };
    if (checksLinks && (wasFollowed || mayLeave)) noteIfOutside(search, target);
  }
  return undefined;
}

function noteIfOutside({ files, policy }: Search, { named, real }: Target): void {
  if (!inWorkspace({ named, real }, policy)) files.push({ named, real, written: named, access: "read" });
}

function couldReach({ command, use, policy }: Search, { rule, target }: Hit): Ruling {
  const { cwd } = policy.places;
  const path = relative(command.folders.at(-1) ?? cwd, target.named);
  const name = target.named.slice(dirname(target.named).length + 1);
  const exclusion = use.exclusion?.replace("NAME", () => name).replace("PATH", () => path);
  const ways = [
    "Name only the files or folders that you need",
    ...(exclusion ? [`leave such files out, as with ${exclusion}`] : []),
    ...(use.access === "read" && !use.copy ? ["search with the Grep tool, which skips them"] : []),
  ];
  const reason = `\`${oneLine(command.written, 200)}\` could reach ${path}, which the ${rule.kind} rule ${rule.text} of ${rule.source} covers. ${ways.join(", or ")}.`;
  return { decision: "ask", reason };
}

function tooLarge({ written }: SimpleCommand): Ruling {
  const reason = `\`${oneLine(written, 200)}\` goes through too many files to check them against the deny and ask rules. Name smaller folders, leave out large ones such as node_modules, or search with the Grep tool.`;
  return { decision: "ask", reason };
}
