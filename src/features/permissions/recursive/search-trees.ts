// Looks below the folders that a command goes through for a file that a rule covers, or a link that leads out.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { isInside, pathKind } from "../../../platform/files/files.ts";
import { PACKAGE_TREES } from "../../../platform/files/tool-folders.ts";
import { fields, gitIn } from "../../../platform/git/git.ts";
import { gitTopOf } from "../../../platform/git/layout.ts";
import { execute } from "../../../platform/process/execute.ts";
import type { Processes } from "../../../platform/process/spawn.ts";
import type { SimpleCommand } from "../../../platform/shell/index.ts";
import type { ListCommand, TreeUse } from "../../../platform/shell/recursive/tree-use.ts";
import type { NamedFile } from "../commands/shell-files.ts";
import { type Access, guardsFor, inBareRepository, inWorkspace } from "../files/file-access.ts";
import type { Policy } from "../policy.ts";
import { coversPath, mayCoverName, searchAreasOf, type Target, targetAt } from "../rules/path-rules.ts";
import type { Rule } from "../rules/rules.ts";
import { type Budget, COST_OF_FULL_MATCH, type Entry, walk } from "./walk.ts";

export interface Search {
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

export type Hit = { rule: Rule; target: Target };

/** `folder` is where the command runs. What else needs judging is added to `search.files`. */
export async function findGuarded(search: Search, roots: NamedFile[], folder: string): Promise<Hit | undefined> {
  const { use, guards, checksLinks, checksGit, policy } = search;
  if (guards.isEmpty && !checksLinks && !checksGit) return undefined;
  // git and ripgrep are only run inside the workspace, and never where git would obey a config that the agent wrote.
  const isSafe =
    inWorkspace(targetAt(folder, "."), policy) && !inBareRepository(folder) && pathKind(folder) === "folder";
  const asksGit = use.listing?.program === "git";
  if (use.listing && isSafe) {
    const existing = roots.filter((root) => pathKind(root.real));
    const areas = asksGit
      ? [targetAt(gitTopOf(folder) ?? folder, ".")]
      : existing.filter((root) => pathKind(root.real) === "folder");
    if (areas.length === 0 || (!use.followsLinks && !areas.some(guards.mayReach))) return undefined;
    const found = await findInListing(search, use.listing, existing, folder);
    if (found === "failed" && asksGit) return undefined;
    if (typeof found !== "string") return found;
  }
  for (const root of roots) {
    const hit = findInTree(search, root);
    if (hit) return hit;
  }
  return undefined;
}

async function findInListing(
  search: Search,
  listing: ListCommand,
  roots: NamedFile[],
  folder: string,
): Promise<Hit | "failed" | "unnamed" | undefined> {
  const { use, guards, budget, policy } = search;
  const written = roots.map((root) => root.written);
  const names = await listFiles(listing, written, folder, policy.processes());
  if (names === "failed") return listing.fallback ? findInListing(search, listing.fallback, roots, folder) : names;
  if (names === "too many") {
    budget.left = -1;
    return undefined;
  }
  // Given folders outside a repository, git diff compares those, and does not name what only the first one holds.
  if (names.includes("/dev/null")) return "unnamed";
  const base = listing.fromTop ? (gitTopOf(folder) ?? folder) : folder;
  // A program that is given the names opens what a link leads to.
  const followsLinks = use.followsLinks || use.access === "list";
  const resolvesEach = followsLinks || roots.some(({ named, real }) => named !== real);
  for (const name of names) {
    const path = pathIn(name, listing, base);
    const mayBeCovered = (part: string) => part && guards.mayCoverName(part);
    const isSuspect = resolvesEach || join(base, path).split("/").some(mayBeCovered);
    budget.left -= isSuspect ? COST_OF_FULL_MATCH / 2 : 1;
    if (budget.left < 0) return undefined;
    if (!isSuspect) continue;
    const target = targetAt(base, path);
    const rule = guards.ruleOn(target);
    if (rule) return { rule, target };
    if (search.checksLinks && target.named !== target.real) noteIfOutside(search, target);
  }
  return undefined;
}

/** Before the path, git status puts the file's state, and git grep the revision. */
function pathIn(name: string, { args: [subcommand] }: ListCommand, base: string): string {
  if (subcommand === "status") return name.slice("XY ".length);
  return subcommand === "grep" && !existsSync(join(base, name)) ? name.replace(/^[^:]*:/, "") : name;
}

function findInTree(search: Search, root: NamedFile): Hit | undefined {
  const { use, guards, checksLinks, checksGit, budget } = search;
  const { followsLinks } = use;
  /** Folders in which any file may be covered, whatever its name. */
  const suspects = new WeakSet<Entry>();
  const opensLinks = use.access === "list" && !guards.isEmpty;
  const looksEverywhere = checksLinks || checksGit || opensLinks || (followsLinks && !guards.isEmpty);
  const enters = (folder: Entry) => {
    // Removing installed packages loses nothing of the user's.
    if (use.access === "remove" && PACKAGE_TREES.includes(folder.name)) return false;
    return (looksEverywhere || suspects.has(folder) || guards.mayReach(folder)) && use.choose(folder).enters;
  };
  for (const entry of walk(root, root.written, { followsLinks, enters, budget })) {
    const { parent, name, isFolder, isLink, wasFollowed } = entry;
    if (checksGit && name.toLowerCase() === ".git") {
      // Its HEAD stands for all that the repository holds.
      search.files.push({ ...targetAt(entry.named, "HEAD"), written: entry.path, access: "write" });
    }
    const mayLeave = isLink && (opensLinks || (checksLinks && use.copy !== undefined));
    const isSuspect = !parent || suspects.has(parent) || wasFollowed || mayLeave || guards.mayCoverName(name);
    if (!isSuspect) continue;
    const choice = use.choose(entry);
    if (!(isFolder ? choice.enters : choice.uses)) continue;
    budget.left -= COST_OF_FULL_MATCH;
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

// Asks git or ripgrep which files a command would read, since only they know their ignore rules and history.

const TIME_LIMIT_MS = 10_000;
const MAX_BYTES = 32 * 2 ** 20;

/** The names as the program prints them. `failed` if it gave an error, and `too many` past the limits. */
async function listFiles(
  { program, args }: ListCommand,
  roots: string[],
  cwd: string,
  processes: Processes,
): Promise<string[] | "failed" | "too many"> {
  const job = { timeoutMs: TIME_LIMIT_MS, maxBytes: MAX_BYTES };
  const ripgrep = async () => {
    const { rgPath } = await import("@vscode/ripgrep");
    return execute(processes, {
      ...job,
      cwd,
      command: [rgPath, "--no-messages", ...args, "--", ...roots],
    });
  };
  const git = () =>
    gitIn(processes, cwd).attempt(["-c", "core.fsmonitor=false", "-c", "diff.relative=false", ...args], job);
  const { code, stdout, stderr, stopped, truncated } = await (program === "rg" ? ripgrep() : git());
  if (stopped || truncated) return "too many";
  // Without a message, the code only says that nothing was found, or that something differs.
  if (code !== 0 && stderr.trim()) return "failed";
  return [...new Set(fields(stdout).map((name) => name.replace(/^\n+/, "")))].filter(Boolean);
}

// The deny and ask rules on paths, with cheap tests that rule out most files below a folder before a full match.

export type Guards = ReturnType<typeof guardsAgainst>;

export function guardsAgainst(access: Access, policy: Policy) {
  const { locations } = policy;
  const rules = guardsFor(access, policy);
  const areas = rules.flatMap((rule) => searchAreasOf(rule, locations, locations.checkouts().all()));
  const levels = (path: string) => path.split("/").filter(Boolean).length;
  const mayReachPath = (path: string) =>
    areas.some(
      ({ folder, depth }) =>
        isInside(path, folder) || (isInside(folder, path) && levels(path) - levels(folder) < depth),
    );
  return {
    isEmpty: rules.length === 0,
    /** False if no rule covers anything in this folder, links aside. */
    mayReach: ({ named, real }: Target) => mayReachPath(real) || (named !== real && mayReachPath(named)),
    /** False if no rule covers a file of this name, unless it covers the folder that holds the file. */
    mayCoverName: (name: string) => rules.some((rule) => mayCoverName(rule, name, locations)),
    ruleOn: (target: Target) => rules.find((rule) => coversPath(rule, target, locations)),
  };
}
