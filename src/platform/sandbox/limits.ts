// From the settings and the machine's usual places to the zones that a command gets.
import { join, resolve } from "node:path";
import { isInside } from "../files.ts";
import type { Environment, Processes } from "../process/spawn.ts";
import { realPath } from "../real-path.ts";
import { withoutSecretValues } from "../secrets/clean.ts";
import { expandHome, gafferHome, userHome } from "../state.ts";
import { secretPlaces, shellFiles, withoutSecretAssignments } from "./credentials.ts";
import { gitFiles, withoutGitCredentials } from "./git-config.ts";
import { ownEntries } from "./hook-state.ts";
import { hookScripts, ownFiles, type Setup } from "./own-files.ts";
import type { PathPattern } from "./patterns.ts";
import { registryFiles } from "./registries.ts";
import { otherCheckouts, type Repository, repositoryZones } from "./repository.ts";
import { restrictionsFor, secretsOfOtherCheckouts } from "./restrictions.ts";
import { cleanCopy } from "./stand-ins.ts";
import { below, list, packageCaches, temporaryFolders } from "./usual-places.ts";
import type { VariableSetup } from "./variables.ts";
import { accessAt, layered, restricted, type Zone, zonesOf } from "./zones.ts";

/** Their `env` and headers can hold the very variables that unattended work goes without. */
const SETTINGS_FILES = list(`
  .mcp.json .claude/settings.json .claude/settings.local.json .gaffer/settings.json .gaffer/settings.local.json`);

export interface SandboxSettings {
  mode?: "auto" | "on" | "off";
  network?: boolean;
  writable?: string[];
  readable?: string[];
  readOnly?: string[];
  unreadable?: string[];
}

/** The part of a loaded Config that the sandbox follows. */
export type SandboxSetup = Setup &
  VariableSetup & {
    projectDir: string;
    settings: { sandbox?: SandboxSettings };
    managed: { sandbox?: SandboxSettings };
  };

export interface Limits {
  /** The workspace's real path. */
  cwd: string;
  config: SandboxSetup;
  /** Absolute paths, on top of the usual ones and those of the settings. */
  writable?: readonly string[];
  unreadable?: readonly string[];
  /** What the Read and Edit deny rules cover. */
  denied?: { read: readonly PathPattern[]; edit: readonly PathPattern[] };
  /** Withholds every secret-like variable, and the secrets in the repository's other checkouts. */
  unattended?: boolean;
  /** The command is itself an agent. It keeps any usual secret place that `sandbox.writable` names. */
  isAgent?: boolean;
  /** No worker has touched the files, so an install may log in to its registries. */
  registries?: boolean;
  /** The caller puts git's index back between commands. */
  resetsIndex?: boolean;
  warn(text: string): void;
}

/** What hooks or servers get beyond the limits of commands. */
export interface Opening {
  readable: readonly string[];
  writable: readonly string[];
  /** A folder that is writable except for the agent's own files, and a private one in which to prepare it. */
  state?: { folder: string; scratch: string };
}

/** Returns a function that gives the layered zones as of now, since what a pattern covers can change. */
export async function zonesFor(
  limits: Limits,
  repository: Repository | undefined,
  processes: Processes,
): Promise<(opening?: Opening) => Zone[]> {
  const { cwd, config, writable = [] } = limits;
  const { env } = processes;
  const locate = (path: string) => realPath(resolve(cwd, expandHome(path, env)));
  const { sandbox = {} } = config.settings;
  const chosen = [cwd, ...writable, ...(sandbox.writable ?? [])].map(locate);
  const opened = (sandbox.readable ?? []).map(locate);
  const isChosen = (path: string) => chosen.some((one) => isInside(one, realPath(path)));
  const git = gitFiles(repository, env);

  // These stay read-only even when they lie in a temporary folder.
  const around = [userHome(env), ...config.projectDirs].filter((path) => !isChosen(path));
  const bundled = [join(gafferHome(env), "skills"), ...config.plugins.map(({ root }) => root)];
  const isOpened = ({ path }: Zone) => opened.includes(path) || (limits.isAgent === true && chosen.includes(path));
  const hidden = [
    ...zonesOf("none", [gafferHome(env), ...(limits.unreadable ?? [])]),
    ...zonesOf("none", [...secretPlaces(env), ...git.secrets]).filter((zone) => !isOpened(zone)),
  ];
  // Making a file read-only must not bring it back from a hidden folder.
  const isHidden = ({ path }: Zone) => hidden.some((zone) => isInside(zone.path, path)) && !isChosen(path);
  const usual = layered([
    ...zonesOf("write", [...chosen, ...temporaryFolders(env), ...packageCaches(env, cwd)]),
    ...zonesOf("read", [...around, ...bundled.filter((path) => !isChosen(path))]),
    ...zonesOf("read", [...(await ownFiles(config, cwd, env)), ...git.configs]).filter((zone) => !isHidden(zone)),
    ...(repository ? repositoryZones(repository) : []),
    ...hidden,
  ]);
  const ofFiles = [
    ...git.configs.flatMap((path) => cleanCopy(path, withoutGitCredentials, env)),
    ...shellFiles(env).flatMap((path) => cleanCopy(path, withoutSecretAssignments, env)),
    ...(limits.registries ? [] : registryZones(env)),
    ...(limits.unattended ? unattendedZones(limits, repository, processes, usual) : []),
  ];
  const standing = layered([
    ...usual,
    ...ofFiles.filter((zone) => !isOpened(zone) && accessAt(usual, zone.path) !== "none"),
    ...zonesOf("read", opened).filter(({ path }) => accessAt(usual, path) === "none"),
  ]);
  const restrictions = await restrictionsFor(limits, env);
  const scripts = limits.unattended ? await hookScripts(config, cwd, env) : [];

  function withOpening({ readable, writable: more, state }: Opening): Zone[] {
    // The user's hooks may lie in GAFFER_HOME, which is otherwise hidden.
    const ownHooks = [join(gafferHome(env), "hooks"), ...scripts.filter((path) => isInside(gafferHome(env), path))];
    const shown = zonesOf("read", [...readable, ...ownHooks]).filter(({ path }) => accessAt(standing, path) === "none");
    const kept = standing.filter(({ path }) => !shown.some((zone) => zone.path === path));
    const zones = [...kept, ...shown, ...zonesOf("write", more)];
    if (!state) return zones;
    const folder = realPath(state.folder);
    const own = zonesOf(
      "read",
      ownEntries(
        folder,
        scripts.map((path) => realPath(path)),
      ),
    );
    return [
      ...zones.filter(({ path }) => path !== folder),
      { path: folder, access: "write" },
      ...own.filter(({ path }) => !chosen.includes(path) && accessAt(standing, path) !== "none"),
    ];
  }
  return (opening) => restricted(opening ? withOpening(opening) : standing, restrictions());
}

function registryZones(env: Environment): Zone[] {
  return registryFiles(env).flatMap(({ path, clean }) =>
    clean ? cleanCopy(path, clean, env) : zonesOf("none", [path]),
  );
}

function unattendedZones(
  { config }: Limits,
  repository: Repository | undefined,
  { env, redactor }: Processes,
  usual: readonly Zone[],
): Zone[] {
  const folders = new Set([...config.projectDirs, ...(repository ? otherCheckouts(repository) : [])]);
  const settings = [...folders].flatMap((folder) => below(folder, SETTINGS_FILES));
  return [
    ...settings.flatMap((path) => cleanCopy(path, (text) => withoutSecretValues(redactor.redact(text)), env)),
    ...zonesOf("none", repository ? secretsOfOtherCheckouts(repository, usual) : []),
  ];
}
