// The engine for many machines: one Temporal workflow per issue. Its packages are the user's to install.

import { createRequire } from "node:module";
import { orUndefined, UsageError } from "../../../core/errors.ts";
import type { Engine } from "../../engine.ts";
import type { FleetOptions } from "./fleet.ts";

const PACKAGES = ["activity", "client", "envconfig", "worker", "workflow"].map((name) => `@temporalio/${name}`);

/**
 * The steps need not know about other machines, except that a job's earlier attempts may have run on one. The engine
 * fetches their commits first, so `latest(job, "commit")`, `latest(job, "base")` and `job.after` are in the clone, but
 * the branch and the worktree may be absent or behind.
 */
export async function temporalEngine(options: FleetOptions): Promise<Engine> {
  const missing = PACKAGES.filter((name) => !orUndefined(() => createRequire(import.meta.url).resolve(name)));
  if (missing.length === 0) return (await import("./engine.ts")).openEngine(options);
  throw new UsageError(
    "The Temporal engine needs packages that a plain install leaves out. Add them where Gaffer is installed " +
      `(with --global if it is global):\n  npm install ${missing.join(" ")}`,
  );
}
