// What Claude Code spells differently. Both tools read these files, so "correct the key" would be no way out.
import { isObject, type JsonObject } from "../core/json.ts";
import type { Report } from "./types.ts";

/** Keys of `sandbox` that only let more through. Without them Gaffer is the stricter. */
const LOOSENING =
  /^(autoAllowBashIfSandboxed|excludedCommands|allowUnsandboxedCommands|failIfUnavailable|ignoreViolations|enableWeaker\w+)$/;

export function translated(raw: JsonObject, path: string, report: Report): JsonObject {
  const { permissions, sandbox } = raw;
  return {
    ...raw,
    ...(isObject(permissions) && { permissions: permissionsOf(permissions, path, report) }),
    ...(isObject(sandbox) && { sandbox: sandboxOf(sandbox, path, report) }),
  };
}

function permissionsOf(written: JsonObject, path: string, { remarks }: Report): JsonObject {
  const { disableAutoMode: _, ...permissions } = written;
  if (permissions.defaultMode === "auto") {
    remarks.push({
      path: `${path} (permissions.defaultMode)`,
      message: "Gaffer has no auto mode, and starts in the mode default.",
      fix: "To be asked less, choose acceptEdits in Gaffer's own settings.",
    });
  }
  const isDefault = permissions.defaultMode === "auto" || permissions.defaultMode === "manual";
  return isDefault ? { ...permissions, defaultMode: "default" } : permissions;
}

/** `enabled: false` says nothing of unattended work, so it is not `off`. */
function sandboxOf({ enabled, ...written }: JsonObject, path: string, { problems, remarks }: Report): JsonObject {
  const sandbox: JsonObject = enabled === true ? { mode: "on" } : {};
  for (const [key, value] of Object.entries(written)) {
    const limits = (key === "network" || key === "filesystem") && isObject(value);
    if (!limits && !LOOSENING.test(key)) sandbox[key] = value;
    else {
      (limits && enabled !== false ? problems : remarks).push({
        path: `${path} (sandbox.${key})`,
        message: "Not enforced: Gaffer's sandbox has limits of its own.",
        fix: "Set those in Gaffer's own settings; docs/sandbox.md lists them.",
      });
    }
  }
  return sandbox;
}
