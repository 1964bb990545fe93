// A command that goes through a folder uses files that it does not name. This finds those that it may not use.
import { basename, relative } from "node:path";
import type { PermissionDecision } from "../../../core/tools/call.ts";
import { oneLine } from "../../../core/util/text.ts";
import { useOfPrintedNames } from "../../../platform/shell/effects/printed-names.ts";
import type { Script, SimpleCommand, Word } from "../../../platform/shell/index.ts";
import { CHANGED_FILES, stagesFiles } from "../../../platform/shell/recursive/git.ts";
import { treeUseOf } from "../../../platform/shell/recursive/programs.ts";
import type { TreeUse } from "../../../platform/shell/recursive/tree-use.ts";
import type { Locator, NamedFile } from "../commands/shell-files.ts";
import type { Policy } from "../policy.ts";
import { destinationsOf } from "./copies.ts";
import { guardsAgainst } from "./guarded-files.ts";
import { findGuarded, type Hit, type Search } from "./search-trees.ts";
import { MAX_ENTRIES } from "./walk.ts";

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
