// What the editor offers around its input field: modes, models and slash commands.
import type { AvailableCommand, SessionConfigOption, SessionModeState } from "@agentclientprotocol/sdk";
import type { PermissionMode, Session, Workspace } from "../sdk/index.ts";
import type { Editor } from "./editor.ts";

export type Controls = Awaited<ReturnType<typeof createControls>>;

const MODES: Record<PermissionMode, { name: string; description: string }> = {
  default: { name: "Ask", description: "Edits and commands need approval, unless a rule allows them" },
  acceptEdits: { name: "Accept edits", description: "Edits in the workspace need no approval" },
  auto: { name: "Auto", description: "Edits, and commands in a sandbox, need no approval" },
  plan: { name: "Plan", description: "Nothing is changed until you approve a plan" },
  dontAsk: { name: "Don't ask", description: "Whatever no rule allows is refused" },
  bypassPermissions: { name: "Bypass permissions", description: "Only deny rules, ask rules and hooks stop a call" },
};

export async function createControls(editor: Editor, workspace: Workspace, session: Session) {
  const { disableBypassPermissionsMode, disableAutoMode } = workspace.settings.permissions ?? {};
  const disabled = [disableBypassPermissionsMode && "bypassPermissions", disableAutoMode && "auto"];
  const availableModes = Object.entries(MODES)
    .map(([id, mode]) => ({ id, ...mode }))
    .filter(({ id }) => !disabled.includes(id));
  const models = new Set([session.model.id, ...(await workspace.listModels())]);
  /** What the editor knows. */
  let shown = { mode: session.mode, model: session.model.id, commands: "" };

  function state(): { modes: SessionModeState; configOptions: SessionConfigOption[] } {
    const modeOptions = availableModes.map(({ id, ...mode }) => ({ value: id, ...mode }));
    const modelOptions = [...models.add(session.model.id)].map((id) => ({ value: id, name: id }));
    return {
      modes: { currentModeId: session.mode, availableModes },
      configOptions: [
        {
          id: "mode",
          name: "Mode",
          category: "mode",
          type: "select",
          currentValue: session.mode,
          options: modeOptions,
        },
        {
          id: "model",
          name: "Model",
          category: "model",
          type: "select",
          currentValue: session.model.id,
          options: modelOptions,
        },
      ],
    };
  }

  /** Sends what has changed, or with `all` everything. */
  function refresh(all = false): void {
    const availableCommands = session.commands().map(({ name, description, argumentHint }): AvailableCommand => {
      return { name, description, ...(argumentHint && { input: { hint: argumentHint } }) };
    });
    const now = { mode: session.mode, model: session.model.id, commands: JSON.stringify(availableCommands) };
    const isNew = (key: keyof typeof now) => all || now[key] !== shown[key];
    if (isNew("commands")) editor.update({ sessionUpdate: "available_commands_update", availableCommands });
    if (isNew("mode")) editor.update({ sessionUpdate: "current_mode_update", currentModeId: now.mode });
    if (isNew("mode") || isNew("model")) {
      editor.update({ sessionUpdate: "config_option_update", configOptions: state().configOptions });
    }
    shown = now;
  }

  return { state, refresh };
}
