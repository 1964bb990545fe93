// What the administrator's settings allow: in the other layers of settings, and in the features that obey them.
import { UsageError } from "../../core/errors.ts";
import type { HookSource } from "../../core/services.ts";
import { mergeLayers } from "../settings/layers.ts";
import type { Config, ConfigOptions, Layer, Problem, Scope, Settings } from "../types.ts";

type SandboxMode = NonNullable<Settings["sandbox"]>["mode"];

/** The settings file that disables the mode bypassPermissions, if one does. Any scope may. */
export function bypassDisabledBy({ layers }: { layers: readonly Layer[] }): string | undefined {
  return layers.find(({ settings }) => settings.permissions?.disableBypassPermissionsMode)?.path;
}

/** The settings file that disables the mode auto, if one does. Any scope may. */
export function autoDisabledBy({ layers }: { layers: readonly Layer[] }): string | undefined {
  return layers.find(({ settings }) => settings.permissions?.disableAutoMode)?.path;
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

// Removes from the other layers what managed settings forbid. Precedence is not enough, since lists are joined.

/** `layers` is strongest first, and so is the result. */
export function applyManagedPolicy(layers: readonly Layer[], problems: Problem[]): Layer[] {
  const managed = mergeLayers(layers.filter(({ scope }) => scope === "managed"));
  const disabledBy: Record<string, string | undefined> = {
    bypassPermissions: bypassDisabledBy({ layers }),
    auto: autoDisabledBy({ layers }),
  };
  return layers.map((layer) => {
    const { hooks, ...plain } = layer.settings;
    // A host's hooks may hold functions, which cannot be cloned.
    const settings: Settings = hooks ? { ...structuredClone(plain), hooks } : structuredClone(plain);
    const removed = layer.scope === "managed" ? [] : removeForbidden(settings, managed);
    for (const key of removed) {
      const message = "Not used: managed settings decide this.";
      problems.push({ path: `${layer.path} (${key})`, message, fix: "Remove it, or ask your administrator." });
    }
    const mode = settings.permissions?.defaultMode;
    if (mode && disabledBy[mode]) {
      delete settings.permissions?.defaultMode;
      const message = `Not used: ${disabledBy[mode]} disables ${mode}.`;
      problems.push({ path: `${layer.path} (permissions.defaultMode)`, message, fix: "Choose another mode." });
    }
    return { ...layer, settings };
  });
}

/** Returns the keys that were removed. */
function removeForbidden(settings: Settings, managed: Settings): string[] {
  const removed: string[] = [];
  const remove = <Holder extends object>(holder: Holder | undefined, key: keyof Holder & string, prefix = "") => {
    if (holder?.[key] === undefined) return;
    delete holder[key];
    removed.push(prefix + key);
  };
  if (managed.allowManagedPermissionRulesOnly) remove(settings.permissions, "allow", "permissions.");
  if (managed.sandbox?.allowManagedReadPathsOnly) remove(settings.sandbox, "readable", "sandbox.");
  if (managed.allowManagedHooksOnly || managed.disableAllHooks) remove(settings, "statusLine");
  if (managed.availableModels) remove(settings, "availableModels");
  // This setting outranks the variable, so it could bypass the organisation's gateway.
  if (managed.env?.ANTHROPIC_BASE_URL) remove(settings.providers?.anthropic, "baseUrl", "providers.anthropic.");
  return removed;
}

/** Throws a UsageError for an option that disableSideloadFlags forbids. */
export function refuseSideloading({ pluginDirs, agents, mcpConfig }: ConfigOptions, layers: readonly Layer[]): void {
  const layer = layers.find(({ scope, settings }) => scope === "managed" && "disableSideloadFlags" in settings);
  if (!layer?.settings.disableSideloadFlags) return;
  const given = { "--plugin-dir": pluginDirs?.length, "--agents": agents, "--mcp-config": mcpConfig?.length };
  const flags = Object.entries(given).flatMap(([flag, value]) => (value ? [flag] : []));
  if (flags.length > 0) throw new UsageError(`The managed settings in ${layer.path} forbid ${flags.join(" and ")}.`);
}
