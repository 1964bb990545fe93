// Translates our sandbox's limits into Claude Code's `sandbox` setting.
import { lstatSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isFolder, isInside, isInsideAny } from "../../../platform/files/files.ts";
import type { Sandbox } from "../../../platform/sandbox/index.ts";
import type { Access } from "../../../platform/sandbox/policy/access-rules.ts";
import { commandRules, removedVariables } from "../confinement.ts";

export function sandboxSetting(sandbox: Sandbox, network: boolean, readable: string) {
  const rules = commandRules(sandbox);
  const paths = (access: Access) => rules.filter((rule) => rule.access === access).map(({ path }) => path);
  const writable = paths("write");
  const readOnly = paths("read");
  const hidden = paths("none");
  const below = (folders: string[]) => (path: string) => isInsideAny(folders, path);
  const holdsWritable = (path: string) => writable.some((one) => isInside(path, one));
  // Claude Code lets a denied folder override an allowed path inside it. So deny that path's siblings instead.
  const denyAround = (path: string): string[] => {
    if (writable.includes(path)) return [];
    if (!holdsWritable(path)) return [path];
    return readdirSync(path, { withFileTypes: true }).flatMap((entry) =>
      entry.isSymbolicLink() || hidden.includes(join(path, entry.name)) ? [] : denyAround(join(path, entry.name)),
    );
  };
  // By default it lets commands write to the shared repository, so paths that we make read-only must be named too.
  const denied = readOnly.filter((path) => below(writable)(path) || !holdsWritable(path)).flatMap(denyAround);
  return {
    enabled: true,
    failIfUnavailable: true,
    allowUnsandboxedCommands: false,
    network: network ? { allowedDomains: ["*"], allowLocalBinding: true } : { deniedDomains: ["*"] },
    filesystem: {
      allowWrite: writable,
      denyWrite: [...new Set(denied)],
      denyRead: hidden,
      allowRead: [...writable, ...readOnly, readable].filter(below(hidden)),
    },
    credentials: { envVars: removedVariables(sandbox).map((name) => ({ name, mode: "deny" })) },
  };
}

/**
 * While a command runs, Claude Code's sandbox creates empty read-only files in place of missing dotfiles. If it is
 * stopped just then, they stay and would be committed. Returns a function that removes those made from now on.
 */
export function watchPlaceholders(cwd: string): () => void {
  const list = () =>
    [cwd, join(cwd, ".claude")].filter(isFolder).flatMap((dir) => readdirSync(dir).map((name) => join(dir, name)));
  const before = new Set(list());
  return () => {
    for (const path of list().filter((one) => !before.has(one))) {
      const stat = lstatSync(path);
      if (stat.isFile() && stat.size === 0 && (stat.mode & 0o222) === 0) rmSync(path);
    }
  };
}
