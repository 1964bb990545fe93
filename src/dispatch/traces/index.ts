import { gitIn } from "../../platform/git/git.ts";
import { durableState, gafferHome } from "../../platform/state/state.ts";
import { trustedKeys } from "../../verification/index.ts";
import type { DispatchClient } from "../client.ts";
import { transcriptPathOf } from "../folders.ts";
import type { Attempt, Job } from "../job.ts";
import { attestationOf, changesOf, patchOf } from "./changes.ts";
import { transcriptOf } from "./transcript.ts";

/** What the jobs of the repository at `root` left on this machine. */
export function tracesIn({ processes, root, home }: DispatchClient, keys: readonly string[]) {
  const git = gitIn(processes, root);
  const state = durableState(processes.env, root, "traces");
  // Throws now for a key that cannot be read, rather than when an attestation is first shown.
  trustedKeys(state, keys);
  return {
    changes: (job: Job) => changesOf(git, job),
    patch: (job: Job, path: string) => patchOf(git, job, path),
    attestation: (job: Job) => attestationOf({ git, processes, state, keys }, job),
    transcript: ({ issue }: Job, attempt: Attempt) =>
      transcriptOf(attempt, transcriptPathOf(home, issue.id, attempt), gafferHome(processes.env)),
  };
}

export type Traces = ReturnType<typeof tracesIn>;
