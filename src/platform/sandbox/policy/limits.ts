// Computes a command's access rules from the settings, and from where machines usually keep caches and credentials.

import { join, resolve } from "node:path";
import { wordList } from "../../../core/util/text.ts";
import { isInside, isInsideAny, pathsIn } from "../../files/files.ts";
import { realPath } from "../../files/real-path.ts";
import { keepScratchFolder, scratchFolder } from "../../files/scratch-folder.ts";
import type { GitLayout } from "../../git/layout.ts";
import type { Environment, Processes } from "../../process/spawn.ts";
import { withoutSecretValues } from "../../secrets/clean.ts";
import { secretLocations, shellFiles, withoutSecretAssignments } from "../../secrets/locations.ts";
import { expandHome, gafferHome, userHome } from "../../state/state.ts";
import { cleanCopy } from "../credentials/clean-copy.ts";
import { gitFiles, withoutGitCredentials } from "../credentials/git-config.ts";
import { registryFiles } from "../credentials/registries.ts";
import { ownEntries } from "../mounts/hook-state.ts";
import type { SandboxLimits } from "../request.ts";
import { type AccessRule, accessAt, byPrecedence, restricted, rulesOf } from "./access-rules.ts";
import { hookScripts, ownFiles } from "./own-files.ts";
import { otherCheckouts, repositoryRules } from "./repository.ts";
import { restrictionsFor, secretsOfOtherCheckouts } from "./restrictions.ts";
import { packageCaches, temporaryFolders } from "./writable-folders.ts";

/** Unattended work gets cleaned copies of these, because their `env` and headers can hold secrets. */
const SETTINGS_FILES = wordList(`
  .mcp.json .claude/settings.json .claude/settings.local.json .gaffer/settings.json .gaffer/settings.local.json
  .gaffer/mcp.json`);

/** What hooks or servers get beyond the limits of commands. */
export interface ExtraAccess {
  readable: readonly string[];
  writable: readonly string[];
  /** Hooks may write to `folder`, except for the agent's own files. Its stand-in is made in the private `scratch`. */
  state?: { folder: string; scratch: string };
}

/** Returns a function that computes the rules, sorted by precedence. They change as files come to match a pattern. */
export async function rulesFor(
  limits: SandboxLimits,
  repository: GitLayout | undefined,
  processes: Processes,
): Promise<(extra?: ExtraAccess) => AccessRule[]> {
  const { cwd, config, writable = [] } = limits;
  const { env } = processes;
  const locate = (path: string) => realPath(resolve(cwd, expandHome(path, env)));
  const { sandbox = {} } = config.settings;
  const chosen = [cwd, ...writable, ...(sandbox.writable ?? [])].map(locate);
  const opened = (sandbox.readable ?? []).map(locate);
  const isChosen = (path: string) => isInsideAny(chosen, realPath(path));
  const git = gitFiles(repository, env);
  const isThrowaway = ({ path }: AccessRule) => limits.privateGit === true && isInside(join(cwd, ".git"), path);

  // These stay read-only even when they lie in a temporary folder.
  const around = [userHome(env), ...config.projectDirs].filter((path) => !isChosen(path));
  const bundled = [join(gafferHome(env), "skills"), ...config.plugins.map(({ root }) => root)];
  const isOpened = ({ path }: AccessRule) =>
    opened.includes(path) || (limits.isAgent === true && chosen.includes(path));
  keepScratchFolder(env);
  const hidden = [
    ...rulesOf("none", [gafferHome(env), scratchFolder(env), ...(limits.unreadable ?? [])]),
    ...rulesOf("none", [...secretLocations(env), ...git.secrets]).filter((rule) => !isOpened(rule)),
  ];
  // Making a file read-only must not bring it back from a hidden folder.
  const isHidden = ({ path }: AccessRule) => hidden.some((rule) => isInside(rule.path, path)) && !isChosen(path);
  const usual = byPrecedence([
    ...rulesOf("write", [...chosen, ...temporaryFolders(env), ...packageCaches(env, cwd)]),
    ...rulesOf("read", [...around, ...bundled.filter((path) => !isChosen(path))]),
    ...rulesOf("read", [...(await ownFiles(config, cwd, env, limits)), ...git.configs]).filter(
      (rule) => !isHidden(rule),
    ),
    ...(repository ? repositoryRules(repository) : []),
    ...hidden,
  ]).filter((rule) => !isThrowaway(rule));
  const cleanedFiles = [
    ...git.configs.flatMap((path) => cleanCopy(path, withoutGitCredentials, env)),
    ...shellFiles(env).flatMap((path) => cleanCopy(path, withoutSecretAssignments, env)),
    ...(limits.registries ? [] : registryRules(env)),
    ...(limits.unattended ? unattendedRules(limits, repository, processes, usual) : []),
  ];
  const baseRules = byPrecedence([
    ...usual,
    ...cleanedFiles.filter((rule) => !isOpened(rule) && accessAt(usual, rule.path) !== "none"),
    ...rulesOf("read", opened).filter(({ path }) => accessAt(usual, path) === "none"),
  ]);
  const restrictions = await restrictionsFor(limits, env);
  const scripts = limits.unattended ? await hookScripts(config, cwd, env) : [];

  function withExtraAccess({ readable, writable: more, state }: ExtraAccess): AccessRule[] {
    // The user's hooks may lie in GAFFER_HOME, which is otherwise hidden.
    const ownHooks = [join(gafferHome(env), "hooks"), ...scripts.filter((path) => isInside(gafferHome(env), path))];
    const shown = rulesOf("read", [...readable, ...ownHooks]).filter(
      ({ path }) => accessAt(baseRules, path) === "none",
    );
    const kept = baseRules.filter(({ path }) => !shown.some((rule) => rule.path === path));
    const rules = [...kept, ...shown, ...rulesOf("write", more)];
    if (!state) return rules;
    const folder = realPath(state.folder);
    const realScripts = scripts.map(realPath);
    const own = rulesOf("read", ownEntries(folder, realScripts));
    return [
      ...rules.filter(({ path }) => path !== folder),
      { path: folder, access: "write" },
      ...own.filter(({ path }) => !chosen.includes(path) && accessAt(baseRules, path) !== "none"),
    ];
  }
  return (extra) => restricted(extra ? withExtraAccess(extra) : baseRules, restrictions());
}

function registryRules(env: Environment): AccessRule[] {
  return registryFiles(env).flatMap(({ path, clean }) =>
    clean ? cleanCopy(path, clean, env) : rulesOf("none", [path]),
  );
}

function unattendedRules(
  { config }: SandboxLimits,
  repository: GitLayout | undefined,
  { env, redactor }: Processes,
  usual: readonly AccessRule[],
): AccessRule[] {
  const folders = new Set([...config.projectDirs, ...(repository ? otherCheckouts(repository) : [])]);
  const settings = [...folders].flatMap((folder) => pathsIn(folder, SETTINGS_FILES));
  return [
    ...settings.flatMap((path) => cleanCopy(path, (text) => withoutSecretValues(redactor.redact(text)), env)),
    ...rulesOf("none", repository ? secretsOfOtherCheckouts(repository, usual) : []),
  ];
}
