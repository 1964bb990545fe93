// The engine for many machines: one Temporal workflow per issue. Its packages are the user's to install.
import { createRequire } from "node:module";
import { UsageError } from "../../../core/errors.ts";
import type { Environment } from "../../../platform/process/spawn.ts";
import type { Redactor } from "../../../platform/secrets/index.ts";
import type { Engine } from "../../engine.ts";
import type { Board } from "../../job.ts";

export interface Fleet {
  /** The real path of this machine's clone. */
  root: string;
  /** The dispatcher's folder for this repository. */
  home: string;
  /** Holds Temporal's variables. */
  env: Environment;
  /** Where a board's work travels, with the environment that lets git in. Without an answer, it is `origin`. */
  remoteOf?(board: Board): Promise<{ url: string; env: Environment } | undefined>;
  /** Work that adds one of its secrets is not pushed. By default it knows those of `env`. */
  redactor?: Redactor;
  warn?(text: string): void;
  /** A machine that is silent for this long is lost. It holds for the jobs that this engine claims. */
  lostAfterMs: number;
}

const PACKAGES = ["activity", "client", "envconfig", "worker", "workflow"].map((name) => `@temporalio/${name}`);

/**
 * Steps need not know of other machines, but for this: a job's earlier attempts may have run
 * elsewhere. The engine fetches their commits first, so `latest(job, "commit")`, `latest(job, "base")`
 * and `job.after` are in the clone, while the branch and the worktree may be absent or behind.
 */
export async function temporalEngine(fleet: Fleet): Promise<Engine> {
  const missing = PACKAGES.filter((name) => !isInstalled(name));
  if (missing.length === 0) return (await import("./engine.ts")).openEngine(fleet);
  throw new UsageError(
    "The Temporal engine needs packages that a plain install leaves out. Add them where Gaffer is installed " +
      `(with --global if it is global):\n  npm install ${missing.join(" ")}`,
  );
}

function isInstalled(name: string): boolean {
  try {
    return Boolean(createRequire(import.meta.url).resolve(name));
  } catch {
    return false;
  }
}
