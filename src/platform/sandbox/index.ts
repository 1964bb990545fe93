// Confines commands: a Processes that starts each one inside the system's sandbox, and without secret variables.

import { UsageError } from "../../core/errors.ts";
import type { Child, Environment, Processes, Program } from "../process/spawn.ts";
import { realPath } from "../real-path.ts";
import { userHome } from "../state.ts";
import { variableHints } from "./advice.ts";
import { createAdviser } from "./adviser.ts";
import { createEnclosure, type Enclosure } from "./enclosure.ts";
import { type Opening, zonesFor } from "./limits.ts";
import { type Fault, probeSandbox } from "./probe.ts";
import { registryVariables } from "./registries.ts";
import { repositoryAt } from "./repository.ts";
import type { SandboxLimits, SandboxRequest, SandboxSetup } from "./request.ts";
import { NO_SHIELD, shieldTrackedFiles } from "./tracked-files.ts";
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

export interface Sandbox {
  /** Closing it also closes the Processes that it was made from. */
  processes: Processes;
  /** Starts a hook or a server. */
  spawnWith(opening: Opening, program: Program): Child;
  /** Absent if the mode is `off`, or `auto` found no sandbox. */
  enclosure?: Enclosure;
  /** The overlay that takes the secrets out of the environment. */
  withheld: Environment;
  /** What the limits allow at an absolute path, for code that touches files itself. */
  accessTo(path: string): Access;
  /** The same limits as data, for a program that has a sandbox of its own. */
  zones: readonly Zone[];
}

/** A search asks about each of its hits, so the file tools use the same zones for this long. */
const ZONES_KEPT_MS = 1000;

export async function openSandbox(outer: Processes, request: SandboxRequest): Promise<Sandbox> {
  const { config, mode, unattended } = request;
  const { zonesForFiles, enclosure } = mode === "off" ? UNCONFINED : await openEnclosure(outer, request);
  const withheld = unattended
    ? withoutSecretVariables(outer.env, config, keptForRegistries(request, outer.env))
    : withoutLoginVariables(outer.env, config);
  const names = unattended ? Object.keys(withheld).filter((name) => outer.env[name] !== undefined) : [];
  const adviser = await createAdviser(request, outer, names);

  function spawn(program: Program, opening?: Opening): Child {
    const own = unattended ? ownSecretsOf(program, names, request, outer.env) : {};
    if (opening) adviser.checkVariables(program, Object.keys(own));
    const env = unattended ? { ...withheld, ...program.env, ...own } : { ...program.env, ...withheld };
    const entry = enclosure?.enter(opening);
    const command = entry ? [...entry.prefix, ...wordsOf(program)] : program.command;
    const child = outer.spawn({ ...program, command, env });
    adviser.watch(child, program, entry?.zones ?? [], opening !== undefined);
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
    zones: zonesForFiles(),
    spawnWith: (opening, program) => spawn(program, opening),
    accessTo: (path) => accessAt(zonesForFiles(), realPath(path)),
  };
}

interface Confinement {
  zonesForFiles(): Zone[];
  enclosure?: Enclosure;
}

const UNCONFINED: Confinement = { zonesForFiles: () => [{ path: "/", access: "write" }] };

async function openEnclosure(processes: Processes, request: SandboxRequest): Promise<Confinement> {
  const { cwd, config, mode, unattended, warn } = request;
  const repository = repositoryAt(cwd);
  const zonesNow = await zonesFor(request, repository, processes);
  const atStart = zonesNow();
  const hiding = atStart.find(({ path, access }) => path === cwd && access === "none");
  if (hiding) throw new UsageError(`The sandbox would hide the workspace ${cwd}, because of ${hiding.source}.`);
  const forFiles = (zones: Zone[]) => layered([...withoutStandIns(zones), ...zonesOf("none", ["/proc"])]);
  let latest = { zones: forFiles(atStart), at: Date.now() };
  function zonesForFiles(): Zone[] {
    if (Date.now() - latest.at > ZONES_KEPT_MS) latest = { zones: forFiles(zonesNow()), at: Date.now() };
    return latest.zones;
  }
  const found = await probeSandbox(processes, atStart, config.settings.sandbox?.network ?? true);
  if ("wrap" in found) {
    const shield = repository ? await shieldTrackedFiles(repository, atStart, processes, request) : NO_SHIELD;
    const { wrap } = found;
    return {
      zonesForFiles,
      enclosure: createEnclosure({ cwd, config, unattended, warn, repository, processes, zonesNow, shield, wrap }),
    };
  }
  if (mode === "on") throw noSandbox(found, config);
  warn(`There is no sandbox, so commands run unconfined: ${found.cause} ${found.remedy}`);
  return { zonesForFiles };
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

/** Never a model's key or a forge's token, even if a project's `.npmrc` asks for one. */
function keptForRegistries({ registries, config, cwd }: SandboxLimits, env: Environment): string[] {
  const names = registries ? registryVariables(env, [cwd, ...config.projectDirs]) : [];
  return names.filter((name) => !agentVariables(config).includes(name));
}

/** A server's settings can hand it a secret, as a variable or as an argument. */
function ownSecretsOf(program: Program, names: string[], { config }: SandboxLimits, env: Environment): Environment {
  const passed = typeof program.command === "string" ? undefined : variableAmong(program.command, names, env);
  if (passed) throw new Error(`Its arguments hold the value of ${passed}. ${variableHints(passed, names).join(" ")}`);
  return withoutOwnSecrets(program.env ?? {}, env, config);
}

function wordsOf({ command, shell = "/bin/sh" }: Program): readonly string[] {
  return typeof command === "string" ? [shell, "-c", command] : command;
}
