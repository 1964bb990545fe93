// Copies of configuration files without their credentials, which commands find in place of the originals.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { orUndefined } from "../../../core/errors.ts";
import { hashOf } from "../../../core/util/hash.ts";
import { isFile, readText, writeAtomically } from "../../files/files.ts";
import { realPath } from "../../files/real-path.ts";
import type { Environment } from "../../process/spawn.ts";
import { gafferHome, makePrivateDir } from "../../state/state.ts";
import type { AccessRule } from "../policy/access-rules.ts";

export type Cleaner = (text: string) => string;

/**
 * The rule that mounts a cleaned copy over the file. None if there is nothing to clean. An unreadable file is hidden.
 */
export function cleanCopy(file: string, clean: Cleaner, env: Environment): AccessRule[] {
  if (!isFile(file)) return [];
  const path = realPath(file);
  const text = textOf(path);
  if (text === undefined) return [{ path, access: "none" }];
  const cleaned = clean(text);
  if (cleaned.trim() === text.trim()) return [];
  // Named by its content, so that sessions share one copy and none replaces a file that another has mounted.
  const standIn = join(makePrivateDir(join(gafferHome(env), "stand-ins")), hashOf(cleaned));
  if (!existsSync(standIn)) writeAtomically(standIn, cleaned);
  return [{ path, access: "read", standIn }];
}

/** Undefined for whatever cannot be read as a text file. */
export function textOf(path: string): string | undefined {
  return orUndefined(() => readText(path));
}
