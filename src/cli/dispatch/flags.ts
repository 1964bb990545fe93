// The flags of unattended work. Each stands for a setting under `dispatch`.
import { resolve } from "node:path";
import { type Command, Option } from "commander";
import type { Settings } from "../../config/types.ts";
import { FORGE_KINDS, FORGES } from "../../platform/forges.ts";
import type { SessionOptions } from "../../sdk/options.ts";
import { amount, givenFlags, nonEmpty, wholeNumber } from "../flag-values.ts";
import { addSessionFlags, type SessionFlags, sessionOptions } from "../session-flags.ts";

type DispatchSettings = NonNullable<Settings["dispatch"]>;

export interface DispatchFlags extends SessionFlags, DispatchSettings, NonNullable<DispatchSettings["tracker"]> {
  json?: boolean;
  once?: boolean;
  dryRun?: boolean;
  work?: boolean;
}

/** Flags that become the setting of the same name. */
const SETTING_FLAGS = [
  "label",
  "concurrency",
  "dailyBudgetUsd",
  "worker",
  "contract",
  "setup",
  "base",
  "attempts",
  "retryDelay",
  "engine",
] as const;

/** For every command that opens the engine. */
export function addEngineFlag(command: Command): Command {
  return command.addOption(
    new Option("--engine <name>", "what keeps the claims (local)").choices(["local", "temporal"]),
  );
}

export function addBoardFlags(command: Command): Command {
  command.optionsGroup("Board:").option("--board <folder>", "a folder of <id>.md files", nonEmpty);
  for (const [kind, { argument, name }] of Object.entries(FORGES))
    command.option(`--${kind} <${argument}>`, `a repository on ${name}`, nonEmpty);
  return command
    .option("--label <name>", "marks a ready issue on a forge (gaffer)", nonEmpty)
    .option("--project <owner/number>", "with --github, a Projects board in place of the label", nonEmpty)
    .option("--column <name>", "the column of that board which marks a ready issue", nonEmpty)
    .option("--concurrency <n>", "issues at once (4)", wholeNumber)
    .option("--daily-budget-usd <amount>", "start nothing more once this is spent in a UTC day", amount)
    .optionsGroup("Options:");
}

/** For every command that starts workers. It adds the session flags too. */
export function addWorkFlags(command: Command): Command {
  command
    .optionsGroup("Work:")
    .option("--worker <kind>", "gaffer, claude, codex or a command (gaffer)", nonEmpty)
    .option("--contract <skills>", "skills that the worker must use, in order, or none", nonEmpty)
    .option("--setup <cmd>", "prepares a new worktree, or none (installs what the project declares)", nonEmpty)
    .option("--base <branch>", "what work starts from", nonEmpty)
    .option("--attempts <n>", "workers started per issue (3)", wholeNumber)
    .option("--retry-delay <seconds>", "the first back-off (10)", amount);
  return addSessionFlags(addEngineFlag(command));
}

/** The session's options, with these flags as the strongest settings. */
export function dispatchOptions(flags: DispatchFlags): SessionOptions {
  const tracker = {
    ...(flags.board && { board: resolve(flags.board) }),
    ...givenFlags(flags, [...FORGE_KINDS, "project", "column"]),
  };
  const dispatch = { ...(!isEmpty(tracker) && { tracker }), ...givenFlags(flags, SETTING_FLAGS) };
  const options = sessionOptions(flags);
  return { ...options, settings: [...[options.settings ?? []].flat(), ...(isEmpty(dispatch) ? [] : [{ dispatch }])] };
}

const isEmpty = (values: object) => Object.keys(values).length === 0;
