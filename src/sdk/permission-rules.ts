import { resolve } from "node:path";
import { ruleProblem, splitRules } from "../config/settings/rule-syntax.ts";
import { UsageError } from "../core/errors.ts";
import type { Services } from "../core/services.ts";
import type { BaseFolders } from "../features/permissions/policy.ts";
import { findCheckouts } from "../features/permissions/rules/checkouts.ts";
import {
  isBare,
  namesTool,
  RULE_KINDS,
  type Rule,
  type RuleKind,
  rulesAmong,
  rulesFrom,
} from "../features/permissions/rules/rules.ts";
import { isFolder, isInside } from "../platform/files/files.ts";
import { realPath } from "../platform/files/real-path.ts";
import type { PathPattern } from "../platform/sandbox/policy/patterns.ts";
import { expandHome, userHome } from "../platform/state/state.ts";
import type { ResolvedOptions } from "./resolve-options.ts";

type RuleSources = Pick<ResolvedOptions, "options" | "config" | "cwd" | "env"> & {
  /** Given in a session, where the user can add rules and folders. */
  services?: Pick<Services, "additions">;
};

const PROJECT_SETTINGS = /\/\.(claude|gaffer)\/[^/]+$/;

export function rulesOf({ options, config, cwd }: RuleSources): Rule[] {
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

function addedRules({ services, cwd }: RuleSources): Rule[] {
  return services ? rulesAmong(services.additions(), cwd) : [];
}

/** Whether no deny rule covers reading a file. Unlike a call to Read, it works for an agent without that tool. */
export function readGuard(sources: RuleSources): (path: string) => Promise<boolean> {
  const deniesRead = (rule: Rule) => rule.kind === "deny" && namesTool(rule, "Read");
  const configured = rulesOf(sources).filter(deniesRead);
  const bases = once(() => basesOf(sources));
  return async (path) => {
    const rules = [...configured, ...addedRules(sources).filter(deniesRead)];
    if (rules.length === 0) return true;
    const { coversPath, targetAt } = await import("../features/permissions/rules/path-rules.ts");
    return !rules.some((rule) => coversPath(rule, targetAt(sources.cwd, path), bases()));
  };
}

/** Whether Gaffer may keep a copy of a file: not if it holds secrets, or a rule forbids reading it. */
export function copyGuard(sources: RuleSources): (path: string) => Promise<boolean> {
  const mayRead = once(() => readGuard(sources));
  return async (path) => {
    const { holdsSecrets } = await import("../platform/secrets/locations.ts");
    return !holdsSecrets(path, sources.env) && mayRead()(path);
  };
}

/** Where the files are that the tool's deny rules cover, in this checkout and the user's. */
export async function deniedPaths(sources: RuleSources, tool: "Read" | "Edit"): Promise<PathPattern[]> {
  const tools = tool === "Read" ? ["Read"] : ["Edit", "Write"];
  const rules = [...rulesOf(sources), ...addedRules(sources)].filter(
    (rule) => rule.kind === "deny" && !isBare(rule) && tools.includes(rule.tool),
  );
  if (rules.length === 0) return [];
  const { coversPath, searchAreasOf } = await import("../features/permissions/rules/path-rules.ts");
  const bases = basesOf(sources);
  return rules.flatMap((rule) => {
    const source = `the deny rule ${rule.text} of ${rule.source}`;
    const managed = sources.config.layers.some((layer) => layer.scope === "managed" && layer.path === rule.source);
    const exempt = rule.exemptions.flatMap((specifier) =>
      searchAreasOf({ ...rule, specifier, exemptions: [] }, bases, bases.checkouts().related),
    );
    // A folder that may hold an exempt file is not covered as a whole, but file by file.
    const mayHoldExempt = (path: string) =>
      exempt.some(({ folder, depth }) => isInside(path, folder) || (depth > 0 && isInside(folder, path))) &&
      isFolder(path);
    const covers = (path: string) => coversPath(rule, { named: path, real: path }, bases) && !mayHoldExempt(path);
    return searchAreasOf(rule, bases, bases.checkouts().related).map(({ folder, depth }) => {
      return { source, managed, folder, depth: exempt.length > 0 ? Number.POSITIVE_INFINITY : depth, covers };
    });
  });
}

/** What the deny rules hide from commands, in the form that the sandbox takes. */
export async function deniedByRules(sources: RuleSources) {
  return { read: await deniedPaths(sources, "Read"), edit: await deniedPaths(sources, "Edit") };
}

/** The folders that the paths in rules are relative to. */
export function basesOf(sources: RuleSources): BaseFolders {
  const { cwd, env, config, options } = sources;
  const { projectDirs } = config;
  const checkouts = once(() => findCheckouts({ cwd, env, projectDirs, copyOf: options.copyOf }));
  return { cwd, projectDirs, checkouts, home: userHome(env), working: workingFolders(sources) };
}

function optionRules(kind: RuleKind, entries: readonly string[] | undefined, flag: string, root: string): Rule[] {
  const texts = entries?.flatMap(splitRules) ?? [];
  const problem = texts.map(ruleProblem).find(Boolean);
  if (problem) throw new UsageError(`${flag}: ${problem}`);
  return rulesFrom(kind, texts, { source: flag, root });
}

/** The workspace and the additional directories, by their real paths. */
export function workingFolders({ options, config, cwd, env, services }: RuleSources): string[] {
  const locate = (base: string, path: string) => realPath(resolve(base, expandHome(path, env)));
  const given = (options.additionalDirectories ?? []).map((path) => locate(cwd, path));
  const missing = given.find((path) => !isFolder(path));
  if (missing) throw new UsageError(`--add-dir: ${missing} is not a folder.`);
  const configured = config.layers.flatMap(({ settings }) => settings.permissions?.additionalDirectories ?? []);
  const added = services?.additions().folders ?? [];
  return [...new Set([cwd, ...given, ...configured.map((path) => locate(config.projectDir, path)), ...added])];
}

export function once<Value>(compute: () => Value): () => Value {
  let value: Value | undefined;
  return () => (value ??= compute());
}
