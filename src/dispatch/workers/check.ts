// Finds what would make every attempt fail, before any job is queued.

import { bypassDisabledBy } from "../../config/managed/policy.ts";
import { UsageError } from "../../core/errors.ts";
import { listOf } from "../../core/util/text.ts";
import { chosenClouds, cloudOfModel } from "../../platform/cloud-choice.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { isOnPath } from "../../platform/program.ts";
import { noSandbox, sandboxProblem } from "../../platform/sandbox/index.ts";
import { staysInCloud } from "../../providers/names.ts";
import { chooseModels } from "../../sdk/models.ts";
import { filesWithUnwrappedHooks } from "./claude/shell-prefix.ts";
import { loadWorkerConfig, type WorkerConfig, type WorkerConfigRequest } from "./config.ts";

const PACKAGES = new Map([
  ["claude", "@anthropic-ai/claude-code"],
  ["codex", "@openai/codex"],
]);

export async function check(name: string, request: WorkerConfigRequest): Promise<string[]> {
  const { options, env } = request;
  if (!name.trim()) throw new UsageError("--worker takes gaffer, claude, codex or a command, and is empty.");
  const workerConfig = await loadWorkerConfig(request);
  const { settings } = workerConfig.config;
  const disabledBy = bypassDisabledBy(workerConfig.config);
  if (disabledBy && workerConfig.permissionMode === "bypassPermissions") {
    throw new UsageError(`${disabledBy} disables the mode bypassPermissions. Choose another, or leave the flag out.`);
  }
  if (name === "gaffer") {
    const { models } = await chooseModels(options, workerConfig.config, { ...env, ...settings.env });
    if (settings.models?.bigContext) await models.resolve(settings.models.bigContext);
    await requireSandbox(name, workerConfig, env);
    return [];
  }
  if (options.challenge ?? settings.verify?.challenge) {
    throw new UsageError(
      "Only Gaffer's own worker can be challenged. Use --worker gaffer, or leave out --challenge and verify.challenge.",
    );
  }
  if (PACKAGES.has(name)) requireSameCloud(name, options.model ?? settings.model, { ...env, ...settings.env });
  if (name !== "claude" && hasManagedGuards(workerConfig)) {
    throw new UsageError(
      "The managed settings have hooks or permission rules, which this worker would not obey. " +
        "Use --worker gaffer or --worker claude.",
    );
  }
  if (PACKAGES.has(name) && !isOnPath(name, env)) {
    throw new UsageError(
      `--worker ${name} needs the program ${name}, which is not on the PATH. ` +
        `Install it with \`npm install -g ${PACKAGES.get(name)}\` and log in, or choose another --worker.`,
    );
  }
  await requireSandbox(name, workerConfig, env);
  if (name === "claude") return [];
  const guards = workerConfig.config.hooks.length + (settings.permissions?.deny?.length ?? 0);
  return [
    guards + (options.disallowedTools?.length ?? 0) > 0 &&
      "This worker does not obey your hooks or deny rules. `gaffer doctor --compare` lists them.",
    options.maxBudgetUsd !== undefined &&
      "Gaffer cannot hold this worker to --max-budget-usd. Only its time limit bounds what it spends.",
  ].filter((warning) => warning !== false);
}

/** These workers reach their models by themselves. Claude Code knows a cloud only by its variable, and Codex not at all. */
function requireSameCloud(name: string, model: unknown, env: Environment): void {
  const [choice] = chosenClouds(env);
  if (name === "codex" && choice) throw staysInCloud(choice, "Codex");
  const cloud = cloudOfModel(model);
  if (!cloud || cloud === choice?.provider) return;
  const canChoose = name === "claude" && cloud !== "azure";
  const fix = canChoose ? `Set CLAUDE_CODE_USE_${cloud.toUpperCase()}=1, or use` : "Use";
  throw new UsageError(`--worker ${name} would not send its work to ${model}. ${fix} --worker gaffer.`);
}

function hasManagedGuards({ config: { managed } }: WorkerConfig): boolean {
  const { deny = [], ask = [] } = managed.permissions ?? {};
  return deny.length + ask.length + Object.keys(managed.hooks ?? {}).length > 0;
}

async function requireSandbox(name: string, { config, sandbox }: WorkerConfig, env: Environment): Promise<void> {
  if (sandbox === "off") return;
  const fault = await sandboxProblem(env, config.settings.sandbox?.network);
  if (fault) throw noSandbox(fault, config);
  if (name !== "claude") return;
  if (process.platform === "linux" && !isOnPath("socat", env)) {
    const cause = "Claude Code's needs socat, which is not on the PATH.";
    throw noSandbox({ cause, remedy: "Install the socat package." }, config);
  }
  const files = filesWithUnwrappedHooks(config);
  if (files.length === 0) return;
  const cause = `Claude Code would start the hooks that have "args" outside it, in ${listOf(files)}.`;
  throw noSandbox({ cause, remedy: 'Write each as one "command", or choose another --worker.' }, config);
}
