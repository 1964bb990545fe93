import { fold, type Log } from "../log/log.ts";
import { defineTopic } from "../log/topic.ts";

export const PERMISSION_MODES = ["default", "acceptEdits", "auto", "plan", "dontAsk", "bypassPermissions"] as const;
export type PermissionMode = (typeof PERMISSION_MODES)[number];

/** Whether the mode lets edits in the workspace through, and still guards what is outside it. */
export const acceptsEdits = (mode: PermissionMode): boolean => mode === "acceptEdits" || mode === "auto";

/** Logged whenever the permission mode is set. Several features read it, so it is typed here. */
export const modeTopic = defineTopic<PermissionMode>("mode");

export function modeOf(log: Pick<Log, "entries">): () => PermissionMode {
  return fold<PermissionMode>(log, "default", (mode, entry) => modeTopic.read(entry) ?? mode);
}
