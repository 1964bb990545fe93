// A command that goes through a folder uses files that it does not name. This finds those that it may not use.
import { basename, relative } from "node:path";
import type { PermissionDecision } from "../../../core/tools/call.ts";
import { oneLine } from "../../../core/util/text.ts";
import { pathKind } from "../../../platform/files/files.ts";
import { useOfPrintedNames } from "../../../platform/shell/effects/printed-names.ts";
import type { Script, SimpleCommand, Word } from "../../../platform/shell/index.ts";
import { CHANGED_FILES, stagesFiles } from "../../../platform/shell/recursive/git.ts";
import { treeUseOf } from "../../../platform/shell/recursive/programs.ts";
import type { TreeUse } from "../../../platform/shell/recursive/tree-use.ts";
import type { Locator, NamedFile } from "../commands/shell-files.ts";
import type { Policy } from "../policy.ts";
import { type Target, targetAt } from "../rules/path-rules.ts";
import { findGuarded, guardsAgainst, type Hit, type Search } from "./search-trees.ts";
import { type Budget, COST_OF_FULL_MATCH, childPath, type Entry, MAX_ENTRIES, walk } from "./walk.ts";

export interface TreeFindings {
  /** Set if a deny or ask rule covers a file that the command could reach, or if that cannot be ruled out. */
  denyOrAsk?: PermissionDecision;
  /** For each command, more files to judge as if it named them: where links lead, and where copies land. */
  files: Map<SimpleCommand, NamedFile[]>;
  /** Whether the search for those had to stop early. */
  isIncomplete: boolean;
}

/** `checksBoundary` is false if the mode or a rule lets the command leave the workspace anyway. */
export async function judgeTrees(script: Script, policy: Policy, locate: Locator, checksBoundary: boolean) {
  const findings: TreeFindings = { files: new Map(), isIncomplete: false };
  const budget = { left: MAX_ENTRIES };
  const ofNames = useOfPrintedNames(script);
  let hasStaged = false;
  for (const command of script.commands) {
    hasStaged ||= stagesFiles(command);
    const use = treeUseOf(command);
    if (!use) continue;
    const runsOnEach =
      use.access === "list" && command.words.some(({ text }) => /^(-exec|-ok|--exec|-[xX]$)/.test(text));
    const passedOn = command.printsArguments || runsOnEach ? ofNames : undefined;
    const access = passedOn === "write" || !/^(list|read)$/.test(use.access) ? "write" : "read";
    const onlyLists = use.access === "list" && !passedOn;
    const guards = guardsAgainst(access, onlyLists ? { ...policy, rules: [] } : policy);
    // A later command of the script can use a copied or moved link, which does not exist yet. So its source is checked
    // now.
    const isFollowedUp = use.copy !== undefined && script.commands.length + script.redirects.length > 1;
    const checksLinks = checksBoundary && (use.followsLinks || isFollowedUp);
    const checksGit = checksBoundary && policy.mode === "acceptEdits" && /^(remove|move)$/.test(use.access);
    const search: Search = { command, use, guards, checksLinks, checksGit, budget, policy, files: [] };
    findings.files.set(command, search.files);

    const showsNewPatch = hasStaged && use.access === "read" && use.listing?.program === "git";
    for (const folder of use.folders) {
      const roots = rootsOf(use).flatMap((word) => locate({ word, folders: [folder], access: "read" }));
      const hit =
        (await findGuarded(search, roots, folder)) ??
        (showsNewPatch
          ? await findGuarded({ ...search, use: { ...use, listing: CHANGED_FILES } }, roots, folder)
          : undefined);
      if (hit) return { ...findings, denyOrAsk: couldReach(search, hit) };
      if (use.copy) search.files.push(...destinationsOf(use, roots, folder, { locate, policy, budget }));
    }
    findings.isIncomplete ||= budget.left < 0;
    if (budget.left < 0 && !guards.isEmpty) return { ...findings, denyOrAsk: tooLarge(command) };
  }
  return findings;
}

/** If the folder to search is an unknown variable, the current folder is checked too. */
function rootsOf({ roots, access, copy }: TreeUse): Word[] {
  const isUnknown = access === "read" && !copy && roots.some(({ guesses }) => guesses?.includes(""));
  return isUnknown ? [...roots, { text: ".", known: true, glob: false }] : roots;
}

function couldReach({ command, use, policy }: Search, { rule, target }: Hit): PermissionDecision {
  const { cwd } = policy.locations;
  const path = relative(command.folders.at(-1) ?? cwd, target.named);
  const name = basename(target.named);
  const exclusion = use.exclusion?.replace("NAME", () => name).replace("PATH", () => path);
  const ways = [
    "Name only the files or folders that you need",
    ...(exclusion ? [`leave such files out, as with ${exclusion}`] : []),
    ...(use.access === "read" && !use.copy ? ["search with the Grep tool, which skips them"] : []),
  ];
  const reason = `\`${oneLine(command.written, 200)}\` could reach ${path}, which the ${rule.kind} rule ${rule.text} of ${rule.source} covers. ${ways.join(", or ")}.`;
  return { decision: "ask", reason };
}

function tooLarge({ written }: SimpleCommand): PermissionDecision {
  const reason = `\`${oneLine(written, 200)}\` goes through too many files to check them against the deny and ask rules. Name smaller folders, leave out large ones such as node_modules, or search with the Grep tool.`;
  return { decision: "ask", reason };
}

// Where the files that cp, mv and rsync write would land. A link at the destination can send them elsewhere.

interface Context {
  locate: Locator;
  policy: Policy;
  budget: Budget;
}

/** The destinations to check: those in a folder that exists already, and those that a rule covers. */
function destinationsOf(use: TreeUse, sources: NamedFile[], folder: string, context: Context): NamedFile[] {
  if (!use.copy) return [];
  const { to, how } = use.copy;
  return context.locate({ word: to, folders: [folder], access: "write" }).flatMap((destination) =>
    sources.flatMap((source) => {
      const goesInside = how !== "as" && pathKind(destination.real) === "folder";
      const name = how === "path" ? `./${source.written}` : basename(source.written);
      const top = goesInside
        ? { named: targetAt(destination.named, name).named, real: targetAt(destination.real, name).real }
        : destination;
      return [top, ...landingBelow(top, source, use, context)].map(
        ({ named, real }): NamedFile => ({ named, real, written: named, access: "write" }),
      );
    }),
  );
}

function landingBelow(top: Target, source: NamedFile, use: TreeUse, { policy, budget }: Context): Target[] {
  const guards = guardsAgainst("write", policy);
  const found: Target[] = [];
  const landings = new WeakMap<Entry, Target & { exists: boolean }>();
  const enters = (folder: Entry) => {
    const landing = landings.get(folder);
    return landing !== undefined && (landing.exists || guards.mayReach(landing)) && use.choose(folder).enters;
  };
  for (const entry of walk(source, source.written, { followsLinks: use.followsLinks, enters, budget })) {
    const parent = entry.parent && landings.get(entry.parent);
    if (!parent) {
      landings.set(entry, { ...top, exists: pathKind(top.real) === "folder" });
      continue;
    }
    if (!use.choose(entry).uses) continue;
    const landing = { named: childPath(parent.named, entry.name), real: childPath(parent.real, entry.name) };
    if (parent.exists) {
      budget.left -= COST_OF_FULL_MATCH;
      landing.real = targetAt(parent.real, entry.name).real;
    }
    if (parent.exists || (guards.mayCoverName(entry.name) && guards.ruleOn(landing))) found.push(landing);
    if (entry.isFolder)
      landings.set(entry, { ...landing, exists: parent.exists && pathKind(landing.real) === "folder" });
  }
  return found;
}
