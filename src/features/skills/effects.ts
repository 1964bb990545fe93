// What a skill changes besides the conversation: rules and model for the run, hooks for the session.

import { expandVariables } from "../../config/variables.ts";
import { userErrorMessage } from "../../core/errors.ts";
import type { Host, Step } from "../../core/extension.ts";
import { type Model, ofSameProvider } from "../../core/model/model.ts";
import type { Services } from "../../core/services.ts";
import type { Call, PermissionDecision } from "../../core/tools/call.ts";
import type { Skill } from "./skill.ts";

export interface EffectDependencies {
  services: Services;
  resolveModel(name: string): Promise<Model>;
}

export function createEffects(host: Host, { services, resolveModel }: EffectDependencies) {
  const active = new Map<Skill, () => void>();
  let overrides: Partial<Pick<Step, "model" | "effort">> = {};

  return {
    begin(skill: Skill, variables: Record<string, string>) {
      if (skill.hooks) services.addHooks(skill.hooks);
      if (!active.has(skill)) active.set(skill, services.grant(expandVariables(skill.allowedTools ?? [], variables)));
    },
    /** For a skill that runs in this conversation, and not in a child. */
    async overrideModel(skill: Skill) {
      const model = await modelFor(skill, host, resolveModel);
      overrides = { ...overrides, ...(model && { model }), ...(skill.effort && { effort: skill.effort }) };
    },
    /** A step that is not on the session's model is using the fallback model, and is left alone. */
    applyOverrides: (step: Step): Step => (step.model.id === host.model().id ? { ...step, ...overrides } : step),
    async judge(call: Call): Promise<PermissionDecision | undefined> {
      for (const { name, disallowedTools = [] } of active.keys()) {
        for (const rule of disallowedTools) {
          if (await services.matchesRule(rule, call, "deny")) {
            return { decision: "deny", reason: `The skill ${name} forbids ${rule}.` };
          }
        }
      }
      return undefined;
    },
    endRun() {
      for (const release of active.values()) release();
      active.clear();
      overrides = {};
    },
  };
}

async function modelFor({ model: name, path }: Skill, host: Host, resolveModel: EffectDependencies["resolveModel"]) {
  if (!name || name === "inherit") return undefined;
  try {
    return ofSameProvider(await resolveModel(name), host.model());
  } catch (error) {
    const text = `${path}: its model ${name} is not used. ${userErrorMessage(error)}`;
    host.emit({ type: "notice", level: "info", text });
    return undefined;
  }
}
