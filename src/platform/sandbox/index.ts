// Confines commands: a Processes that starts each one inside the system's sandbox, and without secret variables.
import { UsageError } from "../../core/errors.ts";
import { listOf } from "../../core/text.ts";
import type { Child, Environment, Processes, Program } from "../process/spawn.ts";
import { realPath } from "../real-path.ts";
import { userHome } from "../state.ts";
import { nameOf, variableHints, watchForBreakage } from "./advice.ts";
import { createEnclosure, type Enclosure } from "./enclosure.ts";
import { type Limits, type Opening, type SandboxSetup, zonesFor } from "./limits.ts";
import { type Fault, probeSandbox } from "./probe.ts";
import { registryVariables } from "./registries.ts";
import { repositoryAt } from "./repository.ts";
import { temporaryFolders } from "./usual-places.ts";
import {
  agentVariables,
  variableAmong,
  withoutLoginVariables,
  withoutOwnSecrets,
  withoutSecretVariables,
} from "./variables.ts";
import { type Access, accessAt, layered, withoutStandIns, type Zone, zonesOf } from "./zones.ts";

export type { Opening } from "./limits.ts";

export interface SandboxRequest extends Limits {
  /** Where the system has no sandbox, `auto` warns and `on` throws a UsageError. `off` only withholds variables. */
  mode: "auto" | "on" | "off";
  warn(text: string): void;
  /** Gets each piece of advice on a command that the limits broke. By default it is given as a warning. */
  onHint?(hint: string): void;
}

export interface Sandbox {
  /** Closing it also closes the Processes that it was made from. */
  processes: Processes;
  /** The same for hooks or servers. */
  opened(opening: Opening): Processes;
  /** Absent if the mode is `off`, or `auto` found no sandbox. */
  enclosure?: Enclosure;
  /** The overlay that takes the secrets out of the environment. */
  withheld: Environment;
  /** What the limits allow at an absolute path, for code that touches files itself. */
  accessTo(path: string): Access;
  /** The same limits as data, for a program that has a sandbox of its own. */
  zones: readonly Zone[];
}

/** A hook that exits with this refuses something, and has not failed. */
const REFUSAL = 2;

export async function openSandbox(outer: Processes, request: SandboxRequest): Promise<Sandbox> {
  const { config, mode, unattended } = request;
  const { zones, enclosure } = mode === "off" ? { zones: [] } : await openEnclosure(outer, request);
  const withheld = unattended
    ? withoutSecretVariables(outer.env, config, keptForRegistries(request, outer.env))
    : withoutLoginVariables(outer.env, config);
  const names = Object.keys(withheld).filter((name) => outer.env[name] !== undefined);
  const offline = enclosure !== undefined && config.settings.sandbox?.network === false;
  const told = new Set<string>();
  const tell = (program: Program, hints: readonly string[]) => {
    for (const hint of hints.filter((one) => !told.has(one))) {
      told.add(hint);
      (request.onHint ?? request.warn)(`${nameOf(redacted(program, outer))}: ${hint}`);
    }
  };

  function spawn(program: Program, opening?: Opening): Child {
    const own = unattended ? ownSecretsOf(program, names, request, outer.env) : {};
    if (opening)
      tell(
        program,
        variableHints([program.command, Object.keys(own)].flat().join(" "), [
          ...new Set([...names, ...Object.keys(own)]),
        ]),
      );
    const given = unattended ? { ...withheld, ...program.env, ...own } : { ...program.env, ...withheld };
    const entry = enclosure?.enter(opening);
    const command = entry ? [...entry.prefix, ...wordsOf(program)] : program.command;
    const child = outer.spawn({ ...program, command, env: given });
    const limits = { zones: entry?.zones ?? [], variables: unattended ? names : [], offline };
    watchForBreakage(child, program, limits, (hints, code) => {
      const isUnexplained = opening && code !== undefined && code !== REFUSAL && hints.length === 0;
      tell(program, isUnexplained ? generalHints(request, names) : hints);
    });
    if (!entry) return child;
    const exited = child.exited.finally(entry.leave);
    // A caller that only reads the pipes must not bring the process down.
    exited.catch(() => {});
    return { ...child, exited };
  }

  const processes: Processes = {
    ...outer,
    env: { ...outer.env, ...withheld },
    spawn: (program) => spawn(program),
    async close() {
      await outer.close();
      enclosure?.close();
    },
  };
  return {
    processes,
    enclosure,
    withheld,
    zones,
    opened: (opening) => ({ ...processes, spawn: (program) => spawn(program, opening) }),
    accessTo: (path) => (mode === "off" ? "write" : accessAt(zones, realPath(path))),
  };
}

async function openEnclosure(
  processes: Processes,
  request: SandboxRequest,
): Promise<{ zones: Zone[]; enclosure?: Enclosure }> {
  const { cwd, config, mode, warn } = request;
  const repository = repositoryAt(cwd);
  const zonesNow = await zonesFor(request, repository, processes);
  const atStart = zonesNow();
  const hiding = atStart.find(({ path, access }) => path === cwd && access === "none");
  if (hiding) throw new UsageError(`The sandbox would hide the workspace ${cwd}, because of ${hiding.source}.`);
  const zones = layered([...withoutStandIns(atStart), ...zonesOf("none", ["/proc"])]);
  const found = await probeSandbox(processes, atStart, config.settings.sandbox?.network ?? true);
  if ("wrap" in found) {
    return {
      zones,
      enclosure: createEnclosure({ cwd, config, warn, repository, processes, zonesNow, wrap: found.wrap }),
    };
  }
  if (mode === "on") throw noSandbox(found, config);
  warn(`There is no sandbox, so commands run unconfined: ${found.cause} ${found.remedy}`);
  return { zones };
}

/** Tries the system's sandbox without a workspace, and changes no file. Undefined if it works. */
export async function sandboxFault(processes: Processes, network = true): Promise<Fault | undefined> {
  const { env } = processes;
  const zones = layered([...zonesOf("write", temporaryFolders(env)), ...zonesOf("read", [userHome(env)])]);
  const found = await probeSandbox(processes, zones, network);
  return "wrap" in found ? undefined : found;
}

export function noSandbox({ cause, remedy }: Fault, config: Pick<SandboxSetup, "managed">): UsageError {
  return new UsageError(`There is no sandbox: ${cause} ${remedy} ${wayWithout(config)}`);
}

export function wayWithout({ managed }: Pick<SandboxSetup, "managed">): string {
  const isRequired = (managed.sandbox?.mode ?? "off") !== "off";
  return isRequired ? "The managed settings require one." : "To run without one, use --sandbox off.";
}

/** For a failure whose output points at nothing that was withheld. */
function generalHints(
  { mode, config }: Pick<SandboxRequest, "mode" | "config">,
  withheld: readonly string[],
): string[] {
  const unusual = withheld.filter((name) => !agentVariables(config).includes(name));
  return [
    ...(unusual.length > 0
      ? [`It ran without ${listOf(unusual)}. If it needs one, name it in dispatch.workerEnv.`]
      : []),
    ...(mode === "off"
      ? []
      : ["It ran in the sandbox. If it needs more files, see sandbox.readable and sandbox.writable."]),
  ];
}

/** Never a model's key or a forge's token, even if a project's `.npmrc` asks for one. */
function keptForRegistries({ registries, config, cwd }: Limits, env: Environment): string[] {
  const names = registries ? registryVariables(env, [cwd, ...config.projectDirs]) : [];
  return names.filter((name) => !agentVariables(config).includes(name));
}

/** A server's settings can hand it a secret, as a variable or as an argument. */
function ownSecretsOf(program: Program, names: string[], { config }: Limits, env: Environment): Environment {
  const passed = typeof program.command === "string" ? undefined : variableAmong(program.command, names, env);
  if (passed) throw new Error(`Its arguments hold the value of ${passed}. ${variableHints(passed, names).join(" ")}`);
  return withoutOwnSecrets(program.env ?? {}, env, config);
}

function redacted(program: Program, { redactor }: Processes): Program {
  return { ...program, command: redactor.redact(program.command) };
}

function wordsOf({ command, shell = "/bin/sh" }: Program): readonly string[] {
  return typeof command === "string" ? [shell, "-c", command] : command;
}
