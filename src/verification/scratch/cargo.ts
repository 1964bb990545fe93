// Gives a scratch copy a build folder of its own for Cargo, in which other people's crates are built already.
import { cpSync, existsSync, mkdirSync, rmSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { entriesOf, isInside, readText, removeTree } from "../../platform/files/files.ts";
import { execute } from "../../platform/process/execute.ts";
import type { ResolvedRequest } from "../request.ts";
import { cloneFile } from "./copy-entry.ts";

export interface CargoBuild {
  /** From the top of the copy. */
  folder: string;
  /** Makes Cargo build the project's own crates again, whatever the files' times say. */
  forgetOwnCrates(): void;
}

/** These are large. Cargo, rustc and the linker replace them, and never write into one. */
const LINKED = /\.(rlib|rmeta|so|dylib)$|^build[-_]script[-_][^.]*$/;
const MAX_METADATA_BYTES = 64 * 2 ** 20;

/** `paths` are the project's files. Undefined if it has no crate, or Cargo cannot read it. */
export async function bringCargoBuild(
  request: ResolvedRequest,
  copy: string,
  paths: readonly string[],
): Promise<CargoBuild | undefined> {
  const { root } = request.trees;
  const workspace = await workspaceOf(request, paths);
  if (!workspace || !isInside(root, workspace.workspace_root)) return undefined;
  const { workspace_root, target_directory, build_directory = target_directory } = workspace;
  const folder = relative(root, isInside(root, target_directory) ? target_directory : join(workspace_root, "target"));
  const isForeign = foreignUnits(join(workspace_root, "Cargo.lock"));
  mkdirSync(join(copy, folder), { recursive: true });
  for (const profile of profilesIn(build_directory)) {
    // What could not be brought is built again.
    orUndefined(() => bringProfile(profile, join(copy, folder, relative(build_directory, profile)), isForeign));
  }
  const forgetOwnCrates = () => {
    for (const profile of profilesIn(join(copy, folder))) {
      for (const entry of entriesOf(profile)) if (!entry.isDirectory()) rmSync(join(profile, entry.name));
      for (const unit of foldersIn(join(profile, ".fingerprint"))) if (!isForeign(basename(unit))) removeTree(unit);
    }
  };
  return { folder, forgetOwnCrates };
}

/** Cargo knows best where it builds, since a variable or any of several files can move that folder. */
async function workspaceOf({ trees, cwd, checkProcesses, signal }: ResolvedRequest, paths: readonly string[]) {
  const crates = paths.filter((path) => basename(path) === "Cargo.toml").map((path) => dirname(join(trees.root, path)));
  crates.sort((a, b) => a.length - b.length);
  const crate = crates.findLast((folder) => isInside(folder, cwd)) ?? crates[0];
  if (!crate || !existsSync(crate)) return undefined;
  const command = "cargo metadata --no-deps --offline --format-version 1";
  const { stdout } = await execute(checkProcesses, { command, cwd: crate, signal, maxBytes: MAX_METADATA_BYTES });
  return orUndefined((): { workspace_root: string; target_directory: string; build_directory?: string } =>
    JSON.parse(stdout),
  );
}

/** Tells by its folder's name, `<crate>-<hash>`, whether a unit of the build comes from a registry or from git. */
function foreignUnits(lockFile: string): (unit: string) => boolean {
  const packages = (readText(lockFile, MAX_METADATA_BYTES) ?? "").split("[[package]]");
  const namesOf = (hasSource: boolean) =>
    new Set(packages.filter((text) => /^source =/m.test(text) === hasSource).map((text) => /"(.*)"/.exec(text)?.[1]));
  const foreign = namesOf(true);
  const own = namesOf(false);
  return (unit) => {
    const name = unit.replace(/-\w+$/, "");
    return foreign.has(name) && !own.has(name);
  };
}

const foldersIn = (folder: string) =>
  entriesOf(folder).flatMap((entry) => (entry.isDirectory() ? join(folder, entry.name) : []));

/** Such as `debug`, and `<platform>/debug`. */
function profilesIn(target: string): string[] {
  const folders = foldersIn(target).flatMap((folder) => [folder, ...foldersIn(folder)]);
  return folders.filter((folder) => foldersIn(folder).includes(join(folder, ".fingerprint")));
}

function bringProfile(from: string, to: string, isForeign: (unit: string) => boolean): void {
  const hashOf = (name: string) => /-([0-9a-f]{16})(\.|$)/.exec(name)?.[1];
  const units = entriesOf(join(from, ".fingerprint")).map(({ name }) => name);
  const hashes = new Set(units.filter(isForeign).map(hashOf));
  // The fingerprints come last, so that none vouches for output that is missing.
  for (const part of ["deps", "build", ".fingerprint"]) {
    mkdirSync(join(to, part), { recursive: true });
    for (const entry of entriesOf(join(from, part)).filter(({ name }) => hashes.has(hashOf(name)))) {
      const path = join(part, entry.name);
      const inner = entry.isDirectory() ? entriesOf(join(from, path)).map(({ name }) => join(path, name)) : [path];
      if (entry.isDirectory()) mkdirSync(join(to, path));
      for (const one of inner) bringOutput(join(from, one), join(to, one), part !== ".fingerprint");
    }
  }
}

/** Cargo compares the times of a crate's output with those of its dependencies, so they are kept. */
function bringOutput(from: string, to: string, mayLink: boolean): void {
  const stat = statSync(from);
  if (mayLink && LINKED.test(basename(from))) symlinkSync(from, to);
  else if (stat.isDirectory()) cpSync(from, to, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
  else {
    cloneFile(from, to);
    // Node drops the nanoseconds. Without the extra millisecond, a copy would be older than a linked file of its age.
    utimesSync(to, stat.atimeMs / 1000, (stat.mtimeMs + 1) / 1000);
  }
}
