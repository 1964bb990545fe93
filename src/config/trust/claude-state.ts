// Claude Code's own record of servers and trusted folders. It is read, and never written.
import { join } from "node:path";
import { userErrorMessage } from "../../core/errors.ts";
import type { JsonObject } from "../../core/util/json.ts";
import { readText } from "../../platform/files/files.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { userHome } from "../../platform/state/state.ts";
import { objectOf } from "../json.ts";
import { NOTIFICATION_CHANNELS } from "../settings/notification-channels.ts";
import type { Problem } from "../types.ts";

export interface ClaudeState {
  path: string;
  mcpServers: JsonObject;
  /** By the path that Claude Code was started in. */
  projects: JsonObject;
  preferredNotifChannel?: (typeof NOTIFICATION_CHANNELS)[number];
}

/** The file also holds prompt history, and grows far past any settings file. */
const MAX_BYTES = 64 * 2 ** 20;

export function readClaudeState(env: Environment, problems: Problem[]): ClaudeState {
  const path = join(env.CLAUDE_CONFIG_DIR || userHome(env), ".claude.json");
  let state: JsonObject = {};
  try {
    state = objectOf(JSON.parse(readText(path, MAX_BYTES)?.trim() || "{}"));
  } catch (error) {
    // JSON.parse quotes the text near the fault, and this file holds credentials.
    const cause = error instanceof SyntaxError ? "it is not valid JSON" : userErrorMessage(error);
    const message = `Its servers and trusted folders are not used: ${cause}.`;
    problems.push({ path, message, fix: "Correct the file, or move it away." });
  }
  const preferredNotifChannel = NOTIFICATION_CHANNELS.find((channel) => channel === state.preferredNotifChannel);
  return { path, mcpServers: objectOf(state.mcpServers), projects: objectOf(state.projects), preferredNotifChannel };
}
