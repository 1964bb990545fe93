import { UsageError } from "../../core/errors.ts";
import { type Command, emitWarning, type Host } from "../../core/extension.ts";
import type { Services } from "../../core/services.ts";
import type { OfferedMode } from "../../core/tools/call.ts";
import { modeOf, modeTopic, PERMISSION_MODES, type PermissionMode } from "../../core/tools/permission-mode.ts";

const MEANING: Record<PermissionMode, string> = {
  default: "edits and commands need approval unless a rule allows them",
  acceptEdits: "edits in the workspace need no approval",
  auto: "edits in the workspace and commands in the sandbox need no approval, and whatever leaves the sandbox does",
  plan: "nothing may be changed until a plan is approved",
  dontAsk: "whatever no rule allows is refused",
  bypassPermissions: "only deny and ask rules, hooks and the agent's own files stop a call",
};

const STILL_OUTSIDE =
  "A background command or a check that began earlier still runs outside the sandbox. " +
  "If it loads the project's files, as a watcher does, it runs the model's edits there: stop it and start it again.";

export function modeNamed(name: string): PermissionMode {
  const mode = name === "manual" ? "default" : PERMISSION_MODES.find((one) => one.toLowerCase() === name.toLowerCase());
  if (mode) return mode;
  throw new UsageError(
    `There is no permission mode ${JSON.stringify(name)}. Use one of: ${PERMISSION_MODES.join(", ")}.`,
  );
}

/** By mode, the settings file that disables it. */
export type DisabledModes = Partial<Record<PermissionMode, string>>;

export function refuseDisabledMode(mode: PermissionMode | undefined, disabled: DisabledModes): void {
  if (!mode || !disabled[mode]) return;
  const setting = mode === "auto" ? "disableAutoMode" : "disableBypassPermissionsMode";
  throw new UsageError(
    `The mode ${mode} is disabled by permissions.${setting} in ${disabled[mode]}. ` +
      "Use another mode, such as acceptEdits with allow rules.",
  );
}

export const describeMode = (mode: PermissionMode): string => `The permission mode is ${mode}: ${MEANING[mode]}.`;

export interface ModeOptions {
  /** The mode that was asked for. Without one, a resumed session keeps its own, and a new one gets `defaultMode`. */
  mode?: PermissionMode;
  defaultMode: PermissionMode;
  disabledModes: DisabledModes;
  services: Services;
}

export type Modes = ReturnType<typeof startModes>;

/** Logs the mode that the session starts in, and offers the ways to change it. */
export function startModes(host: Host, { mode: chosen, defaultMode, disabledModes, services }: ModeOptions) {
  const { log, inbox, identity } = host;
  const logged = modeOf(log);
  // A hook can log any mode without going through `change`, so a disabled mode is checked for here too.
  const current = (): PermissionMode => (disabledModes[logged()] ? "default" : logged());
  let withdraw: (() => void) | undefined;
  function record(mode: PermissionMode): void {
    log.append(modeTopic.note(mode));
    withdraw?.();
    withdraw = inbox.push({ source: "permissions", content: describeMode(mode), passive: true });
  }

  const earlier = log.entries.some(modeTopic.read) ? logged() : undefined;
  // Bypassing is a decision about one run, so it is never inherited from the log.
  const kept = earlier && earlier !== "bypassPermissions" && !disabledModes[earlier] ? earlier : undefined;
  const first = chosen ?? kept ?? defaultMode;
  if (first !== earlier && earlier && identity.resumed) record(first);
  else if (first !== earlier) log.append(modeTopic.note(first));

  const openSandbox = async () => (services.sandbox ? services.sandbox.open() : "This session has none.");
  let requests = 0;

  /** Throws a UsageError, and changes nothing, if the mode is disabled or needs a sandbox that cannot start. */
  async function change(mode: PermissionMode): Promise<void> {
    refuseDisabledMode(mode, disabledModes);
    const request = ++requests;
    if (mode === "auto") {
      const problem = await openSandbox();
      if (problem) throw new UsageError(`The mode auto needs a sandbox, so the mode stays ${current()}. ${problem}`);
      // Another mode was chosen while the sandbox opened.
      if (request !== requests) return;
      if (services.sandbox?.runningOutside()) emitWarning(host, STILL_OUTSIDE);
    }
    if (mode !== current()) record(mode);
  }

  /** For the ways into the mode that cannot refuse it: the start, a resume, a hook and a parent. */
  async function leaveAutoWithoutSandbox(): Promise<void> {
    const problem = current() === "auto" && (await openSandbox());
    if (!problem || current() !== "auto") return;
    record("default");
    emitWarning(host, `The mode auto needs a sandbox, so the mode is default, and commands need approval. ${problem}`);
  }

  /** Whether an approval may offer the mode: it would ask less than the current one, and would work. */
  async function canOffer(mode: OfferedMode): Promise<boolean> {
    if (mode === "acceptEdits") return current() === "default";
    const asksMore = current() === "default" || current() === "acceptEdits";
    return asksMore && !disabledModes.auto && (await services.sandbox?.works()) === true;
  }

  const command: Command = {
    name: "mode",
    description: "Show or set the permission mode",
    argumentHint: `[${PERMISSION_MODES.join("|")}]`,
    instant: true,
    needsOwner: (name) => name !== "",
    async run(name) {
      await (name ? change(modeNamed(name)) : leaveAutoWithoutSandbox());
      return describeMode(current());
    },
  };
  return { current, change, canOffer, leaveAutoWithoutSandbox, command };
}
