// The Temporal engine. Only a process that runs jobs loads Temporal's worker package, which is large.
import { join } from "node:path";
import { findProject } from "../../../config/locations.ts";
import { hashOf } from "../../../core/util/hash.ts";
import type { Engine } from "../../engine.ts";
import { type Board, isOneOff, type Job } from "../../job.ts";
import { safeName } from "../../pick.ts";
import { openRepository } from "../../steps/repository.ts";
import { connect } from "./connection.ts";
import { type FleetOptions, fleetNameOf } from "./fleet.ts";
import { withGitSync } from "./git-sync.ts";
import { fitJob } from "./history.ts";
import { dispatchersOf } from "./identity.ts";
import { openJobCache } from "./job-cache.ts";
import { withLiveJobs } from "./live-jobs.ts";
import { FORMAT_VERSION, offersQueue } from "./protocol.ts";
import { cancel, start } from "./start-and-cancel.ts";

/** No process knows how many slots the fleet has. So this many jobs are kept queued, and each one taken is replaced. */
const BACKLOG = 2;

export async function openEngine(options: FleetOptions): Promise<Engine> {
  const { root, home, env, warn = () => {}, lostAfterMs } = options;
  const main = findProject(root, env).main ?? root;
  const server = await connect(env);
  const repository = openRepository(root, env);
  const { git, processes } = repository;
  const close = async () => void (await Promise.all([server.client.connection.close(), processes.close()]));
  try {
    const origin = (await git.attempt(["config", "--get", "remote.origin.url"])).stdout.trim();
    const fleet = env.GAFFER_FLEET ? safeName(env.GAFFER_FLEET) : fleetNameOf(origin || main, main);
    const archive = join(home, `fleet-${hashOf(`${server.description} ${fleet}`)}.jsonl`);
    const jobCache = withLiveJobs(openJobCache(server, fleet, archive, warn), server);
    const context = { server, fleet, jobCache };
    const { redactor = processes.redactor } = options;
    const remoteOf = async (board: Board) =>
      (await options.remoteOf?.(board)) ?? (origin ? { url: "origin", env: {} } : undefined);

    return {
      fleet: `${fleet} at ${server.description}`,
      jobs: jobCache.jobs,
      job: jobCache.job,
      changed: jobCache.changed,
      outage: jobCache.outage,
      // While the server is out of reach, no other machine can work either.
      remoteDispatchers: async () => (jobCache.outage() ? [] : dispatchersOf(server, fleet).catch(() => [])),
      freeSlots: () => (jobCache.outage() ? 0 : BACKLOG - jobCache.unfinished().filter(wantsSlot).length),
      async enqueue(job, policy, replacing) {
        const offers = offersQueue(fleet, isOneOff(job.board) ? job.issue.id : undefined);
        return start(context, { version: FORMAT_VERSION, job: fitJob(job), policy, offers, lostAfterMs }, replacing);
      },
      cancel: (id) => cancel(context, id),
      async work(workOptions) {
        if (!origin && workOptions.only === undefined)
          warn(`${root} has no remote named origin, so no other machine can share its work.`);
        const steps = withGitSync(workOptions.steps, { repository, remoteOf, redactor, warn });
        await (await import("./work.ts")).work(context, { ...workOptions, steps }, warn);
      },
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

function wantsSlot({ board, state, notBefore = 0 }: Job): boolean {
  return !isOneOff(board) && (state === "queued" || (state === "waiting" && notBefore <= Date.now()));
}
