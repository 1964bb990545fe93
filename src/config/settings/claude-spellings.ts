// Translates the settings that Claude Code spells differently. Both tools read the same files, so both forms must work.

import { resolve } from "node:path";
import { isObject, type JsonObject } from "../../core/util/json.ts";
import { joinValues } from "../json.ts";
import type { Diagnostics, LayerSource } from "../types.ts";

export function translateClaudeSettings(raw: JsonObject, source: LayerSource, diagnostics: Diagnostics): JsonObject {
  const { disableAutoMode, ...rest } = raw;
  const { sandbox } = raw;
  // Claude Code takes this key at the top level too.
  const permissions = disableAutoMode ? joinValues(raw.permissions ?? {}, { disableAutoMode }) : raw.permissions;
  return {
    ...rest,
    ...(isObject(permissions) && { permissions: permissionsOf(permissions) }),
    ...(isObject(sandbox) && { sandbox: translateSandbox(sandbox, source, diagnostics) }),
  };
}

function permissionsOf(written: JsonObject): JsonObject {
  const permissions = { ...written };
  for (const key of ["disableBypassPermissionsMode", "disableAutoMode"]) {
    if (typeof permissions[key] === "boolean") permissions[key] = permissions[key] ? "disable" : undefined;
  }
  return permissions.defaultMode === "manual" ? { ...permissions, defaultMode: "default" } : permissions;
}

// Translates Claude Code's sandbox settings into Gaffer's.

/** Keys that only let more through or name a helper program. Without them Gaffer is no less strict. */
const NOT_NEEDED =
  /^(autoAllowBashIfSandboxed|excludedCommands|allowUnsandboxedCommands|failIfUnavailable|ignoreViolations|enableWeaker\w+|allowAppleEvents|bwrapPath|socatPath|ripgrep)$/;
const NETWORK_NOT_NEEDED = /^(allow(All)?UnixSockets|allowLocalBinding|allowMachLookup|tlsTerminate)$/;

/** What cannot be translated stays under a key that the schema does not know, and so is reported. */
function translateSandbox(written: JsonObject, source: LayerSource, diagnostics: Diagnostics): JsonObject {
  const parts = Object.entries(written).map(([key, value]): JsonObject => {
    // `enabled: false` is not `off`, which would also take the sandbox away from unattended work.
    if (key === "enabled" && typeof value === "boolean") return value ? { mode: "on" } : {};
    // Any other value is wrapped in a list, so that the schema rejects and reports it.
    if (key === "enabled") return { mode: [value] };
    if (key === "filesystem" && isObject(value)) return filesystemOf(value, source.root);
    if (key === "credentials" && isObject(value)) return credentialsOf(value, source.root);
    if (key === "network" && isObject(value))
      return networkOf(value, written.enabled !== false, source.path, diagnostics);
    if (!NOT_NEEDED.test(key)) return { [key]: value };
    const message = "Not used: Gaffer's sandbox has no such setting.";
    diagnostics.remarks.push({ path: `${source.path} (sandbox.${key})`, message, fix: "See docs/sandbox.md." });
    return {};
  });
  return parts.reduce((all, part) => joinValues(all, part) as JsonObject, {});
}

function filesystemOf(written: JsonObject, root: string): JsonObject {
  const { allowRead, allowWrite, denyRead, denyWrite, allowManagedReadPathsOnly, disabled: _, ...unknown } = written;
  return {
    readable: pathsOf(allowRead, root, "allow"),
    writable: pathsOf(allowWrite, root, "allow"),
    unreadable: pathsOf(denyRead, root, "deny"),
    readOnly: pathsOf(denyWrite, root, "deny"),
    allowManagedReadPathsOnly,
    ...Object.fromEntries(Object.entries(unknown).map(([key, value]) => [`filesystem.${key}`, value])),
  };
}

/**
 * Gaffer has no proxy that could fill in a masked credential, so it hides those too. The stores that `preset` stands for
 * are always hidden.
 */
function credentialsOf({ files, envVars, preset: _, ...unknown }: JsonObject, root: string): JsonObject {
  const valuesOf = (entries: unknown, key: string) =>
    entries === undefined ? undefined : [entries].flat().map((entry) => (isObject(entry) ? entry[key] : entry));
  return {
    unreadable: pathsOf(valuesOf(files, "path"), root, "deny"),
    unsetEnv: valuesOf(envVars, "name"),
    ...Object.fromEntries(Object.entries(unknown).map(([key, value]) => [`credentials.${key}`, value])),
  };
}

/** Claude Code's relative paths start at the settings' root. A denied one also holds in any worktree of the session. */
function pathsOf(written: unknown, root: string, kind: "allow" | "deny"): unknown[] | undefined {
  if (written === undefined) return undefined;
  return [written].flat().flatMap((entry) => {
    if (typeof entry !== "string") return [entry];
    const path = entry.replace(/^\/\//, "/").replace(/(?<=.)\/(\*\*)?$/, "");
    if (/^(\/|~(\/|$)|$)/.test(path)) return [path];
    return kind === "deny" ? [resolve(root, path), path] : [resolve(root, path)];
  });
}

/** Gaffer cannot let some hosts through and not others, so any limit on the network closes all of it. */
function networkOf(
  written: JsonObject,
  enabled: boolean,
  path: string,
  { problems, remarks }: Diagnostics,
): JsonObject {
  const limits = Object.entries(written).filter(([key, value]) => {
    if (key === "allowedDomains") return ![value].flat().includes("*");
    return !NETWORK_NOT_NEEDED.test(key) && [value].flat().some(Boolean);
  });
  if (limits.length === 0) return {};
  (enabled ? problems : remarks).push({
    path: `${path} (sandbox.network)`,
    message: "Gaffer's sandbox cannot filter by domain, so this counts as sandbox.network: false.",
    fix: "A stronger settings file can open the whole network with sandbox.network: true.",
  });
  return { network: false };
}
