// Reading and writing one path, whether by a file tool or by a shell command.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { acceptsEdits } from "../../../core/tools/permission-mode.ts";
import { isInside, isInsideAny } from "../../../platform/files/files.ts";
import type { Locations, MissingApproval, Policy } from "../policy.ts";
import { coversPath, specifierFor, type Target } from "../rules/path-rules.ts";
import { isBare, type Rule } from "../rules/rules.ts";

export type Access = "read" | "write";

/** The deny and ask rules on paths, called guards here. A file that may not be read may not be written either. */
export function guardsFor(access: Access, { rules }: Policy): Rule[] {
  const applies = ({ tool, kind }: Rule) =>
    access === "read" ? tool === "Read" : tool === "Edit" || tool === "Write" || (tool === "Read" && kind === "deny");
  return rules.filter((rule) => rule.kind !== "allow" && !isBare(rule) && applies(rule));
}

export function guardsOn(target: Target, access: Access, policy: Policy): Rule[] {
  return guardsFor(access, policy).filter((rule) => coversPath(rule, target, policy.locations));
}

export function inWorkspace({ real }: Target, { locations }: Policy): boolean {
  return isInsideAny(locations.working, real);
}

/** Whether the mode or a path rule lets it through. */
export function mayAccess(target: Target, access: Access, policy: Policy): boolean {
  const { mode, rules, locations } = policy;
  const byMode = access === "read" || (acceptsEdits(mode) && !inGitFolder(target, locations));
  if (byMode && inWorkspace(target, policy)) return true;
  const applies = (rule: Rule) => rule.tool === "Edit" || (access === "read" && rule.tool === "Read");
  if (
    rules.some((rule) => rule.kind === "allow" && !isBare(rule) && applies(rule) && coversPath(rule, target, locations))
  ) {
    return true;
  }
  if (access === "write") return isInsideAny(locations.scratch(), target.real);
  const inSkills = isInsideAny(locations.skills, target.named);
  return inSkills || isInsideAny(locations.readable(), target.real);
}

export function whatAllows(target: Target, access: Access, policy: Policy): MissingApproval {
  const paths = [...new Set([target.named, target.real])];
  const rules = paths.map((path) => `${access === "read" ? "Read" : "Edit"}(${specifierFor(path, policy.locations)})`);
  if (access === "write" && inGitFolder(target, policy.locations)) {
    const why = `${target.named} is part of a git repository's own records, which acceptEdits does not cover. Use a git command.`;
    return { why, caution: `${target.named} is part of a git repository's own records.`, rules };
  }
  if (inWorkspace(target, policy)) {
    const why = `Changing ${target.named} needs approval.`;
    return { why, rules, flag: "--permission-mode acceptEdits", mode: "acceptEdits" };
  }
  const link = target.named === target.real ? "" : ` leads to ${target.real}, which`;
  const editsPass = access === "read" || acceptsEdits(policy.mode);
  const why = `${target.named}${link} is outside the workspace.`;
  return { why, caution: why, rules, flag: editsPass ? "--add-dir" : undefined };
}

// Finds git repositories and their internal files on disk, without running git.

/**
 * git treats any folder with a HEAD file as a repository and obeys its config, which ordinary edits could have written.
 */
export function inBareRepository(folder: string): boolean {
  if (existsSync(join(folder, ".git", "HEAD"))) return false;
  return existsSync(join(folder, "HEAD")) || (folder !== dirname(folder) && inBareRepository(dirname(folder)));
}

/** Whether the path is part of a repository's own records, which no checkpoint can bring back. */
function inGitFolder({ named, real }: Target, { cwd, checkouts }: Locations): boolean {
  const { gitFolder, own } = checkouts();
  return [named, real].some((path) => {
    // Some tools keep worktrees inside the git folder.
    const isOwn = isInside(own, path) && gitFolder !== undefined && isInside(gitFolder, own) && isInside(own, cwd);
    if (gitFolder !== undefined && isInside(gitFolder, path) && !isOwn) return true;
    return /(^|\/)\.git(\/|$)/i.test(isOwn ? path.slice(own.length) : path);
  });
}
