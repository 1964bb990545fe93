import type { Environment } from "../../../platform/process/spawn.ts";
import type { Redactor } from "../../../platform/secrets/index.ts";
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
