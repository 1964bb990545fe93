// What the user's files mean for a worker: its settings, its sandbox and the contract's skills.

import { loadConfig } from "../../config/load.ts";
import { findProject } from "../../config/locations.ts";
import { bypassDisabledBy, sandboxMode } from "../../config/managed/policy.ts";
import type { Config } from "../../config/types.ts";
import { UsageError } from "../../core/errors.ts";
import { BUILTIN_SKILLS, findSkill, loadSkills } from "../../features/skills/index.ts";
import { realIfPresent } from "../../platform/files/real-path.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import type { SessionOptions } from "../../sdk/options.ts";
import { withoutForgeTokens } from "../trackers/tokens.ts";
import type { Assignment } from "../worker.ts";

export interface WorkerConfigRequest {
  cwd: string;
  env: Environment;
  options: SessionOptions;
  contract: readonly string[];
}

export type WorkerConfig = Awaited<ReturnType<typeof loadWorkerConfig>>;

/** All that a kind of worker has for one attempt. */
export type WorkerContext = Assignment & WorkerConfig;

/** Throws a UsageError if the files cannot be used, or the contract names a skill that does not exist. */
export async function loadWorkerConfig({ cwd, env, options, contract }: WorkerConfigRequest) {
  const config = await loadConfig(options, env, realIfPresent(cwd));
  const all = contract.length > 0 ? (await loadSkills(config, withShippedSkills(options))).skills : [];
  const skills = contract.map((called) => {
    const skill = findSkill(all, called);
    if (skill) return { ...skill, called };
    throw new UsageError(
      `The contract names the skill ${called}, which does not exist. \`gaffer doctor\` lists those that do. ` +
        "Correct --contract or dispatch.contract, or set it to none.",
    );
  });
  const { root } = findProject(realIfPresent(cwd), env);
  const tokens = Object.keys(withoutForgeTokens({})).filter((name) => config.settings.env?.[name]);
  return {
    config,
    /** The contract's, in its order, each with the name that the contract uses. */
    skills,
    sandbox: unattendedMode(config, options.sandbox),
    permissionMode: options.permissionMode ?? (bypassDisabledBy(config) ? "acceptEdits" : "bypassPermissions"),
    /** Writable beside the working folder, which may be only a part of the worktree. */
    folders: [...(root === realIfPresent(cwd) ? [] : [root]), ...(options.additionalDirectories ?? [])],
    /** Overrides the forge tokens in the settings' `env`, which an agent that reads those files would otherwise get. */
    blankTokens: Object.fromEntries(tokens.map((name) => [name, ""])),
  };
}

/** A skill may have been used by another of its names. */
export function contractName({ skills }: WorkerConfig, used: string): string {
  return skills.find((skill) => findSkill([skill], used))?.called ?? used;
}

/** The host's own skills come first, so they replace ours. */
export function withShippedSkills(options: SessionOptions): SessionOptions {
  return { ...options, builtinSkills: [...(options.builtinSkills ?? []), ...BUILTIN_SKILLS] };
}

/** No one is there to read a warning, so `auto` means `on`. Throws a UsageError if managed settings forbid `off`. */
export function unattendedMode(config: Config, requested: SessionOptions["sandbox"]): "on" | "off" {
  return sandboxMode(config, requested) === "off" ? "off" : "on";
}
