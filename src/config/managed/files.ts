// Where an administrator puts Claude Code's managed settings.
import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { codeOf, userErrorMessage } from "../../core/errors.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { ConfigFileError, tryJson } from "../json.ts";
import { claudeHome } from "../locations.ts";
import type { Problem } from "../types.ts";

const SYSTEM_FOLDER = process.platform === "darwin" ? "/Library/Application Support/ClaudeCode" : "/etc/claude-code";
const PROFILE = "com.anthropic.claudecode.plist";
const DROP_INS = "managed-settings.d";

export const ASK_ADMINISTRATOR = "Ask your administrator to correct it.";

/**
 * Undefined if there is no policy. GAFFER_MANAGED_DIR counts only on a machine without one,
 * since a user could otherwise loosen the machine's policy with it. Throws ConfigFileError.
 */
export function findManagedFolder(env: Environment): string | undefined {
  if (process.platform === "darwin") refuseProfile();
  if (namesIn(SYSTEM_FOLDER).length > 0) return SYSTEM_FOLDER;
  if (!env.GAFFER_MANAGED_DIR) return undefined;
  const folder = resolve(env.GAFFER_MANAGED_DIR);
  if (existsSync(folder)) return folder;
  throw new ConfigFileError(folder, "There is no such folder.", "Correct GAFFER_MANAGED_DIR, or unset it.");
}

/** Strongest first: the drop-in files from last to first, then the main file. Throws ConfigFileError. */
export function managedSettingsFiles(folder: string): string[] {
  const dropIns = namesIn(join(folder, DROP_INS)).filter((name) => /^[^.].*\.json$/.test(name));
  const weakestFirst = ["managed-settings.json", ...dropIns.sort().map((name) => join(DROP_INS, name))];
  return weakestFirst.map((name) => join(folder, name)).reverse();
}

/** Warns of the policy that Claude Code caches from its login. The user can edit that file, so it is not enforced. */
export async function remotePolicyProblems(env: Environment): Promise<Problem[]> {
  const path = join(claudeHome(env), "remote-settings.json");
  if (Object.keys((await tryJson(path, [])) ?? {}).length === 0) return [];
  const message = "Gaffer does not enforce the managed settings that come with Claude Code's login.";
  return [{ path, message, fix: `Ask your administrator to deploy them in ${SYSTEM_FOLDER} too.` }];
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return [];
    const message = `Cannot be read: ${userErrorMessage(error)}. It may hold managed settings, so no session starts.`;
    throw new ConfigFileError(folder, message, ASK_ADMINISTRATOR);
  }
}

/** A configuration profile of macOS outranks the files, so with one the policy is unknown. */
function refuseProfile(): void {
  const root = "/Library/Managed Preferences";
  const { username } = process.getBuiltinModule("node:os").userInfo();
  const profile = [join(root, username, PROFILE), join(root, PROFILE)].find(existsSync);
  if (!profile) return;
  const message = "Gaffer cannot read managed settings from a configuration profile, so no session starts.";
  throw new ConfigFileError(profile, message, `Ask your administrator to deploy them in ${SYSTEM_FOLDER} instead.`);
}
