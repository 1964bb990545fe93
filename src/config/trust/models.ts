// Which models a project may name without trust: none that would move work into a cloud account, or out of one.
import { AWAITS_TRUST, chosenClouds, cloudOfModel } from "../../platform/cloud-choice.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import type { Settings, UsersCloud } from "../types.ts";

/** `settings` are those from outside the project, and `model` is the flag's. */
export function usersCloud(hostEnv: Environment, settings: Settings, model: unknown): UsersCloud {
  const variables = chosenClouds({ ...hostEnv, ...settings.env }).map(({ variable }) => variable);
  return { variables, byModel: cloudOfModel(model ?? settings.model) !== undefined };
}

export function isHarmlessModel(name: unknown, { variables, byModel }: UsersCloud): boolean {
  // The variable keeps a plain name in its cloud. An ARN or a profile's id could still name another account or region.
  if (variables.length > 0) return /^[\w[\]-]+$/.test(String(name));
  return !byModel && !cloudOfModel(name);
}

/** If a project's choice of a cloud were just left out, its code would go to a provider that its owners did not choose. */
export function awaitedClouds(env: Environment, { variables }: UsersCloud): Record<string, string> | undefined {
  const awaited = chosenClouds(env).filter(({ variable }) => !variables.includes(variable));
  return awaited.length > 0 ? Object.fromEntries(awaited.map(({ variable }) => [variable, AWAITS_TRUST])) : undefined;
}
