// Where machines usually keep temporary files and package caches.
import { existsSync, mkdirSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { wordList } from "../../../core/util/text.ts";
import { onlyAbsolute, pathsIn } from "../../files/files.ts";
import type { Environment } from "../../process/spawn.ts";
import { userHome } from "../../state/state.ts";

const CACHES = wordList(`
  .npm .cache Library/Caches .local/share/pnpm/store Library/pnpm/store .yarn/berry .bun/install/cache .cargo/registry
  .cargo/git go/pkg .m2/repository .gradle/caches .gradle/wrapper .gradle/daemon .gradle/native .gradle/.tmp
  .nuget/packages .pub-cache/hosted .pub-cache/hosted-hashes .pub-cache/git .pub-cache/_temp
  .pub-cache/active_roots`);
/** The `dart` command fails if it cannot write here. No other project needs it made. */
const DART_STATE = ".dart-tool";
const CACHE_VARIABLES = wordList(`
  XDG_CACHE_HOME npm_config_cache NPM_CONFIG_CACHE YARN_CACHE_FOLDER GOMODCACHE GOCACHE PIP_CACHE_DIR UV_CACHE_DIR
  POETRY_CACHE_DIR PUB_CACHE`);
/** By a project's file, the folder of the tool that reads it. That is missing in a home where the tool has never run. */
const TOOL_FOLDERS: Record<string, string> = {
  "pnpm-lock.yaml": ".local/share/pnpm",
  "yarn.lock": ".yarn",
  "bun.lock": ".bun/install",
  "bun.lockb": ".bun/install",
  "Cargo.toml": ".cargo",
  "go.mod": "go",
  "pom.xml": ".m2",
  "settings.gradle": ".gradle",
  "settings.gradle.kts": ".gradle",
  "build.gradle": ".gradle",
  "build.gradle.kts": ".gradle",
  "global.json": ".nuget",
  "pubspec.yaml": ".pub-cache",
};

export function temporaryFolders(env: Environment): string[] {
  // macOS keeps a user's cache folder, where clang and Swift put their modules, beside the temporary one.
  const userFolder = /^((?:\/private)?\/var\/folders\/[^/]+\/[^/]+)\/T(\/|$)/.exec(env.TMPDIR ?? "")?.[1];
  return onlyAbsolute(["/tmp", "/var/tmp", env.TMPDIR, ...pathsIn(userFolder, ["T", "C"])]);
}

/** Also creates the caches that the project's tools would create on first use, which it cannot do in a read-only home. */
export function packageCaches(env: Environment, project: string): string[] {
  const inCargo = pathsIn(env.CARGO_HOME, ["registry", "git"]);
  const inGo = pathsIn(env.GOPATH?.split(delimiter)[0], ["pkg"]);
  const inGradle = pathsIn(env.GRADLE_USER_HOME, ["caches", "wrapper", "daemon", "native", ".tmp"]);
  const named = CACHE_VARIABLES.map((name) => env[name]);
  const caches = onlyAbsolute([
    ...pathsIn(userHome(env), [...CACHES, DART_STATE]),
    ...inCargo,
    ...inGo,
    ...inGradle,
    ...named,
  ]);
  const ofProject = Object.entries(TOOL_FOLDERS)
    .filter(([file]) => existsSync(join(project, file)))
    .map(([, folder]) => join(userHome(env), folder));
  const isNeeded = (cache: string) =>
    basename(cache) === DART_STATE
      ? existsSync(join(project, "pubspec.yaml"))
      : existsSync(dirname(cache)) || ofProject.includes(dirname(cache));
  for (const cache of caches.filter((path) => !existsSync(path) && isNeeded(path))) {
    try {
      mkdirSync(cache, { recursive: true });
    } catch {
      // Then the tool could not have made it outside the sandbox either.
    }
  }
  return caches;
}
