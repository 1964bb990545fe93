// What the administrator's settings allow, for the features that have to obey them.
import { UsageError } from "../../core/errors.ts";
import type { HookSource } from "../../core/services.ts";
import type { Config, Layer, Scope, Settings } from "../types.ts";

type SandboxMode = NonNullable<Settings["sandbox"]>["mode"];

/** The settings file that disables the mode bypassPermissions, if one does. Any scope may. */
export function bypassDisabledBy({ layers }: { layers: readonly Layer[] }): string | undefined {
  return layers.find(({ settings }) => settings.permissions?.disableBypassPermissionsMode)?.path;
}

/** Whether hooks from a file may run. Functions that a host passes as hooks always do. */
export function allowsHooks(config: Config, { scope }: Omit<HookSource, "hooks">): boolean {
  const { settings, managed } = config;
  if (managed.disableAllHooks) return false;
  if (scope === "managed") return true;
  return !settings.disableAllHooks && !managed.allowManagedHooksOnly && allowsScope(config, "hooks", scope as Scope);
}

/** Whether strictPluginOnlyCustomization lets this kind of thing come from that scope. */
export function allowsScope({ managed }: Config, kind: "skills" | "agents" | "hooks" | "mcp", scope: Scope): boolean {
  const locked = managed.strictPluginOnlyCustomization;
  const isLocked = Array.isArray(locked) ? locked.includes(kind) : locked;
  return !isLocked || scope === "managed" || scope === "plugin" || scope === "builtin";
}

/**
 * The sandbox mode in force, given the one that a flag or option asks for. Undefined if nothing chooses one.
 * Throws a UsageError if the request is for less than managed settings demand.
 */
export function sandboxMode({ settings, managed, layers }: Config, requested: SandboxMode): SandboxMode {
  const required = managed.sandbox?.mode;
  if (required === undefined || required === "off") return requested ?? settings.sandbox?.mode;
  if (requested !== "off") return requested === "on" ? requested : required;
  const source = layers.find((layer) => layer.settings.sandbox?.mode)?.path;
  throw new UsageError(`The managed settings in ${source} require the sandbox. Leave out --sandbox off.`);
}
