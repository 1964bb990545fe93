// Starts commands inside the system's sandbox, and without secret variables. `policy/` turns the settings into access
// rules, `credentials/` takes logins out of files and variables, `backend/` hands the rules to bubblewrap or Seatbelt,
// `mounts/` prepares what Linux needs around each command, and `hints/` explains failures that the sandbox caused.

import { UsageError } from "../../core/errors.ts";
import { isInside } from "../files/files.ts";
import { realPath } from "../files/real-path.ts";
import { repositoryAt } from "../git/layout.ts";
import {
  type Child,
  type CopyLimits,
  createProcesses,
  type Environment,
  type Processes,
  type Program,
} from "../process/spawn.ts";
import { userHome } from "../state/state.ts";
import { type Backend, createBackend } from "./backend/backend.ts";
import { probeSandbox, type SandboxProblem } from "./backend/probe.ts";
import { registryVariables } from "./credentials/registries.ts";
import {
  agentVariables,
  variableAmong,
  withoutLoginVariables,
  withoutOwnSecrets,
  withoutSecretVariables,
} from "./credentials/variables.ts";
import { createAdviser, variableHints } from "./hints/hints.ts";
import { maskTrackedFiles, NO_MASKS } from "./mounts/tracked-files.ts";
import {
  type Access,
  type AccessRule,
  accessAt,
  byPrecedence,
  rulesOf,
  sourceAt,
  withCopy,
  withoutStandIns,
} from "./policy/access-rules.ts";
import { type ExtraAccess, rulesFor } from "./policy/limits.ts";
import { temporaryFolders } from "./policy/writable-folders.ts";
import type { SandboxConfig, SandboxLimits, SandboxRequest } from "./request.ts";
import { withPathOutside } from "./search-path.ts";

export type { ExtraAccess } from "./policy/limits.ts";

export interface Sandbox {
  /** Closing it also closes the Processes that it was made from. */
  processes: Processes;
  /** Starts a hook or a server. */
  spawnWith(extra: ExtraAccess, program: Program): Child;
  /** Absent if the mode is `off`, or `auto` found no sandbox. */
  backend?: Backend;
  /** Laid over the environment, this removes its secrets. */
  withheld: Environment;
  /** What the limits allow at an absolute path, for code that touches files itself. */
  accessTo(path: string): Access;
  /** The same limits as data, for a program that has a sandbox of its own. */
  rules: readonly AccessRule[];
}

/** A search checks each of its hits, so the file tools reuse the computed rules for this long. */
const RULES_KEPT_MS = 1000;

export async function openSandbox(outer: Processes, request: SandboxRequest): Promise<Sandbox> {
  const { config, mode, unattended } = request;
  const { rulesForFiles, backend } = mode === "off" ? UNCONFINED : await openBackend(outer, request);
  const withheld = unattended
    ? withoutSecretVariables(outer.env, config, keptForRegistries(request, outer.env))
    : withoutLoginVariables(outer.env, config);
  const names = unattended ? Object.keys(withheld).filter((name) => outer.env[name] !== undefined) : [];
  const adviser = await createAdviser(request, outer, names);

  function spawn(program: Program, extra?: ExtraAccess, rules?: AccessRule[]): Child {
    const own = unattended ? ownSecretsOf(program, names, request, outer.env) : {};
    if (extra) adviser.checkVariables(program, Object.keys(own));
    const env = unattended ? { ...withheld, ...program.env, ...own } : { ...program.env, ...withheld };
    const prepared = backend?.prepare(extra, rules);
    const command = prepared ? [...prepared.prefix, ...wordsOf(program)] : program.command;
    const child = outer.spawn({ ...program, command, env });
    adviser.watch(child, program, prepared?.rules ?? [], extra !== undefined);
    if (!prepared) return child;
    const exited = child.exited.finally(prepared.finish);
    // A caller that only reads the pipes must not bring the process down.
    exited.catch(() => {});
    return { ...child, exited };
  }

  function limitsOfCopy({ rulesNow }: Backend, original: string, copy: string): CopyLimits {
    // `sourceOf` is asked about every file, so it gets only the rules that can apply.
    const nearby = rulesNow().filter(({ path }) => isInside(original, path) || isInside(path, original));
    return {
      sourceOf: (path) => sourceAt(nearby, path),
      spawn: (program) => spawn(program, undefined, withCopy(rulesNow(), original, copy)),
    };
  }

  const processes: Processes = {
    ...outer,
    forCopy: backend && ((original, copy) => limitsOfCopy(backend, original, copy)),
    env: { ...outer.env, ...withheld },
    spawn: (program) => spawn(program),
    async close() {
      await outer.close();
      backend?.close();
    },
  };
  return {
    processes,
    backend,
    withheld,
    rules: rulesForFiles(),
    spawnWith: (extra, program) => spawn(program, extra),
    accessTo: (path) => accessAt(rulesForFiles(), realPath(path)),
  };
}

interface Confinement {
  rulesForFiles(): AccessRule[];
  backend?: Backend;
}

const UNCONFINED: Confinement = { rulesForFiles: () => [{ path: "/", access: "write" }] };

async function openBackend(outer: Processes, request: SandboxRequest): Promise<Confinement> {
  const { cwd, config, mode, warn, writable = [] } = request;
  const repository = repositoryAt(cwd);
  const processes = withPathOutside(outer, [cwd, ...writable]);
  const rulesNow = await rulesFor(request, repository, processes);
  const atStart = rulesNow();
  const hiding = atStart.find(({ path, access }) => path === cwd && access === "none");
  if (hiding) throw new UsageError(`The sandbox would hide the workspace ${cwd}, because of ${hiding.source}.`);
  const forFiles = (rules: AccessRule[]) => byPrecedence([...withoutStandIns(rules), ...rulesOf("none", ["/proc"])]);
  let latest = { rules: forFiles(atStart), at: Date.now() };
  function rulesForFiles(): AccessRule[] {
    if (Date.now() - latest.at > RULES_KEPT_MS) latest = { rules: forFiles(rulesNow()), at: Date.now() };
    return latest.rules;
  }
  const found = await probeSandbox(processes, atStart, config.settings.sandbox?.network ?? true);
  if ("wrap" in found) {
    const trackedFiles = repository ? await maskTrackedFiles(repository, atStart, processes, request) : NO_MASKS;
    const backend = createBackend({ ...request, repository, processes, rulesNow, trackedFiles, wrap: found.wrap });
    return { rulesForFiles, backend };
  }
  if (mode === "on") throw noSandbox(found, config);
  warn(`There is no sandbox, so commands run unconfined: ${found.cause} ${found.remedy}`);
  return { rulesForFiles };
}

/** Tries the system's sandbox without a workspace, and changes no file. Undefined if it works. */
export async function sandboxProblem(env: Environment, network = true): Promise<SandboxProblem | undefined> {
  const rules = byPrecedence([...rulesOf("write", temporaryFolders(env)), ...rulesOf("read", [userHome(env)])]);
  const processes = createProcesses(env);
  const found = await probeSandbox(processes, rules, network).finally(processes.close);
  return "wrap" in found ? undefined : found;
}

export function noSandbox({ cause, remedy }: SandboxProblem, config: Pick<SandboxConfig, "managed">): UsageError {
  return new UsageError(`There is no sandbox: ${cause} ${remedy} ${wayWithout(config)}`);
}

export function wayWithout({ managed }: Pick<SandboxConfig, "managed">): string {
  const isRequired = (managed.sandbox?.mode ?? "off") !== "off";
  return isRequired ? "The managed settings require one." : "To run without one, use --sandbox off.";
}

/** The variables that an install may keep. Never a model's key or a forge's token, even if `.npmrc` asks for one. */
function keptForRegistries({ registries, config, cwd }: SandboxLimits, env: Environment): string[] {
  const names = registries ? registryVariables(env, [cwd, ...config.projectDirs]) : [];
  return names.filter((name) => !agentVariables(config).includes(name));
}

/** Removes the secrets that a server's settings give it as variables. Throws if they give one as an argument. */
function ownSecretsOf(program: Program, names: string[], { config }: SandboxLimits, env: Environment): Environment {
  const passed = typeof program.command === "string" ? undefined : variableAmong(program.command, names, env);
  if (passed) throw new Error(`Its arguments hold the value of ${passed}. ${variableHints(passed, names).join(" ")}`);
  return withoutOwnSecrets(program.env ?? {}, env, config);
}

function wordsOf({ command, shell = "/bin/sh" }: Program): readonly string[] {
  return typeof command === "string" ? [shell, "-c", command] : command;
}
