// Files that Gaffer keeps no copy of, unless a call changes them by name.
import { basename } from "node:path";
import { memoize } from "../core/util/memoize.ts";
import { isInside } from "./files.ts";
import type { Environment } from "./process/spawn.ts";
import { isEnvFile, secretPlaces } from "./sandbox/credentials.ts";

const KEY_FILE = /^(id_(rsa|dsa|ecdsa|ed25519)|\.netrc|\.pypirc|\.pgpass)$|\.(key|pem|p12|pfx)$/;

const placesOf = memoize(secretPlaces);

export function holdsSecrets(path: string, env: Environment): boolean {
  if (isEnvFile(basename(path)) || KEY_FILE.test(basename(path))) return true;
  return placesOf(env).some((place) => path.startsWith(place) && isInside(place, path));
}
