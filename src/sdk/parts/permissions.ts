import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { bypassDisabledBy } from "../../config/managed/policy.ts";
import { ruleProblem, splitRules } from "../../config/settings/rule-syntax.ts";
import { UsageError } from "../../core/errors.ts";
import type { PermissionMode } from "../../core/tools/permission-mode.ts";
import { findCheckouts, holds } from "../../features/permissions/checkouts.ts";
import { type PermissionSetup, permissions } from "../../features/permissions/index.ts";
import { modeNamed, refuseDisabledMode } from "../../features/permissions/modes.ts";
import type { Bases, Places } from "../../features/permissions/policy.ts";
import {
  isBare,
  namesTool,
  RULE_KINDS,
  type Rule,
  type RuleKind,
  rulesFrom,
} from "../../features/permissions/rules.ts";
import { isFolder } from "../../platform/files.ts";
import { realPath } from "../../platform/real-path.ts";
import { ownFiles } from "../../platform/sandbox/own-files.ts";
import { expandHome, gafferHome, userHome } from "../../platform/state.ts";
import type { Assembly, Part } from "../assembly.ts";

export interface PermissionOptions {
  permissionMode?: PermissionMode;
  /** Allow rules. An entry may hold several, parted by commas or spaces. */
  allowedTools?: readonly string[];
  /** Deny rules, written likewise. */
  disallowedTools?: readonly string[];
  /** Folders that count as part of the workspace. */
  additionalDirectories?: readonly string[];
  /** @internal For a child in a worktree: the root of the user's checkout that it is a copy of. */
  copyOf?: string;
}

export const permissionsPart: Part<PermissionOptions> = (assembly) => {
  const { options, config, env, state, services } = assembly;
  const mode = options.permissionMode && modeNamed(options.permissionMode);
  const disabledBy = bypassDisabledBy(config);
  refuseDisabledMode(mode, disabledBy);
  const onlyManagedAllows = config.managed.allowManagedPermissionRulesOnly;
  const ignoresFlag = onlyManagedAllows && options.allowedTools?.length && !assembly.child;
  const setup: PermissionSetup = {
    env,
    services,
    mode,
    onlyManagedAllows,
    rules: rulesOf(assembly),
    places: placesOf(assembly),
    processes: () => assembly.confined,
    defaultMode: modeNamed(config.settings.permissions?.defaultMode ?? "default"),
    bypassDisabledBy: disabledBy,
    warnings: ignoresFlag
      ? ["--allowedTools is ignored: the managed settings set allowManagedPermissionRulesOnly."]
      : [],
    rememberIn: state.durable && !onlyManagedAllows ? state.path("workspace", "permissions.json") : undefined,
  };
  return [(host) => permissions(host, setup)];
};

/** All that rules need of a session, so that they can also be judged without one. */
type RuleSetup = Pick<Assembly<PermissionOptions>, "options" | "config" | "cwd" | "env">;

const PROJECT_SETTINGS = /\/\.(claude|gaffer)\/[^/]+$/;

function rulesOf({ options, config, cwd }: RuleSetup): Rule[] {
  const allowed = config.managed.allowManagedPermissionRulesOnly ? [] : options.allowedTools;
  return [
    ...optionRules("deny", options.disallowedTools, "--disallowedTools", cwd),
    ...optionRules("allow", allowed, "--allowedTools", cwd),
    ...config.layers.flatMap(({ settings, scope, path, root }) => {
      const ofProject = (scope === "project" || scope === "local") && PROJECT_SETTINGS.test(path);
      const origin = { source: path, root, ofProject: ofProject && config.projectDirs.includes(root) };
      return RULE_KINDS.flatMap((kind) => rulesFrom(kind, settings.permissions?.[kind] ?? [], origin));
    }),
  ];
}

/** Whether no deny rule covers reading a file. Unlike a call to Read, it works for an agent without that tool. */
export function readGuard(setup: RuleSetup): (path: string) => Promise<boolean> {
  const rules = rulesOf(setup).filter((rule) => rule.kind === "deny" && namesTool(rule, "Read"));
  const bases = once(() => basesOf(setup));
  return async (path) => {
    if (rules.length === 0) return true;
    const { coversPath, targetAt } = await import("../../features/permissions/path-rules.ts");
    return !rules.some((rule) => coversPath(rule, targetAt(setup.cwd, path), bases()));
  };
}

/** One folder in which a deny rule can cover files. */
export interface DeniedPaths {
  /** The rule and its file, for messages. */
  source: string;
  managed: boolean;
  folder: string;
  /** How many levels below `folder` a covered path can start. With 0, only `folder` itself can. */
  depth: number;
  /** Whether the rule covers this absolute path and all that it holds. */
  covers(path: string): boolean;
}

/** Where the files are that the tool's deny rules cover, in this checkout and the user's. It needs no session. */
export async function deniedPaths(setup: RuleSetup, tool: "Read" | "Edit"): Promise<DeniedPaths[]> {
  const tools = tool === "Read" ? ["Read"] : ["Edit", "Write"];
  const rules = rulesOf(setup).filter((rule) => rule.kind === "deny" && !isBare(rule) && tools.includes(rule.tool));
  if (rules.length === 0) return [];
  const { coversPath, reachOf } = await import("../../features/permissions/path-rules.ts");
  const bases = basesOf(setup);
  return rules.flatMap((rule) => {
    const source = `the deny rule ${rule.text} of ${rule.source}`;
    const managed = setup.config.layers.some((layer) => layer.scope === "managed" && layer.path === rule.source);
    const exempt = rule.exemptions.flatMap((specifier) =>
      reachOf({ ...rule, specifier, exemptions: [] }, bases, bases.checkouts().related),
    );
    // A folder that may hold an exempt file is not covered as a whole, but file by file.
    const mayHoldExempt = (path: string) =>
      exempt.some(({ folder, depth }) => holds(path, folder) || (depth > 0 && holds(folder, path))) && isFolder(path);
    const covers = (path: string) => coversPath(rule, { named: path, real: path }, bases) && !mayHoldExempt(path);
    return reachOf(rule, bases, bases.checkouts().related).map(({ folder, depth }) => {
      return { source, managed, folder, depth: exempt.length > 0 ? Number.POSITIVE_INFINITY : depth, covers };
    });
  });
}

function basesOf(setup: RuleSetup): Bases {
  const { cwd, env, config, options } = setup;
  const { projectDirs } = config;
  const checkouts = once(() => findCheckouts({ cwd, env, projectDirs, copyOf: options.copyOf }));
  return { cwd, projectDirs, checkouts, home: userHome(env), working: workingFolders(setup) };
}

function optionRules(kind: RuleKind, entries: readonly string[] | undefined, flag: string, root: string): Rule[] {
  const texts = entries?.flatMap(splitRules) ?? [];
  const problem = texts.map(ruleProblem).find(Boolean);
  if (problem) throw new UsageError(`${flag}: ${problem}`);
  return rulesFrom(kind, texts, { source: flag, root });
}

/** The workspace and the additional directories, by their real paths. */
export function workingFolders({ options, config, cwd, env }: RuleSetup): string[] {
  const locate = (base: string, path: string) => realPath(resolve(base, expandHome(path, env)));
  const given = (options.additionalDirectories ?? []).map((path) => locate(cwd, path));
  const missing = given.find((path) => !statSync(path, { throwIfNoEntry: false })?.isDirectory());
  if (missing) throw new UsageError(`--add-dir: ${missing} is not a folder.`);
  const configured = config.layers.flatMap(({ settings }) => settings.permissions?.additionalDirectories ?? []);
  return [...new Set([cwd, ...given, ...configured.map((path) => locate(config.projectDir, path))])];
}

function placesOf(assembly: Assembly<PermissionOptions>): Places {
  const { config, cwd, env, state } = assembly;
  const home = userHome(env);
  const userScopes = [env.CLAUDE_CONFIG_DIR || join(home, ".claude"), gafferHome(env)];
  const projectScopes = config.projectDirs.flatMap((folder) => [join(folder, ".claude"), join(folder, ".gaffer")]);
  const skills = userScopes.map((scope) => join(scope, "skills"));
  // A project's links could lead anywhere, so only the user's own are followed.
  const bundled = [
    ...config.plugins.map(({ root }) => realPath(root)),
    ...projectScopes.map((one) => join(one, "skills")),
  ];
  return {
    ...basesOf(assembly),
    skills,
    readable: once(() => [...bundled, ...[...skills, state.path("session")].map((path) => realPath(path))]),
    scratch: once(() => ["scratch", "output"].map((name) => realPath(state.path("session", name)))),
    own: once(() => ownFiles(config, cwd, env)),
  };
}

function once<Value>(compute: () => Value): () => Value {
  let value: Value | undefined;
  return () => (value ??= compute());
}
