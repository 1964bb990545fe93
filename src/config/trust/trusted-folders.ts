// Which folders the user trusts.
import { dirname, join } from "node:path";
import { UsageError } from "../../core/errors.ts";
import { isObject, type JsonObject } from "../../core/util/json.ts";
import { isFolder, isInside, withParents, writeAtomically } from "../../platform/files/files.ts";
import { withLock } from "../../platform/files/lock.ts";
import { realIfPresent } from "../../platform/files/real-path.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { gafferHome, makePrivateDir } from "../../platform/state/state.ts";
import { ConfigFileError, objectOf, readJson } from "../json.ts";
import { findProject, type Project } from "../locations.ts";
import type { Problem } from "../types.ts";
import type { ClaudeState } from "./claude-state.ts";

const VERSION = 1;

const trustFile = (env: Environment) => join(gafferHome(env), "trust.json");

/**
 * Gaffer's nearest record decides, so that a revocation holds against a trusted parent and against
 * Claude Code's record. A linked worktree has the trust of its main checkout.
 */
export async function isTrusted(project: Project, env: Environment, claude: ClaudeState, problems: Problem[]) {
  const records = await readRecords(trustFile(env)).catch((error): undefined => {
    if (!(error instanceof ConfigFileError)) throw error;
    problems.push({ ...error.problem, message: `${error.problem.message} No folder counts as trusted.` });
  });
  if (!records) return false;
  const folders = [project.main, project.root].flatMap((folder) => (folder ? withParents(folder) : []));
  // The worktree's own parents come last, as they may say nothing about the repository.
  const recorded = folders.map((folder) => records[folder]).find((record) => typeof record === "boolean");
  return recorded ?? folders.some((folder) => objectOf(claude.projects[folder]).hasTrustDialogAccepted === true);
}

/**
 * Records that the project which holds `folder` is trusted, with all below it, or that it no longer is.
 * Returns the folder that was recorded: the root of the repository, or of a worktree's main checkout.
 */
export async function trustFolder(folder: string, env: Environment, { revoke = false } = {}): Promise<string> {
  if (!isFolder(folder)) throw new UsageError(`There is no folder ${folder}. Name one that exists.`);
  const project = findProject(realIfPresent(folder), env);
  const root = project.main ?? project.root;
  const file = trustFile(env);
  makePrivateDir(dirname(file));
  await withLock(`${file}.lock`, async () => {
    const earlier = Object.entries(await readRecords(file));
    const kept = revoke ? earlier.filter(([recorded]) => !isInside(root, recorded)) : earlier;
    const folders = { ...Object.fromEntries(kept), [root]: !revoke };
    writeAtomically(file, `${JSON.stringify({ version: VERSION, folders }, null, 2)}\n`);
  });
  return root;
}

async function readRecords(file: string): Promise<JsonObject> {
  const stored = await readJson(file, []);
  if (!stored) return {};
  if (stored.version === VERSION && isObject(stored.folders)) return stored.folders;
  throw new ConfigFileError(file, `It is not in format version ${VERSION}.`, "Update Gaffer, or move the file away.");
}
