// Wraps one command in the system's sandbox: what is prepared before it runs, and what is copied out afterwards.
import { existsSync, mkdirSync, rmdirSync } from "node:fs";
import { messageOf } from "../../../core/errors.ts";
import { listOf } from "../../../core/util/text.ts";
import { pathsIn } from "../../files/files.ts";
import { realPath } from "../../files/real-path.ts";
import type { GitLayout } from "../../git/layout.ts";
import type { Processes } from "../../process/spawn.ts";
import { withGitFolderStandIn } from "../mounts/git-folder.ts";
import { stateOverlays } from "../mounts/hook-state.ts";
import { branchOverlays } from "../mounts/own-branch.ts";
import type { TrackedFileMasks } from "../mounts/tracked-files.ts";
import { type AccessRule, accessAt, withoutStandIns } from "../policy/access-rules.ts";
import type { ExtraAccess } from "../policy/limits.ts";
import { removeLinks } from "../policy/repository.ts";
import type { SandboxLimits } from "../request.ts";
import type { Wrap } from "./probe.ts";

export interface PreparedCommand {
  /** The words that go before the command. */
  prefix: string[];
  rules: AccessRule[];
  /** Call it when the command has ended. It warns, and never throws. */
  finish(): Promise<void>;
}

export interface Backend {
  prepare(extra?: ExtraAccess, rules?: AccessRule[]): PreparedCommand;
  /** The rules that a command gets, unless `prepare` is given others. */
  rulesNow(): AccessRule[];
  /** Call it when no command runs any more. */
  close(): void;
}

interface BackendOptions extends Pick<SandboxLimits, "cwd" | "config" | "unattended"> {
  wrap: Wrap;
  repository: GitLayout | undefined;
  processes: Processes;
  rulesNow(extra?: ExtraAccess): AccessRule[];
  trackedFiles: TrackedFileMasks;
  warn(text: string): void;
}

export function createBackend(options: BackendOptions): Backend {
  return process.platform === "linux" ? linuxBackend(options) : macBackend(options);
}

/** On macOS a rule holds for a path whether it exists or not, so there is nothing to prepare. */
function macBackend({ wrap, rulesNow }: BackendOptions): Backend {
  return {
    prepare(extra, given) {
      const rules = withoutStandIns(given ?? rulesNow(extra));
      return { prefix: wrap(rules), rules, finish: async () => {} };
    },
    rulesNow: () => withoutStandIns(rulesNow()),
    close() {},
  };
}

function linuxBackend(options: BackendOptions): Backend {
  const { cwd, config, unattended, wrap, repository, processes, rulesNow, trackedFiles, warn } = options;
  const nextBranchOverlay = repository?.top === cwd ? branchOverlays(repository, processes) : undefined;
  const placeholders = placeholdersIn(config.projectDir, rulesNow());
  let nextStateOverlay: ReturnType<typeof stateOverlays> | undefined;

  function stateFor({ state }: ExtraAccess, rules: AccessRule[]) {
    if (!state || accessAt(rules, realPath(state.folder)) !== "write") return undefined;
    mkdirSync(state.folder, { recursive: true, mode: 0o700 });
    nextStateOverlay ??= stateOverlays(realPath(state.folder), state.scratch);
    return nextStateOverlay(rules);
  }

  return {
    rulesNow,
    prepare(extra, given) {
      placeholders.make();
      const rules = given ?? rulesNow(extra);
      const branch = nextBranchOverlay?.();
      const state = extra && stateFor(extra, rules);
      async function finish() {
        try {
          const refused = state?.copyBack() ?? [];
          const why = "Hooks may keep state there, but no script and none of the agent's own files.";
          const way = "To allow a file, create it and add it to sandbox.writable.";
          if (refused.length > 0) warn(`The sandbox dropped ${listOf(refused)}, which a hook made. ${why} ${way}`);
        } catch (error) {
          warn(`What a hook wrote did not reach ${extra?.state?.folder}: ${messageOf(error)}`);
        }
        await branch?.copyBack().catch((error) => warn(messageOf(error)));
      }
      const mounts = [...rules, ...trackedFiles.masks, ...(branch?.rules ?? []), ...(state?.rules ?? [])];
      const all = unattended && branch && repository ? withGitFolderStandIn(repository, mounts) : mounts;
      return { prefix: [...wrap(all), ...trackedFiles.prefix], rules, finish };
    },
    close() {
      placeholders.remove();
      if (nextBranchOverlay && repository) removeLinks(repository);
    },
  };
}

/**
 * Only what exists can be mounted read-only, so missing settings folders are created empty. git does not list those.
 */
function placeholdersIn(project: string, rules: readonly AccessRule[]) {
  const wanted = accessAt(rules, project) === "write" ? pathsIn(project, [".claude", ".gaffer"]) : [];
  const made = new Set<string>();
  return {
    make() {
      for (const path of wanted) if (!existsSync(path) && mkdirSync(path, { recursive: true })) made.add(path);
    },
    remove() {
      for (const path of made) {
        try {
          rmdirSync(path);
        } catch {
          // The user has put something there in the meantime.
        }
      }
    },
  };
}
