// What Claude Code spells differently. Both tools read these files, so "correct the key" would be no way out.
import { isObject, type JsonObject } from "../../core/util/json.ts";
import type { Layer, Report } from "../types.ts";
import { translateSandbox } from "./claude-sandbox.ts";

export function translated(raw: JsonObject, source: Omit<Layer, "settings">, report: Report): JsonObject {
  const { permissions, sandbox } = raw;
  return {
    ...raw,
    ...(isObject(permissions) && { permissions: permissionsOf(permissions, source.path, report) }),
    ...(isObject(sandbox) && { sandbox: translateSandbox(sandbox, source, report) }),
  };
}

function permissionsOf(written: JsonObject, path: string, { remarks }: Report): JsonObject {
  const { disableAutoMode: _, ...permissions } = written;
  const { disableBypassPermissionsMode: bypass } = permissions;
  if (typeof bypass === "boolean") permissions.disableBypassPermissionsMode = bypass ? "disable" : undefined;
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
