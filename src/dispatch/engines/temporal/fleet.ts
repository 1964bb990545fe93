// A fleet is the machines that work on one repository through one Temporal server.
import { basename, resolve } from "node:path";
import { hashOf } from "../../../core/util/hash.ts";
import type { Environment } from "../../../platform/process/spawn.ts";
import type { Redactor } from "../../../platform/secrets/index.ts";
import type { Board } from "../../job.ts";
import { safeName } from "../../pick.ts";

export interface FleetOptions {
  /** The real path of this machine's clone. */
  root: string;
  /** The dispatcher's folder for this repository. */
  home: string;
  /** Holds Temporal's variables. */
  env: Environment;
  /** The git remote through which machines share a board's commits, with its login. By default it is `origin`. */
  remoteOf?(board: Board): Promise<{ url: string; env: Environment } | undefined>;
  /** Work that adds one of its secrets is not pushed. By default it knows those of `env`. */
  redactor?: Redactor;
  warn?(text: string): void;
  /** A machine that is silent for this long counts as lost. It applies to the jobs that this engine queues. */
  lostAfterMs: number;
}

/**
 * The prefix of the fleet's workflows and task queues. It is the same for every spelling of one remote: over ssh or
 * https, with a login or without.
 */
export function fleetNameOf(remote: string, root: string): string {
  const [, host, path = remote] =
    /^(?!file:)[a-z+]+:\/\/(?:[^/]*@)?(\[[^\]]+\]|[^/:]+)[^/]*(\/.*)$/i.exec(remote) ??
    /^(?:[^/:]*@)?([^/:]+):(?!\/\/)(.*)$/.exec(remote) ??
    [];
  const location = host
    ? `${host}/${path.replace(/^\/+/, "")}`.toLowerCase()
    : resolve(root, path.replace(/^file:\/\//, ""));
  const repository = location.replace(/\/?(\.git)?\/*$/, "");
  return `gaffer-${safeName(basename(repository))}-${hashOf(repository).slice(-8)}`;
}
