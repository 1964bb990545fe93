// Files that Gaffer keeps no copy of, unless a call changes them by name.
import { basename } from "node:path";
import { memoize } from "../core/util/memoize.ts";
import { isInside } from "./files.ts";
import type { Environment } from "./process/spawn.ts";
import { secretPlaces } from "./sandbox/credentials.ts";
import { isEnvFile, isKeyFile } from "./secrets/file-names.ts";

const placesOf = memoize(secretPlaces);

export function holdsSecrets(path: string, env: Environment): boolean {
  if (isEnvFile(basename(path)) || isKeyFile(basename(path))) return true;
  return placesOf(env).some((place) => path.startsWith(place) && isInside(place, path));
}
