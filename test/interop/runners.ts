// What the tests of the adapters share.
import { userInfo } from "node:os";
import { join } from "node:path";
import { gaffer } from "../support/cli.ts";
import { workspace } from "../support/workspace.ts";
import { check, named } from "../verify/runner-support.ts";

/** rustup keeps its toolchains in the real home, which a test does not have. */
export function project(files, env = {}) {
  const space = workspace(files);
  Object.assign(space.env, { RUSTUP_HOME: join(userInfo().homedir, ".rustup"), ...env });
  return space;
}

/** Runs the named tests of an earlier run, with the runner alone if the adapter knows how it was started. */
export function focused(space, earlier, names) {
  const tests = names.map((name) => named(earlier, name));
  return check(space, earlier.result.command, { tests, launch: earlier.launches[0] });
}

/** The built CLI's judgement of the uncommitted change. */
export async function judged(space, ...flags) {
  const { json, stdout, stderr } = await gaffer(space, ["verify", "--base", "HEAD", "--json", ...flags]);
  if (!stdout) throw new Error(stderr);
  return json().verification;
}
