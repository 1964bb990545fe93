// Puts the parts together. Only a process that works loads Temporal's worker, which is large.
import { join } from "node:path";
import { findProject } from "../../../config/locations.ts";
import { hashOf } from "../../../core/util/hash.ts";
import type { Engine } from "../../engine.ts";
import { type Board, isOneOff, type Job } from "../../job.ts";
import { safeName } from "../../pick.ts";
import { openRepository } from "../../steps/repository.ts";
import { cancel, start } from "./claims.ts";
import { connect } from "./connection.ts";
import type { Fleet } from "./fleet.ts";
import { withGitSync } from "./git-sync.ts";
import { fitClaim } from "./history.ts";
import { openJobCache } from "./job-cache.ts";
import { fleetNameOf } from "./name.ts";
import { FORMAT_VERSION, offersQueue } from "./protocol.ts";

/** No process knows how many slots the fleet has. So this many claims wait, and each one taken is replaced. */
const BACKLOG = 2;

export async function openEngine(options: Fleet): Promise<Engine> {
  const { root, home, env, warn = () => {}, lostAfterMs } = options;
  const main = findProject(root, env).main ?? root;
  const server = await connect(env);
  const repository = openRepository(root, env);
  const { git, processes } = repository;
  const close = async () => void (await Promise.all([server.client.connection.close(), processes.close()]));
  try {
    const origin = (await git.attempt(["config", "--get", "remote.origin.url"])).stdout.trim();
    const fleet = env.GAFFER_FLEET ? safeName(env.GAFFER_FLEET) : fleetNameOf(origin || main, main);
    const archive = join(home, `fleet-${hashOf(`${server.place} ${fleet}`)}.jsonl`);
    const jobCache = openJobCache(server, fleet, archive, warn);
    const desk = { server, fleet, jobCache };
    const { redactor = processes.redactor } = options;
    const remoteOf = async (board: Board) =>
      (await options.remoteOf?.(board)) ?? (origin ? { url: "origin", env: {} } : undefined);

    return {
      fleet: `${fleet} at ${server.place}`,
      jobs: jobCache.jobs,
      job: jobCache.job,
      changed: jobCache.changed,
      outage: jobCache.outage,
      room: () => (jobCache.outage() ? 0 : BACKLOG - jobCache.unfinished().filter(wantsSlot).length),
      async claim(job, policy, again = false) {
        const offers = offersQueue(fleet, isOneOff(job.board) ? job.issue.id : undefined);
        return start(desk, { version: FORMAT_VERSION, job: fitClaim(job), policy, offers, lostAfterMs }, again);
      },
      cancel: (id) => cancel(desk, id),
      async work(shift) {
        if (!origin && shift.only === undefined)
          warn(`${root} has no remote named origin, so no other machine can share its work.`);
        const steps = withGitSync(shift.steps, { repository, remoteOf, redactor, warn });
        await (await import("./work.ts")).work(desk, { ...shift, steps }, warn);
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
