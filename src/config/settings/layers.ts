// Reads the settings of every scope, and merges them.
import { basename, dirname, join, resolve } from "node:path";
import type { JsonObject } from "../../core/util/json.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { gafferHome } from "../../platform/state/state.ts";
import { ConfigFileError, joinValues, parseJson, readJson } from "../json.ts";
import { claudeHome, inMainCheckout, isInForce, type Project, projectFolders } from "../locations.ts";
import { ASK_ADMINISTRATOR, findManagedFolder, managedSettingsFiles, remotePolicyProblems } from "../managed/files.ts";
import type { ConfigOptions, Diagnostics, Layer, LayerSource, Settings } from "../types.ts";

type RawLayer = LayerSource & { raw: JsonObject };

/** Settings that a stronger layer replaces whole, since a mix of two would make no sense. */
const REPLACED_WHOLE =
  /^(verify\.checks|dispatch\.(contract|tracker)|statusLine|(lspServers|extraKnownMarketplaces)\..+)$/;

/** `layers` is strongest first. */
export function mergeLayers(layers: readonly Pick<Layer, "settings">[]): Settings {
  return layers.reduceRight<unknown>(
    (weak, { settings }) => joinValues(weak, settings, REPLACED_WHOLE),
    {},
  ) as Settings;
}

/** Each group is strongest first. Only the project's can need trust. */
export async function readLayers(
  options: ConfigOptions,
  env: Environment,
  cwd: string,
  project: Project,
  diagnostics: Diagnostics,
) {
  const sources: readonly string[] = options.settingSources ?? [];
  const read = (files: LayerSource[]) => readFiles(files, options, diagnostics);
  const managedFolder = catchFileError(options, () => findManagedFolder(env));
  const managedPaths = managedFolder && catchFileError(options, () => managedSettingsFiles(managedFolder));
  const managed = await read((managedPaths || []).map((path) => ({ scope: "managed", path, root: project.dir })));
  if (!managedFolder && sources.includes("user")) diagnostics.problems.push(...(await remotePolicyProblems(env)));
  const given = await readGiven(options, cwd, diagnostics);
  const inProject = sources.length > 0 ? projectFiles(project, env) : [];
  const ofProject = await read(inProject.filter(({ scope }) => sources.includes(scope)));
  const ofUser = await read(sources.includes("user") ? userFiles(env) : []);

  const hasSettings = [...managed, ...given, ...ofProject, ...ofUser].some(({ raw }) => Object.keys(raw).length > 0);
  const check = hasSettings ? (await import("./validate.ts")).settingsChecker(diagnostics) : () => ({});
  const checked = (layers: RawLayer[]): Layer[] =>
    layers.map(({ raw, ...source }) => {
      const settings = catchFileError(options, () => check(raw, source));
      return { ...source, settings: settings ?? {} };
    });
  return {
    managedFolder,
    managed: checked(managed),
    given: checked(given),
    project: checked(ofProject),
    user: checked(ofUser),
  };
}

/** Throws the error, unless it is about a file and the caller gave `onUnreadable` to collect those. */
export function reportUnreadable({ onUnreadable }: ConfigOptions, error: unknown): undefined {
  if (!(error instanceof ConfigFileError) || !onUnreadable) throw error;
  onUnreadable(error.problem);
}

function catchFileError<Value>(options: ConfigOptions, read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    return reportUnreadable(options, error);
  }
}

function userFiles(env: Environment): LayerSource[] {
  const roots = [...new Set([gafferHome(env), claudeHome(env)])];
  return roots.map((root) => ({ scope: "user", path: join(root, "settings.json"), root }));
}

/**
 * A worktree lacks what git does not track. So the main checkout's local settings count too, and its
 * shared ones where the worktree has none. Their rules are about the worktree's files.
 */
function projectFiles(project: Project, env: Environment): LayerSource[] {
  return project.levels.flatMap((root) => {
    const folders = [root, ...inMainCheckout(project, root)].flatMap((dir) => projectFolders(dir, env));
    return [".gaffer", ".claude"].flatMap((name): LayerSource[] => {
      const files = (file: string) =>
        folders
          .flatMap((folder) => (basename(folder) === name ? [join(folder, file)] : []))
          .filter((path) => isInForce(project, path));
      return [
        ...files("settings.local.json").map((path) => ({ scope: "local" as const, path, root })),
        ...files("settings.json")
          .slice(0, 1)
          .map((path) => ({ scope: "project" as const, path, root })),
      ];
    });
  });
}

async function readFiles(files: LayerSource[], options: ConfigOptions, diagnostics: Diagnostics): Promise<RawLayer[]> {
  const layers: RawLayer[] = [];
  for (const file of files) {
    try {
      const raw = await readJson(file.path, diagnostics.problems);
      if (raw) layers.push({ ...file, raw });
    } catch (error) {
      if (!(error instanceof ConfigFileError)) throw error;
      const { path, message } = error.problem;
      const fix = file.scope === "managed" ? ASK_ADMINISTRATOR : error.problem.fix;
      const refusal = new ConfigFileError(path, `${message} It may hold deny rules, so no session starts.`, fix);
      reportUnreadable(options, refusal);
    }
  }
  return layers;
}

async function readGiven({ settings = [] }: ConfigOptions, cwd: string, diagnostics: Diagnostics): Promise<RawLayer[]> {
  const layers: RawLayer[] = [];
  for (const one of [settings].flat()) {
    const { path, isFile, raw } = await readOption(one, "--settings", cwd, diagnostics);
    layers.unshift({ scope: "local", path, root: isFile ? dirname(path) : cwd, raw });
  }
  return layers;
}

/** An option that takes an object, its JSON text or a file's path. Throws ConfigFileError. */
export async function readOption(value: object | string, flag: string, cwd: string, { problems }: Diagnostics) {
  if (typeof value !== "string") return { path: "(options)", isFile: false, raw: value as JsonObject };
  if (/^\s*[{[]/.test(value)) return { path: flag, isFile: false, raw: await parseJson(value, flag, problems) };
  const path = resolve(cwd, value);
  const raw = await readJson(path, problems);
  if (!raw) throw new ConfigFileError(path, "There is no such file.", `Give ${flag} a file or a JSON object.`);
  return { path, isFile: true, raw };
}
