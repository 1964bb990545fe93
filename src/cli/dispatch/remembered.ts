// The flags of `gaffer run`, kept for `gaffer retry`. They can hold secrets, so they are no part of the job.
import { join } from "node:path";
import { issueFolder, readStored, store } from "../../dispatch/folders.ts";
import { type Project, withAbsolutePaths } from "../../dispatch/project.ts";
import { makePrivateDir } from "../../platform/state/state.ts";
import type { SessionOptions } from "../../sdk/options.ts";
import { type DispatchFlags, dispatchOptions } from "./flags.ts";

const fileIn = (home: string, id: string) => join(makePrivateDir(issueFolder(home, id)), "options.json");

/** `--trust` is for one run, as the folder's settings may have changed by the next. */
export function remember({ home, cwd }: Project, id: string, options: SessionOptions): void {
  store(fileIn(home, id), { ...withAbsolutePaths(options, cwd), cwd, trust: undefined, builtinSkills: undefined });
}

/** The flags that are given now outrank those of before. */
export function recall(home: string, id: string, flags: DispatchFlags): SessionOptions {
  const before = readStored<SessionOptions>(fileIn(home, id)) ?? {};
  const now = withAbsolutePaths(dispatchOptions(flags), process.cwd());
  return {
    ...before,
    ...Object.fromEntries(Object.entries(now).filter(([, value]) => value !== undefined)),
    settings: [before.settings ?? [], now.settings ?? []].flat(),
    settingSources: flags.settingSources ?? before.settingSources ?? now.settingSources,
  };
}
