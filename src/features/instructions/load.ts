// Loads CLAUDE.md, AGENTS.md and rules, with what they import.
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { openYamlCache, type YamlCache } from "../../config/definitions/yaml.ts";
import { findProject } from "../../config/locations.ts";
import type { Config, Problem } from "../../config/types.ts";
import { userErrorMessage } from "../../core/errors.ts";
import { isFolder, isInsideAny, readStrictText } from "../../platform/files/files.ts";
import { realIfPresent } from "../../platform/files/real-path.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { expandHome } from "../../platform/state/state.ts";
import { foldersDownTo, type InstructionLocation, locationsIn, managedLocations, userLocations } from "./locations.ts";
import { readGlobs, readInstructionText } from "./markdown.ts";

const MAX_IMPORT_DEPTH = 4;

export interface InstructionFile extends Omit<InstructionLocation, "isRule"> {
  text: string;
  /** Set for a rule that waits until a matching file is touched, and for what it imports. */
  globs?: string[];
  importedBy?: string;
}

export interface Instructions {
  /** In the order of loading. Those without `globs` are in force at once. */
  files: InstructionFile[];
  problems: Problem[];
}

/** Whether the permission rules let the model see a file. */
export type MayRead = (path: string) => Promise<boolean>;

interface LoadState extends Instructions {
  config: Config;
  env: Environment;
  mayRead: MayRead | undefined;
  /** Each file's real path, with the globs under which it was loaded. */
  visited: Set<string>;
  yaml: YamlCache;
}

/** The instructions of the user, of the working folder and all above it, and last the administrator's, which win. */
export async function loadInstructions(
  config: Config,
  cwd: string,
  env: Environment,
  mayRead?: MayRead,
): Promise<Instructions> {
  const folders = config.sources.length > 0 ? foldersDownTo(cwd, findProject(cwd, env)) : [];
  const instructions = await load({ config, env, mayRead }, (problems) => [
    ...userLocations(config, env, problems),
    ...folders.flatMap((folder) => locationsIn(folder, config, env, problems)),
    ...managedLocations(config, problems),
  ]);
  const inline = config.layers.find(({ scope, settings }) => scope === "managed" && settings.claudeMd);
  const text = inline?.settings.claudeMd;
  if (text) instructions.files.push({ path: inline.path, scope: "managed", root: config.projectDir, text });
  return instructions;
}

/** The instructions of one subfolder. */
export function loadFolderInstructions(config: Config, folder: string, env: Environment, mayRead?: MayRead) {
  return load({ config, env, mayRead }, (problems) => locationsIn(folder, config, env, problems));
}

async function load(
  inputs: Pick<LoadState, "config" | "env" | "mayRead">,
  findLocations: (problems: Problem[]) => InstructionLocation[],
): Promise<Instructions> {
  const yaml = openYamlCache(inputs.config.yamlCache);
  const state: LoadState = { ...inputs, files: [], problems: [], visited: new Set(), yaml };
  for (const location of findLocations(state.problems)) await include(state, location, 0);
  yaml.save();
  return { files: state.files, problems: state.problems };
}

async function include(
  state: LoadState,
  entry: InstructionLocation & Partial<InstructionFile>,
  depth: number,
): Promise<void> {
  const { isRule, ...location } = entry;
  const { path, importedBy } = location;
  if (!existsSync(path)) return;
  const real = realIfPresent(path);
  const visit = location.globs ? `${real}\0${location.globs}` : real;
  if (state.visited.has(real) || state.visited.has(visit)) return;
  const skip = (why: string, fix: string) => {
    const subject = importedBy ? `Its import of ${path}` : "It";
    state.problems.push({ path: importedBy ?? path, message: `${subject} is skipped: ${why}`, fix });
  };
  if (depth > MAX_IMPORT_DEPTH) return skip(`imports go ${MAX_IMPORT_DEPTH} levels deep.`, "Import it nearer the top.");
  if (needsTrust(state.config, location, real)) {
    return skip(`${real} lies outside the project, which is not trusted.`, "Run `gaffer trust`, or pass --trust.");
  }
  // A link can lead anywhere, so it counts as an import.
  if ((importedBy || real !== path) && state.mayRead && !(await state.mayRead(path))) {
    return skip("the permission rules forbid reading it.", "Remove the import or link, or change the Read rule.");
  }
  let written: string;
  try {
    written = readStrictText(path) ?? "";
  } catch (error) {
    return skip(userErrorMessage(error), "Correct it, or move it away.");
  }

  state.visited.add(visit);
  const { body, globs = location.globs } = isRule ? await readRule(state, path, written) : { body: written };
  const { text, imports } = readInstructionText(body);
  if (text) state.files.push({ ...location, text, ...(globs && { globs }) });
  for (const name of imports) {
    const target = findImport(state, path, name);
    if (target) await include(state, { ...location, globs, path: target, importedBy: path }, depth + 1);
  }
}

function needsTrust({ trusted, projectDirs }: Config, { scope, root }: InstructionLocation, real: string) {
  const inProject = scope === "project" || scope === "local";
  return !trusted && inProject && !isInsideAny([root, ...projectDirs], real);
}

async function readRule(state: LoadState, path: string, text: string): Promise<{ body: string; globs?: string[] }> {
  if (!text.includes("---")) return { body: text };
  const { parseFrontMatter } = await import("../../config/definitions/front-matter.ts");
  const { data, body, problems } = await parseFrontMatter(text, state.yaml.read);
  // A rule whose `paths` cannot be read is always in force, which loses nothing.
  for (const message of problems) state.problems.push({ path, message, fix: "Correct the front matter." });
  const globs = readGlobs(Object.entries(data).find(([key]) => key.toLowerCase() === "paths")?.[1]);
  return { body, globs: globs.length > 0 ? globs : undefined };
}

/** Most `@` words name people or packages, so a missing file is reported only if the word looks like a path. */
function findImport({ env, problems }: LoadState, importer: string, name: string): string | undefined {
  const bare = name.replace(/#.*/, "").replace(/[.,;:!?)\]*_]+$/, "");
  const bases = [...new Set([dirname(importer), dirname(realIfPresent(importer))])];
  const found = [name, bare]
    .flatMap((one) => bases.map((base) => resolve(base, expandHome(one, env))))
    .find(existsSync);
  if (found) return isFolder(found) ? undefined : found;
  if (/^(\.{1,2}|~)\/|\.md$/.test(bare)) {
    const fix = "Correct the path, or put it in backticks.";
    problems.push({ path: importer, message: `Its import @${bare} does not exist.`, fix });
  }
  return undefined;
}
