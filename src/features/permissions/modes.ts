import { UsageError } from "../../core/errors.ts";
import type { Command, Host } from "../../core/extension.ts";
import { modeOf, modeTopic, PERMISSION_MODES, type PermissionMode } from "../../core/tools/permission-mode.ts";

const MEANING: Record<PermissionMode, string> = {
  default: "edits and commands need approval unless a rule allows them",
  acceptEdits: "edits in the workspace need no approval",
  plan: "nothing may be changed until a plan is approved",
  dontAsk: "whatever no rule allows is refused",
  bypassPermissions: "only deny and ask rules, hooks and the agent's own files stop a call",
};

export function modeNamed(name: string): PermissionMode {
  const mode = name === "manual" ? "default" : PERMISSION_MODES.find((one) => one.toLowerCase() === name.toLowerCase());
  if (mode) return mode;
  throw new UsageError(
    `There is no permission mode ${JSON.stringify(name)}. Use one of: ${PERMISSION_MODES.join(", ")}.`,
  );
}

/** `disabledBy` is the settings file that sets disableBypassPermissionsMode, if one does. */
export function refuseDisabledMode(mode: PermissionMode | undefined, disabledBy: string | undefined): void {
  if (mode !== "bypassPermissions" || !disabledBy) return;
  throw new UsageError(
    `The mode bypassPermissions is disabled by permissions.disableBypassPermissionsMode in ${disabledBy}. ` +
      "Use another mode, such as acceptEdits with allow rules.",
  );
}

export const describeMode = (mode: PermissionMode): string => `The permission mode is ${mode}: ${MEANING[mode]}.`;

/** Logs the mode that the session starts in, and offers the command that changes it. */
export function startMode(
  { log, inbox, identity }: Host,
  chosen: PermissionMode | undefined,
  fallback: PermissionMode,
  bypassDisabledBy?: string,
) {
  const logged = modeOf(log);
  // A hook can log any mode without going through `change`, so a disabled mode is checked for here too.
  const current = (): PermissionMode => (bypassDisabledBy && logged() === "bypassPermissions" ? "default" : logged());
  let withdraw: (() => void) | undefined;
  const change = (mode: PermissionMode) => {
    refuseDisabledMode(mode, bypassDisabledBy);
    log.append(modeTopic.note(mode));
    withdraw?.();
    withdraw = inbox.push({ source: "permissions", content: describeMode(mode), passive: true });
  };

  const earlier = log.entries.some(modeTopic.read) ? logged() : undefined;
  // Bypassing is a decision about one run, so it is never inherited from the log.
  const first = chosen ?? (earlier === "bypassPermissions" ? undefined : earlier) ?? fallback;
  if (first !== earlier && earlier && identity.resumed) change(first);
  else if (first !== earlier) log.append(modeTopic.note(first));

  const command: Command = {
    name: "mode",
    description: "Show or set the permission mode",
    argumentHint: `[${PERMISSION_MODES.join("|")}]`,
    instant: true,
    needsOwner: (name) => name !== "",
    run(name) {
      if (name && modeNamed(name) !== current()) change(modeNamed(name));
      return describeMode(current());
    },
  };
  return { current, command };
}
