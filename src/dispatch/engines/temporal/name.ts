// Machines work together when they agree on the fleet's name, which prefixes its workflows and task queues.
import { basename, resolve } from "node:path";
import { hashOf } from "../../../core/util/hash.ts";
import { safeName } from "../../pick.ts";

/** The same for every spelling of one remote: over ssh or https, with a login or without. */
export function fleetNameOf(remote: string, root: string): string {
  const [, host, path = remote] =
    /^(?!file:)[a-z+]+:\/\/(?:[^/]*@)?(\[[^\]]+\]|[^/:]+)[^/]*(\/.*)$/i.exec(remote) ??
    /^(?:[^/:]*@)?([^/:]+):(?!\/\/)(.*)$/.exec(remote) ??
    [];
  const place = host
    ? `${host}/${path.replace(/^\/+/, "")}`.toLowerCase()
    : resolve(root, path.replace(/^file:\/\//, ""));
  const repository = place.replace(/\/?(\.git)?\/*$/, "");
  return `gaffer-${safeName(basename(repository))}-${hashOf(repository).slice(-8)}`;
}
