// A session's edits to files that git ignores. No tree shows them, and they hold for no one else.
import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { basename, relative, resolve } from "node:path";
import type { Entry } from "../../core/log/log.ts";
import { callsOf } from "../../core/model/message.ts";
import { installedFileTouched } from "../../features/gate/ledger.ts";
import type { Trees } from "../../platform/git/trees/index.ts";
import type { VerifyRequest } from "../request.ts";

/** The clock that stamps files lags the one that stamps the log. */
const CLOCK_LAG_MS = 20;
const LOG_FILE = /\.(log|txt|out)$/;

/** Empty if there is no such file. */
export function digestOf(path: string): string {
  try {
    return createHash("sha256").update(readFileSync(path)).digest("hex");
  } catch {
    return "";
  }
}

/** The files that a call writes by hand, as opposed to those that a build or an installer writes. */
export async function pathsWrittenBy(name: string, input: Record<string, unknown>, cwd: string): Promise<string[]> {
  const { file_path, command } = input;
  if (/^(Edit|Write)$/.test(name) && typeof file_path === "string") return [resolve(cwd, file_path)];
  if (name !== "Bash" || typeof command !== "string" || !/>|\b(sed|tee)\b/.test(command)) return [];
  const { filesOf, parseScript } = await import("../../platform/shell/index.ts");
  const { commands, redirects } = parseScript(command, { cwd, env: {} });
  const editors = commands.filter(({ words }) => /^(sed|tee)$/.test(basename(words[0]?.text ?? "")));
  return [...redirects, ...editors.flatMap(filesOf)]
    .filter(({ access }) => access === "write")
    .flatMap(({ word, folders }) => folders.map((folder) => resolve(folder, word.text)));
}

/** What the calls in `entries` have left changed among the ignored files. */
export async function ignoredEdits(
  entries: readonly Entry[],
  trees: Trees,
  cwd: string,
): Promise<Pick<VerifyRequest, "editedDependencies" | "handWritten">> {
  const touched = entries.flatMap((entry) => installedFileTouched.read(entry) ?? []);
  const originals = new Map(touched.toReversed().map(({ path, sha256 }) => [path, sha256]));
  const edited = [...originals]
    .filter(([path, sha256]) => digestOf(path) !== sha256 && (sha256 !== "" || !LOG_FILE.test(path)))
    .map(([path]) => path);
  const written = (await lastWrittenByHand(entries, cwd)).filter((path) => !originals.has(path));
  const ignored = edited.length + written.length > 0 ? await trees.ignored() : [];
  const onlyIgnored = (paths: string[]) =>
    [...new Set(paths)]
      .map((path) => relative(trees.root, path))
      .filter((path) => ignored.some((entry) => path === entry || (entry.endsWith("/") && path.startsWith(entry))));
  return { editedDependencies: onlyIgnored(edited), handWritten: onlyIgnored(written) };
}

/** A file that was built again since the call is no longer the call's. */
async function lastWrittenByHand(entries: readonly Entry[], cwd: string): Promise<string[]> {
  const ends = new Map<string, number>();
  for (const entry of entries) {
    for (const block of entry.type === "user" ? entry.message.content : []) {
      if (block.type === "tool_result") ends.set(block.tool_use_id, Date.parse(entry.timestamp) + 1);
    }
  }
  const paths: string[] = [];
  for (const entry of entries) {
    for (const { id, name, input } of entry.type === "assistant" ? callsOf(entry.message) : []) {
      const [from, to = 0] = [Date.parse(entry.timestamp) - CLOCK_LAG_MS, ends.get(id)];
      for (const path of await pathsWrittenBy(name, input, cwd)) {
        if (changedAt(path) >= from && changedAt(path) <= to) paths.push(path);
      }
    }
  }
  return paths;
}

/** 0 if there is no such file. */
export function changedAt(path: string): number {
  try {
    return statSync(path).ctimeMs;
  } catch {
    return 0;
  }
}
