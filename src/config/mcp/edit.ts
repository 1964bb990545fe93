// Adds servers to Gaffer's own files, and removes them.
import { dirname, join } from "node:path";
import { UsageError } from "../../core/errors.ts";
import { isObject, type JsonObject } from "../../core/util/json.ts";
import { isInside } from "../../platform/files/files.ts";
import { withLock } from "../../platform/files/lock.ts";
import { realPath } from "../../platform/files/real-path.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { gafferHome, makePrivateDir } from "../../platform/state/state.ts";
import { editJson, valueAt } from "../edit-json.ts";
import { readJson } from "../json.ts";
import { findProject, inMainCheckout, projectDirsOf } from "../locations.ts";
import { PROJECT_SERVERS_FILE, type ServerScope, userServersFile } from "./own-files.ts";

/** An object that maps names to servers. */
interface Place {
  scope: ServerScope;
  path: string;
  keys: string[];
}

/** Returns the file's path. */
export async function addOwnServer(
  name: string,
  server: JsonObject,
  scope: ServerScope,
  cwd: string,
  env: Environment,
) {
  const places = placesFor(cwd, env).filter((place) => place.scope === scope);
  const [place] = places;
  if (!place) throw new UsageError("This folder is no project. Use --scope user.");
  refuseLinkOutOfProject(place);
  await withFilesLocked(env, async () => {
    const [taken] = await holding(name, places);
    if (taken) throw new UsageError(`${taken.path} already has a ${scope} server named ${name}. Remove it first.`);
    // The user's file may hold tokens in headers and variables.
    await editJson(place.path, [...place.keys, name], server, scope === "project" ? undefined : 0o600);
  });
  return place.path;
}

export function ownServersNamed(name: string, cwd: string, env: Environment): Promise<Place[]> {
  return holding(name, placesFor(cwd, env));
}

export function removeOwnServer(name: string, place: Place, env: Environment): Promise<void> {
  refuseLinkOutOfProject(place);
  return withFilesLocked(env, () => editJson(place.path, [...place.keys, name], undefined));
}

/** A repository could link its file to one of the user's own. */
function refuseLinkOutOfProject({ scope, path }: Place): void {
  if (scope !== "project" || isInside(dirname(dirname(path)), realPath(path))) return;
  throw new UsageError(`${path} leads out of the project, to ${realPath(path)}. Edit that file yourself.`);
}

/** New servers go to the first place of their scope. A local one goes to the main checkout, so that worktrees share it. */
function placesFor(cwd: string, env: Environment): Place[] {
  const project = findProject(cwd, env);
  const user = userServersFile(env);
  const folders = new Set([...inMainCheckout(project, project.dir), ...projectDirsOf(project), cwd]);
  const shared = project.levels.map((level) => join(level, PROJECT_SERVERS_FILE));
  // The outer `mcpServers` key is optional.
  const inFile = (scope: ServerScope, path: string) => [["mcpServers"], []].map((keys) => ({ scope, path, keys }));
  return [
    ...[...folders].map((dir): Place => ({ scope: "local", path: user, keys: ["projects", dir, "mcpServers"] })),
    ...shared.filter((path) => realPath(path) !== realPath(user)).flatMap((path) => inFile("project", path)),
    ...inFile("user", user),
  ];
}

async function holding(name: string, places: Place[]): Promise<Place[]> {
  const found: Place[] = [];
  for (const place of places) {
    const isOuterKey = place.keys.length === 0 && ["mcpServers", "projects"].includes(name);
    const servers = valueAt(await readJson(place.path, []), place.keys);
    if (!isOuterKey && isObject(servers) && Object.hasOwn(servers, name)) found.push(place);
  }
  return found;
}

function withFilesLocked(env: Environment, work: () => Promise<void>): Promise<void> {
  return withLock(join(makePrivateDir(gafferHome(env)), "mcp.lock"), work);
}
