import { fold, type Log } from "../log/log.ts";
import { defineTopic } from "../log/topic.ts";

export const PERMISSION_MODES = ["default", "acceptEdits", "plan", "dontAsk", "bypassPermissions"] as const;
export type PermissionMode = (typeof PERMISSION_MODES)[number];

/** Logged whenever the permission mode is set. Several features read it, so it is typed here. */
export const modeTopic = defineTopic<PermissionMode>("mode");

export function modeOf(log: Pick<Log, "entries">): () => PermissionMode {
  return fold<PermissionMode>(log, "default", (mode, entry) => modeTopic.read(entry) ?? mode);
}
