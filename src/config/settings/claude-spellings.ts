// Translates the settings that Claude Code spells differently. Both tools read the same files, so both forms must work.
import { isObject, type JsonObject } from "../../core/util/json.ts";
import type { Diagnostics, LayerSource } from "../types.ts";
import { translateSandbox } from "./claude-sandbox.ts";

export function translateClaudeSettings(raw: JsonObject, source: LayerSource, diagnostics: Diagnostics): JsonObject {
  const { permissions, sandbox } = raw;
  return {
    ...raw,
    ...(isObject(permissions) && { permissions: permissionsOf(permissions, source.path, diagnostics) }),
    ...(isObject(sandbox) && { sandbox: translateSandbox(sandbox, source, diagnostics) }),
  };
}

function permissionsOf(written: JsonObject, path: string, { remarks }: Diagnostics): JsonObject {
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
