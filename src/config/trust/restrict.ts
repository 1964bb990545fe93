// What is left of a project's settings while its folder is not trusted.
import { UsageError } from "../../core/errors.ts";
import { isObject, type JsonObject } from "../../core/util/json.ts";
import type { Layer, Problem, UsersCloud, Withheld } from "../types.ts";
import { awaitedClouds, isHarmlessModel } from "./models.ts";

const always = () => true;

/**
 * The settings that apply without trust: they run nothing, send nothing elsewhere, and loosen no guard.
 * Whatever is not listed needs trust, so a new setting is safe before anyone has thought about it.
 */
const HARMLESS: Record<string, (value: unknown, cloud: UsersCloud) => boolean> = {
  model: isHarmlessModel,
  fallbackModel: isHarmlessModel,
  effortLevel: always,
  agent: always,
  models: (tiers, cloud) => Object.values(tiers as JsonObject).every((name) => isHarmlessModel(name, cloud)),
  requests: always,
  preferredNotifChannel: always,
  context: always,
  // A false price would defeat a budget.
  catalogue: (entries) => Object.values(entries as JsonObject).every((entry) => isObject(entry) && !entry.price),
  autoMemoryEnabled: (value) => value === false,
  disabledMcpjsonServers: always,
  deniedMcpServers: always,
  disableSkillShellExecution: (value) => value === true,
  // These have no effect outside managed settings.
  allowManagedHooksOnly: always,
  allowManagedMcpServersOnly: always,
  allowManagedPermissionRulesOnly: always,
  "sandbox.allowManagedReadPathsOnly": always,
  strictPluginOnlyCustomization: always,
  disableSideloadFlags: always,
  claudeMd: always,
  enableAllProjectMcpServers: (value) => value === false,
  "permissions.deny": always,
  "permissions.ask": always,
  "permissions.disableBypassPermissionsMode": always,
  "permissions.disableAutoMode": always,
  "permissions.defaultMode": (mode) => mode === "plan",
  "verify.rounds": always,
  "verify.testFiles": always,
  "verify.allowTestChanges": (value) => value === false,
  "sandbox.mode": (mode) => mode === "on",
  "sandbox.network": (value) => value === false,
  "sandbox.readOnly": always,
  "sandbox.unsetEnv": always,
  "sandbox.unreadable": always,
  "dispatch.protectedPaths": always,
};

/** Default values. They are dropped, as they could undo a user's stricter choice, but a run is not refused for them. */
const DEFAULTS: JsonObject = {
  autoMemoryEnabled: true,
  disableAllHooks: false,
  "permissions.defaultMode": "default",
};

const SECTIONS = ["permissions", "verify", "sandbox", "dispatch", "processes"];

export function restrictLayer(layer: Layer, cloud: UsersCloud, withheld: Withheld[]): Layer {
  const restrict = (section: object, prefix: string): JsonObject => {
    const kept: JsonObject = {};
    for (const [key, value] of Object.entries(section)) {
      const what = prefix + key;
      if (SECTIONS.includes(what)) kept[key] = restrict(value, `${what}.`);
      else if (HARMLESS[what]?.(value, cloud)) kept[key] = value;
      else if (!isEmpty(value) && DEFAULTS[what] !== value) withheld.push({ path: layer.path, what });
    }
    return kept;
  };
  const settings = restrict(layer.settings, "");
  const env = awaitedClouds(layer.settings.env ?? {}, cloud);
  if (env) settings.env = env;
  return { ...layer, settings };
}

/** A file that is shared through git cannot switch off every prompt, even in a trusted folder. */
export function withoutBypass(layer: Layer, problems: Problem[]): Layer {
  const { defaultMode, ...permissions } = layer.settings.permissions ?? {};
  if (layer.scope !== "project" || defaultMode !== "bypassPermissions") return layer;
  problems.push({
    path: `${layer.path} (permissions.defaultMode)`,
    message: "Skipped: a project's shared settings cannot choose bypassPermissions.",
    fix: "Set it in settings.local.json, or pass --dangerously-skip-permissions.",
  });
  return { ...layer, settings: { ...layer.settings, permissions } };
}

export function untrustedFolderError(folder: string, withheld: readonly Withheld[]): UsageError {
  const paths = [...new Set(withheld.map(({ path }) => path))];
  const partsOf = (file: string) => withheld.flatMap(({ path, what }) => (path === file ? [what] : []));
  const lines = paths.slice(0, 20).map((path) => `  ${path}: ${partsOf(path).join(", ")}`);
  if (paths.length > lines.length) lines.push(`  and ${paths.length - lines.length} more, which gaffer doctor lists`);
  return new UsageError(
    [
      `${folder} is not trusted, and its files would run commands or loosen guards:`,
      ...lines,
      "Read them, then run `gaffer trust` there, or pass --trust for one run. To go without them, pass --setting-sources user.",
    ].join("\n"),
  );
}

export function withheldProblem({ path, what }: Withheld): Problem {
  return {
    path,
    message: `Not in force until the folder is trusted: ${what}.`,
    fix: "Read it, then run `gaffer trust`.",
  };
}

function isEmpty(value: unknown): boolean {
  return typeof value === "object" && value !== null && Object.keys(value).length === 0;
}
