// Where machines usually keep temporary files and package caches.
import { existsSync, mkdirSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { wordList } from "../../../core/util/text.ts";
import { onlyAbsolute, pathsIn } from "../../files.ts";
import type { Environment } from "../../process/spawn.ts";
import { isOnPath } from "../../program.ts";
import { userHome } from "../../state.ts";

const CACHES = wordList(`
  .npm .cache Library/Caches .local/share/pnpm/store Library/pnpm/store .yarn/berry .bun/install/cache .cargo/registry
  .cargo/git go/pkg .m2/repository .gradle/caches .gradle/wrapper .gradle/daemon .gradle/native .gradle/.tmp
  .nuget/packages .pub-cache/hosted .pub-cache/hosted-hashes .pub-cache/git .pub-cache/_temp`);
const CACHE_VARIABLES = wordList(`
  XDG_CACHE_HOME npm_config_cache NPM_CONFIG_CACHE YARN_CACHE_FOLDER GOMODCACHE GOCACHE PIP_CACHE_DIR UV_CACHE_DIR
  POETRY_CACHE_DIR PUB_CACHE`);
/** If the program is on the PATH, its caches are created even when this folder in the home does not exist yet. */
const FOLDER_OF_PROGRAM = {
  pnpm: ".local/share/pnpm",
  yarn: ".yarn",
  bun: ".bun/install",
  cargo: ".cargo",
  go: "go",
  mvn: ".m2",
  java: ".gradle",
  dotnet: ".nuget",
  dart: ".pub-cache",
};

export function temporaryFolders(env: Environment): string[] {
  return onlyAbsolute(["/tmp", "/var/tmp", env.TMPDIR]);
}

/** Also creates the caches that an installed tool would create on first use, which it cannot do in a read-only home. */
export function packageCaches(env: Environment): string[] {
  const inCargo = pathsIn(env.CARGO_HOME, ["registry", "git"]);
  const inGo = pathsIn(env.GOPATH?.split(delimiter)[0], ["pkg"]);
  const named = CACHE_VARIABLES.map((name) => env[name]);
  const caches = onlyAbsolute([...pathsIn(userHome(env), CACHES), ...inCargo, ...inGo, ...named]);
  const ofInstalled = Object.entries(FOLDER_OF_PROGRAM)
    .filter(([program]) => isOnPath(program, env))
    .map(([, folder]) => join(userHome(env), folder));
  const isNeeded = (cache: string) => existsSync(dirname(cache)) || ofInstalled.includes(dirname(cache));
  for (const cache of caches.filter((path) => !existsSync(path) && isNeeded(path))) {
    try {
      mkdirSync(cache, { recursive: true });
    } catch {
      // Then the tool could not have made it outside the sandbox either.
    }
  }
  return caches;
}
