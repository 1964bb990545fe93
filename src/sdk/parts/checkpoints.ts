import type { Services } from "../../core/services.ts";
import { checkpoints } from "../../features/checkpoints/extension.ts";
import type { Processes } from "../../platform/process/spawn.ts";
import type { Assembly, Part } from "../assembly.ts";
import { type PermissionOptions, readGuard } from "./permissions.ts";
import type { SandboxOptions } from "./sandbox.ts";

/** The top session records its children's changes too. An issue's worker has no one to undo them. */
export const checkpointsPart: Part<PermissionOptions & SandboxOptions> = (assembly) => {
  const { child, options, services, processes, state } = assembly;
  if (child || options.unattended) return [];
  return [(host) => checkpoints(host, services, { processes, state, mayCopy: copyGuard(assembly) })];
};

/** Whether Gaffer may keep a copy of a file: not if it holds secrets, or a rule forbids reading it. */
export function copyGuard(assembly: Assembly<PermissionOptions>): (path: string) => Promise<boolean> {
  let mayRead: ((path: string) => Promise<boolean>) | undefined;
  return async (path) => {
    const { holdsSecrets } = await import("../../platform/secret-files.ts");
    mayRead ??= readGuard(assembly);
    return !holdsSecrets(path, assembly.env) && mayRead(path);
  };
}

/** Processes whose writes the checkpoints take into account. */
export function watched(processes: Processes, services: Services, kind: "command" | "other"): Processes {
  return {
    ...processes,
    spawn(program) {
      const child = processes.spawn(program);
      services.checkpoints?.watch(child, kind);
      return child;
    },
  };
}
