// The files that a shell command names, found on the disk as the shell would find them.
import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import ignore from "ignore";
import { entriesOf } from "../../../platform/files/files.ts";
import { gitTopOf } from "../../../platform/git/layout.ts";
import type { FileUse, Script, Word } from "../../../platform/shell/index.ts";
import { guardsFor } from "../files/file-access.ts";
import type { Policy } from "../policy.ts";
import { childPath, MAX_ENTRIES, walk } from "../recursive/walk.ts";
import { mayCoverName, type Target, targetAt } from "../rules/path-rules.ts";

export interface NamedFile extends Target {
  /** As the program gets it. */
  written: string;
  access: FileUse["access"];
}

export type Locator = ((use: FileUse) => NamedFile[]) & {
  /** Whether some glob matched more files than could be looked at. */
  isIncomplete(): boolean;
};

const MAX_MATCHES = 5000;
const WILDCARD = /[*?[]/;

export function createLocator({ widensGlobs }: Script, policy: Policy): Locator {
  const budget = { left: MAX_ENTRIES };
  const rules = [...guardsFor("read", policy), ...guardsFor("write", policy)];
  const mayBeGuarded = (path: string) =>
    path.split("/").some((name) => name && rules.some((rule) => mayCoverName(rule, name, policy.locations)));
  const expansions = new Map<string, string[]>();

  /** May return more than the shell would. */
  function expand(folder: string, pattern: string): string[] {
    let paths = [isAbsolute(pattern) ? "/" : ""];
    const locate = (path: string) => (isAbsolute(path) ? path : `${folder}/${path}`);
    const within = (path: string, name: string) => (path ? childPath(path, name) : name);
    for (const segment of pattern.split("/").filter(Boolean)) {
      const fits = WILDCARD.test(segment) ? nameMatcher(segment, widensGlobs) : undefined;
      paths = paths.flatMap((path) => {
        if (!fits) return within(path, segment);
        if (budget.left < 0) return [];
        if (segment === "**" && widensGlobs) {
          const all = walk(targetAt(folder, path), path || ".", { followsLinks: false, enters: () => true, budget });
          return [...all].map((entry) => entry.path);
        }
        // Before version 5.2, bash lets `.*` match the parent folder.
        const names = ["..", ...entriesOf(locate(path)).map(({ name }) => name)];
        budget.left -= names.length;
        return names.filter(fits).map((name) => within(path, name));
      });
    }
    // Past the limit, "/" stands for the remaining matches. It is outside the workspace, so it needs approval.
    const rest = paths.slice(MAX_MATCHES);
    const kept = [...paths.slice(0, MAX_MATCHES), ...rest.filter(mayBeGuarded), ...(rest.length > 0 ? ["/"] : [])];
    return kept.filter((path) => existsSync(locate(path)));
  }

  function namesOf(word: Word, folder: string): string[] {
    const texts = [word.text, ...(word.guesses ?? [])].filter(Boolean);
    // The value of an unquoted variable is split into words, which are then matched against files.
    const isSplit = word.computed === "words";
    const names = isSplit ? [...texts, ...texts.flatMap((text) => text.split(/\s+/).filter(Boolean))] : texts;
    const mayMatch = word.glob || (!word.known && word.guesses !== undefined);
    const matches = names
      .filter((name) => mayMatch && WILDCARD.test(name))
      .flatMap((pattern) => {
        const key = `${folder}\0${pattern}`;
        if (!expansions.has(key)) expansions.set(key, expand(folder, pattern));
        return expansions.get(key) ?? [];
      });
    return [...new Set([...names, ...matches])];
  }

  const locate = ({ word, folders, access, ifPresent, fromTop }: FileUse): NamedFile[] => {
    const tops = fromTop ? folders.flatMap((folder) => gitTopOf(folder) ?? []) : [];
    // After `cd src*`.
    const matched = folders.flatMap((folder) =>
      WILDCARD.test(folder) && !existsSync(folder) ? expand("/", folder) : [],
    );
    return [...new Set([...folders, ...matched, ...tops])].flatMap((folder) =>
      namesOf(word, folder).flatMap((name) => {
        // /proc/self/cwd means the command's folder, and would resolve to this process's.
        const written = name.replace(/^\/proc\/(thread-)?self\/cwd(?=\/|$)/, ".");
        if (ifPresent && !existsSync(isAbsolute(written) ? written : `${folder}/${written}`)) return [];
        const { named, real } = targetAt(folder, written);
        // After a link, `..` does not lead where the name suggests.
        return { named: written.split("/").includes("..") ? real : named, real, written, access };
      }),
    );
  };
  return Object.assign(locate, { isIncomplete: () => budget.left < 0 && rules.length > 0 });
}

/** With `widely`, it also matches hidden names and ignores case, as shell options can make it. */
function nameMatcher(segment: string, widely: boolean): (name: string) => boolean {
  // Shells differ on bracket expressions, so one stands for anything.
  const pattern = `/${segment
    .replace(/\[.*\]/s, "*")
    .replace(/\*+/g, "*")
    .replaceAll("\\", "?")}`;
  const patterns = ignore({ ignorecase: widely, allowRelativePaths: true }).add({ pattern });
  const takesHidden = (name: string) => segment.startsWith(".") || (widely && name !== "..");
  return (name) => (!name.startsWith(".") || takesHidden(name)) && patterns.ignores(name);
}
