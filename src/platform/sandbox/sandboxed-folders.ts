// The folders in which sandboxed commands have run. What those made outlasts the session, so this record does too.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hashOf } from "../../core/util/hash.ts";
import { withParents } from "../files/files.ts";
import { gitTopOf, mainCheckoutAt } from "../git/layout.ts";
import type { Environment, Processes } from "../process/spawn.ts";
import { gafferHome, makePrivateDir } from "../state/state.ts";
import type { HarnessPlace } from "./harness-git.ts";

const recordsIn = (env: Environment) => join(gafferHome(env), "sandboxed");

/** All the checkouts of a repository share one record. */
function projectOf(folder: string): string {
  const top = gitTopOf(folder);
  return (top && mainCheckoutAt(top)) ?? folder;
}

export function recordSandboxed(env: Environment, folder: string): void {
  const project = projectOf(folder);
  writeFileSync(join(makePrivateDir(recordsIn(env)), hashOf(project)), `${project}\n`);
}

export function wasSandboxed(env: Environment, folder: string): boolean {
  if (!existsSync(recordsIn(env))) return false;
  // A command may have changed which repository the folder belongs to, so the folders around it count too.
  const around = [folder, projectOf(folder)].flatMap(withParents);
  return around.some((one) => existsSync(join(recordsIn(env), hashOf(one))));
}

/** For the harness's programs that run before or after a session. Guarded if sandboxed commands have run there. */
export async function guardedIfNeeded(plain: Processes, place: HarnessPlace): Promise<Processes> {
  if (!wasSandboxed(plain.env, place.cwd)) return plain;
  const { guardHarness } = await import("./harness-git.ts");
  return { ...plain, spawn: await guardHarness(plain, place) };
}
