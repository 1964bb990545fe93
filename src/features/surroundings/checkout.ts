// The branch and the uncommitted changes, in words for the model. Names are quoted, as anyone may have chosen them.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { quotedName } from "../../core/model/file-data.ts";
import { head } from "../../core/util/text.ts";
import { readText } from "../../platform/files/files.ts";
import type { GitLayout } from "../../platform/git/layout.ts";
import type { Processes } from "../../platform/process/spawn.ts";
import { type Change, filteredAmong, type Status } from "./probe.ts";

const MAX_BRANCH_CHARS = 80;
const MAX_FILES = 20;
const MAX_LIST_BYTES = 200;

/** The files by which git marks an operation that has stopped half-way. */
const UNFINISHED = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase or `git am`",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  BISECT_LOG: "bisection",
};

/** The text of HEAD. It changes with the branch, and is cheap enough to read before each request. */
export function headOf(repository: GitLayout | undefined): string {
  return (repository && orUndefined(() => readText(join(repository.own, "HEAD"))?.trim())) ?? "";
}

export function describeBranch(repository: GitLayout, status: Status | undefined, { redactor }: Processes): string {
  const pointer = headOf(repository);
  const name = branchIn(pointer, status);
  const commit = /^[0-9a-f]{40,64}$/.test(pointer) ? `none, HEAD is detached at ${pointer.slice(0, 12)}` : "not known";
  const branch = name ? quotedName(head(redactor.redact(name), MAX_BRANCH_CHARS)) : commit;
  const distance = / \[((?:ahead|behind) [\w, ]+)\]$/.exec(status?.header ?? "")?.[1];
  const operation = Object.entries(UNFINISHED).find(([file]) => existsSync(join(repository.own, file)))?.[1];
  const remarks = [distance && `against its upstream: ${distance}`, operation && `a ${operation} is unfinished`];
  return [branch, ...remarks].filter(Boolean).join("; ");
}

function branchIn(pointer: string, status: Status | undefined): string | undefined {
  const name = /^ref: refs\/heads\/(.+)$/.exec(pointer)?.[1];
  // With the reftable format, HEAD holds this name, and only git knows the real one.
  if (name !== ".invalid") return name;
  return /^(?:No commits yet on )?(\S+?)(?:\.\.\.| \[|$)/.exec(status?.header ?? "")?.[1];
}

interface ListOptions {
  top: string;
  processes: Processes;
  mayName(path: string): Promise<boolean>;
}

export async function describeChanges(status: Status | undefined, options: ListOptions): Promise<string> {
  if (!status) return "not known, as `git status` failed or was slow";
  const { changes, complete, hasFilters } = status;
  if (changes.length === 0) return "none";
  const listed = await firstToName(changes, options);
  const modified = listed.filter(({ code }) => code === " M").map(({ path }) => path);
  const unsure = hasFilters && modified.length > 0 ? await filteredAmong(options.processes, options.top, modified) : [];

  const groups = new Map<string, string[]>();
  for (const { code, path } of listed) {
    const kind = unsure.includes(path) ? "perhaps modified" : kindOf(code);
    groups.set(kind, [...(groups.get(kind) ?? []), quotedName(options.processes.redactor.redact(path))]);
  }
  const parts = [...groups].map(([kind, names]) => `${kind} ${names.join(", ")}`);
  const rest = changes.length - listed.length;
  if (rest > 0) parts.push(`${complete ? rest : "many"} not listed`);
  return parts.join("; ");
}

async function firstToName(changes: readonly Change[], { top, mayName }: ListOptions): Promise<Change[]> {
  const listed: Change[] = [];
  let room = MAX_LIST_BYTES;
  for (const change of changes.slice(0, MAX_FILES)) {
    const size = Buffer.byteLength(JSON.stringify(quotedName(change.path)));
    if (size > room || !(await mayName(join(top, change.path)))) continue;
    room -= size;
    listed.push(change);
  }
  return listed;
}

function kindOf(code: string): string {
  if (code === "??") return "untracked";
  if (/U|AA|DD/.test(code)) return "in conflict";
  if (code.includes("D")) return "deleted";
  if (code.startsWith(" ")) return "modified";
  return code.endsWith(" ") ? "staged" : "partly staged";
}
