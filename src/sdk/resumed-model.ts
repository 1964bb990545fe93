// A session in a cloud, or on the user's own server, stays there when it is resumed. Its model is read before the
// settings are, because it decides what an untrusted project may name and which variables commands go without.
import { notesOf } from "../core/log/topic.ts";
import type { Environment } from "../platform/process/spawn.ts";
import { readLogFile } from "../platform/state/log-file.ts";
import { findSession } from "../platform/state/sessions.ts";
import { modelChoice } from "../providers/extension.ts";
import { isAtVendor } from "../providers/names.ts";
import type { SessionOptions } from "./options.ts";

/** The options that say which session goes on, and with which model. Undefined if its model need not be kept. */
export function resumedModel({ model, store, resume }: SessionOptions, env: Environment, cwd: string) {
  if (model !== undefined) return undefined;
  const stored = resume && !store ? findSession(env, cwd, resume === true ? undefined : resume) : undefined;
  const entries = stored ? readLogFile(stored.path, '"topic":"model"') : (store?.existing ?? []);
  const recorded = notesOf(modelChoice, entries).at(-1)?.model;
  if (typeof recorded !== "string" || isAtVendor(recorded)) return undefined;
  // By its id, since another session may be the latest by the time that the log is opened.
  return { model: recorded, resume: stored?.id ?? resume };
}
