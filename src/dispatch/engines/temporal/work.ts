// Runs this machine's share of the fleet's work: three Temporal workers on one connection, stopped in order.

import { once } from "node:events";
import { hostname } from "node:os";
import { DefaultLogger, NativeConnection, Runtime, Worker, type WorkerOptions } from "@temporalio/worker";
import { newId } from "../../../core/log/log.ts";
import { packageFile } from "../../../platform/program.ts";
import type { WorkOptions } from "../../engine.ts";
import { withProbes } from "../../probes.ts";
import { activitiesFor } from "./activities.ts";
import { identityFor } from "./identity.ts";
import { offersQueue } from "./protocol.ts";
import type { FleetContext } from "./start-and-cancel.ts";

export async function work(
  context: FleetContext,
  workOptions: WorkOptions,
  warn: (text: string) => void,
): Promise<void> {
  const { server, fleet } = context;
  const broken = new AbortController();
  const stop = AbortSignal.any([workOptions.stop, broken.signal]);
  const drain = AbortSignal.any([workOptions.drain, stop]);
  const queue = `${fleet}/machine/${hostname()}-${newId().slice(0, 8)}`;
  const steps = withProbes(workOptions.steps, drain);
  const { activities, allPublished } = activitiesFor(context, queue, { ...workOptions, steps, drain, stop });
  const { attempt, publish } = activities;

  installRuntime(warn);
  const connection = await NativeConnection.connect(server.options);
  let failure: unknown;
  const fail = (error: unknown) => {
    failure ??= error;
    broken.abort();
  };
  /** Starts a Temporal worker, and returns the function that ends it once its tasks are done. */
  async function serve(options: WorkerOptions): Promise<() => Promise<void>> {
    const worker = await Worker.create({
      connection,
      namespace: server.namespace,
      identity: identityFor(workOptions),
      // Our own signals decide when a step stops. Temporal would cancel it as soon as a drain begins.
      shutdownGraceTime: "30 days",
      // The activities set the pace of their heartbeats.
      maxHeartbeatThrottleInterval: 100,
      maxConcurrentActivityTaskPolls: 1,
      ...options,
    });
    const ended = worker.run().catch(fail);
    return () => {
      if (worker.getState() === "RUNNING") worker.shutdown();
      return ended;
    };
  }

  const stoppers: (() => Promise<void>)[] = [];
  try {
    const workflowsPath = packageFile("dist/lib/workflow.js");
    // If this machine dies, another takes over its cached workflows after this long.
    const cache = { stickyQueueScheduleToStartTimeout: 3000, maxCachedWorkflows: 100 };
    stoppers.push(await serve({ taskQueue: fleet, workflowsPath, activities: { publish }, ...cache }));
    stoppers.push(await serve({ taskQueue: queue, activities: { publish } }));
    const endAttempts = await serve({
      taskQueue: offersQueue(fleet, workOptions.only),
      activities: { attempt },
      maxConcurrentActivityTaskExecutions: workOptions.concurrency,
    });
    if (!drain.aborted) await once(drain, "abort");
    await endAttempts();
    await allPublished();
  } finally {
    await Promise.all(stoppers.map((end) => end()));
    broken.abort();
    await connection.close();
  }
  if (failure !== undefined) throw failure;
}

/** By default Temporal's runtime takes over SIGTERM and fills the terminal with its log. */
function installRuntime(warn: (text: string) => void): void {
  const logger = new DefaultLogger("ERROR", ({ message }) => warn(`Temporal: ${message}`));
  try {
    Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging: { filter: "ERROR", forward: {} } } });
  } catch (error) {
    // A process has one runtime. An earlier call, or the program that embeds us, has installed it.
    if (!(error instanceof Error && error.name === "IllegalStateError")) throw error;
  }
}
