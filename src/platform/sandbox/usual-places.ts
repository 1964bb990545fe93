// Where machines usually keep temporary files and package caches.
import { existsSync, mkdirSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { Environment } from "../process/spawn.ts";
import { userHome } from "../state.ts";

export const list = (text: string) => text.trim().split(/\s+/);

const CACHES = list(`
  .npm .cache Library/Caches .local/share/pnpm/store Library/pnpm/store .yarn/berry .bun/install/cache .cargo/registry
  .cargo/git go/pkg .m2/repository .gradle/caches .gradle/wrapper .gradle/daemon .gradle/native .gradle/.tmp
  .nuget/packages .pub-cache/hosted .pub-cache/hosted-hashes .pub-cache/git .pub-cache/_temp`);
const CACHE_VARIABLES = list("XDG_CACHE_HOME npm_config_cache GOMODCACHE GOCACHE PIP_CACHE_DIR UV_CACHE_DIR PUB_CACHE");

export const absolute = (paths: (string | undefined)[]) =>
  paths.flatMap((path) => (path && isAbsolute(path) ? [path] : []));
export const below = (folder: string | undefined, names: string[]) =>
  folder ? names.map((name) => join(folder, name)) : [];

export function temporaryFolders(env: Environment): string[] {
  return absolute(["/tmp", "/var/tmp", env.TMPDIR]);
}

/** Makes those that an installed tool would make on first use, which it cannot do in a read-only home. */
export function packageCaches(env: Environment): string[] {
  const inCargo = below(env.CARGO_HOME, ["registry", "git"]);
  const caches = absolute([...below(userHome(env), CACHES), ...inCargo, ...CACHE_VARIABLES.map((name) => env[name])]);
  for (const cache of caches.filter((path) => !existsSync(path) && existsSync(dirname(path)))) {
    try {
      mkdirSync(cache);
    } catch {
      // Then the tool could not have made it outside the sandbox either.
    }
  }
  return caches;
}
