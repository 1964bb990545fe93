// The system's sandbox around one command: what must be prepared before it, and taken over after it.
import { mkdirSync } from "node:fs";
import { messageOf } from "../../core/errors.ts";
import { listOf } from "../../core/util/text.ts";
import type { Processes } from "../process/spawn.ts";
import { realPath } from "../real-path.ts";
import { withGitFolderStandIn } from "./git-folder.ts";
import { lendState } from "./hook-state.ts";
import type { Opening } from "./limits.ts";
import { lendOwnBranch } from "./own-branch.ts";
import { placeholdersIn } from "./placeholders.ts";
import type { Wrap } from "./probe.ts";
import { type GitLayout, removeLinks } from "./repository.ts";
import type { SandboxLimits } from "./request.ts";
import type { Shield } from "./tracked-files.ts";
import { accessAt, withoutStandIns, type Zone } from "./zones.ts";

export interface Entry {
  /** The words that go before the command. */
  prefix: string[];
  zones: Zone[];
  /** Call it when the command has ended. It warns, and never throws. */
  leave(): Promise<void>;
}

export interface Enclosure {
  enter(opening?: Opening): Entry;
  /** Call it when no command runs any more. */
  close(): void;
}

interface Setup extends Pick<SandboxLimits, "cwd" | "config" | "unattended"> {
  wrap: Wrap;
  repository: GitLayout | undefined;
  processes: Processes;
  zonesNow(opening?: Opening): Zone[];
  shield: Shield;
  warn(text: string): void;
}

export function createEnclosure(setup: Setup): Enclosure {
  return process.platform === "linux" ? withMounts(setup) : withRules(setup);
}

/** On macOS a rule holds for a path whether it exists or not, so there is nothing to prepare. */
function withRules({ wrap, zonesNow }: Setup): Enclosure {
  return {
    enter(opening) {
      const zones = withoutStandIns(zonesNow(opening));
      return { prefix: wrap(zones), zones, leave: async () => {} };
    },
    close() {},
  };
}

function withMounts(setup: Setup): Enclosure {
  const { cwd, config, unattended, wrap, repository, processes, zonesNow, shield, warn } = setup;
  const lendBranch = repository?.top === cwd ? lendOwnBranch(repository, processes) : undefined;
  const placeholders = placeholdersIn(config.projectDir, zonesNow());
  let lendHookState: ReturnType<typeof lendState> | undefined;

  function stateFor({ state }: Opening, zones: Zone[]) {
    if (!state || accessAt(zones, realPath(state.folder)) !== "write") return undefined;
    mkdirSync(state.folder, { recursive: true, mode: 0o700 });
    lendHookState ??= lendState(realPath(state.folder), state.scratch);
    return lendHookState(zones);
  }

  return {
    enter(opening) {
      placeholders.make();
      const zones = zonesNow(opening);
      const branch = lendBranch?.();
      const state = opening && stateFor(opening, zones);
      async function leave() {
        try {
          const refused = state?.settle() ?? [];
          const why = "Hooks may keep state there, but no script and none of the agent's own files.";
          const way = "To allow a file, create it and add it to sandbox.writable.";
          if (refused.length > 0) warn(`The sandbox dropped ${listOf(refused)}, which a hook made. ${why} ${way}`);
        } catch (error) {
          warn(`What a hook wrote did not reach ${opening?.state?.folder}: ${messageOf(error)}`);
        }
        await branch?.settle().catch((error) => warn(messageOf(error)));
      }
      const mounts = [...zones, ...shield.masks, ...(branch?.zones ?? []), ...(state?.zones ?? [])];
      const all = unattended && branch && repository ? withGitFolderStandIn(repository, mounts) : mounts;
      return { prefix: [...wrap(all), ...shield.prefix], zones, leave };
    },
    close() {
      placeholders.remove();
      if (lendBranch && repository) removeLinks(repository);
    },
  };
}
