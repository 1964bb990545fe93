// The checks must find what a fresh checkout of the commit has after its set-up. So whatever else lies in the worktree
// is removed, and whatever the work has touched or outdated is made again. If there is neither, nothing runs.
import { hash } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { listOf } from "../../core/util/text.ts";
import { isFolder, readText } from "../../platform/files/files.ts";
import { isCacheName } from "../../platform/files/tool-folders.ts";
import type { Change } from "../../platform/git/trees/index.ts";
import type { WorktreeContent } from "./content.ts";
import { commandsFor, describeFolder, isManifest, type PackageFolder } from "./installers/index.ts";
import { discard, takeInventory } from "./inventory.ts";
import { keepTouched, touchedAmong } from "./leftovers.ts";
import { copyAgain } from "./local-files.ts";
import { type Preparing, runInstaller, runSetUp, setUpOf, writtenSince } from "./set-up.ts";
import {
  type Inventory,
  type IssueWorkspace,
  type Item,
  type Prepared,
  updateRecord,
  type Worktree,
} from "./worktree.ts";

export interface Rebuilt {
  ranSetUp: boolean;
  /** How the set-up failed on the work. No check means anything then. */
  setUpFailure?: string;
  /** What the worker had and the checks lack, in sentences that can explain a failure. */
  explanation: string[];
  /** What the worker made that nothing made again. */
  missing: string[];
}

interface Rebuilding extends Preparing {
  /** The files that the worker changed. */
  own: readonly string[];
}

/** For a worktree that holds only the content's newest snapshot, and what was made from it. */
export async function describePrepared(
  workspace: IssueWorkspace,
  worktree: Worktree,
  content: WorktreeContent,
): Promise<Prepared> {
  return {
    tree: await content.current(),
    manifests: await manifestsDigest(workspace, worktree, content),
    items: await takeInventory(workspace, worktree, await content.extras()),
  };
}

/** With `always`, the set-up runs even if nothing shows that its result would differ. */
export async function rebuild(rebuilding: Rebuilding, { always = false } = {}): Promise<Rebuilt> {
  const { workspace, worktree, content, own } = rebuilding;
  const { prepared } = worktree;
  const made = prepared?.items ?? {};
  const found = await takeInventory(workspace, worktree, await content.extras());
  const touched = touchedAmong(found, worktree);
  const workChanged = (await content.current()) !== prepared?.tree;
  const manifestsChanged = (await manifestsDigest(workspace, worktree, content)) !== prepared?.manifests;

  const outdated = Object.entries(made).flatMap(([path, item]) => {
    if (own.includes(path)) return [];
    if (found[path]?.fingerprint !== item.fingerprint || manifestsChanged) return [path];
    return workChanged && followsSource(path, item) ? [path] : [];
  });
  const setUp =
    always || manifestsChanged || outdated.length > 0 ? await setUpOf(workspace, { again: true }) : undefined;
  // A set-up expects none of its output to be there.
  const output = setUp ? Object.keys(found).filter((path) => found[path]?.kind !== "packages") : [];
  const folders = packageFolders(rebuilding, found);
  const toRemove = [...touched, ...outdated, ...output];
  keepTouched(workspace, worktree, content, found);
  // Recorded first, so that after a crash a half-rebuilt worktree is not taken for the set-up's result.
  updateRecord(workspace, worktree, {
    prepared: toRemove.length > 0 || setUp ? undefined : prepared,
    packageFolders: folders,
  });
  discard(workspace, toRemove);
  updateRecord(workspace, worktree, { installed: copyAgain(workspace, worktree.installed, toRemove) });

  const before = await content.current();
  const setUpFailure = setUp && (await runSetUp(rebuilding, setUp));
  const installs = setUpFailure ? { ran: false, failures: [] } : await install(rebuilding, folders);
  const ran = setUp !== undefined || installs.ran;
  const kept = Object.fromEntries(Object.entries(made).filter(([path]) => !outdated.includes(path)));
  let after = prepared && { ...prepared, items: kept };
  if (ran) {
    const written = Object.entries(await writtenSince(workspace, content, before)).filter(
      ([path]) => !own.includes(path),
    );
    Object.assign(worktree.generated, Object.fromEntries(written));
    await content.snapshot();
    after = await describePrepared(workspace, worktree, content);
  }
  const succeeded = !setUpFailure && installs.failures.length === 0;
  updateRecord(workspace, worktree, {
    prepared: succeeded ? after : undefined,
    rebuilt: true,
    setUpFailure: undefined,
  });
  const now = after?.items ?? {};
  const changed = touched.filter((path) => found[path]?.kind !== "cache" && !isCacheName(basename(path)));
  const explanation = [...explain(changed, found, now), ...installs.failures];
  return { ranSetUp: setUp !== undefined, setUpFailure, explanation, missing: changed.filter((path) => !now[path]) };
}

/** Whether the base can be tried with the worktree's packages and build output. */
export async function suitsBase(
  workspace: IssueWorkspace,
  { base, prepared }: Worktree,
  content: WorktreeContent,
): Promise<boolean> {
  const fromSource = Object.entries(prepared?.items ?? {}).some(([path, item]) => followsSource(path, item));
  if (fromSource) return false;
  return (await changedManifests(workspace, base, content)).length === 0;
}

function followsSource(path: string, { kind, copiesSource }: Item): boolean {
  return kind === "packages" ? copiesSource : !isManifest(path);
}

/** A script that the set-up's command names counts as a manifest. */
async function changedManifests(workspace: IssueWorkspace, base: string, content: WorktreeContent): Promise<Change[]> {
  const command = workspace.context.config.settings.dispatch?.setup ?? "";
  const named = new Set(scriptsBehind(command, workspace.path).map((word) => basename(word)));
  const changes = await content.changes(base, await content.current());
  return changes.filter(({ path }) => isManifest(path) || named.has(basename(path)));
}

/** The words of the set-up, of the package's install scripts, and of the shell scripts that those start. */
function scriptsBehind(command: string, root: string): string[] {
  const read = (name: string) => orUndefined(() => readText(join(root, name))) ?? "";
  const wordsOf = (text: string) => text.split(/[\s;&|()<>"'=]+/);
  const installScripts = read("package.json").match(/(?<="(?:(?:pre|post)?install|prepare)"\s*:).*/g) ?? [];
  const words = new Set([command, ...installScripts].flatMap(wordsOf));
  // The loop also visits the words that are added on the way.
  for (const word of words) {
    if (word.endsWith(".sh")) for (const inner of wordsOf(read(word))) words.add(inner);
  }
  return [...words];
}

async function manifestsDigest(
  workspace: IssueWorkspace,
  { base }: Worktree,
  content: WorktreeContent,
): Promise<string> {
  const manifests = await changedManifests(workspace, base, content);
  const text = JSON.stringify(manifests.map(({ path, after }) => [path, after?.id]));
  return hash("sha256", text);
}

/** Those of earlier attempts count too, since their installation may have failed. */
function packageFolders({ workspace, worktree }: Rebuilding, found: Inventory): PackageFolder[] {
  const paths = Object.keys(found).filter((path) => found[path]?.kind === "packages" && !isCacheName(basename(path)));
  const earlier = (worktree.packageFolders ?? []).filter(({ path }) => !paths.includes(path));
  const folders = [...earlier, ...paths.map((path) => describeFolder(workspace.path, path, workspace.context.env))];
  return folders.sort((a, b) => a.path.split("/").length - b.path.split("/").length);
}

/** Makes the folders that the set-up did not. */
async function install(rebuilding: Rebuilding, folders: readonly PackageFolder[]) {
  const { workspace } = rebuilding;
  const done = new Set<string>();
  const failures: string[] = [];
  for (const folder of folders) {
    const path = join(workspace.path, folder.path);
    if (!existsSync(dirname(path)) || holdsPackages(path)) continue;
    for (const command of commandsFor(workspace.path, folder, workspace.context.env)) {
      const key = JSON.stringify([command.words, command.cwd]);
      if (done.has(key)) continue;
      done.add(key);
      const failure = await runInstaller(rebuilding, command);
      if (failure && !command.isOptional) failures.push(failure);
    }
  }
  return { ran: done.size > 0, failures };
}

function holdsPackages(path: string): boolean {
  return isFolder(path) ? readdirSync(path).some((name) => !isCacheName(name)) : existsSync(path);
}

function explain(changed: string[], found: Inventory, now: Inventory): string[] {
  const named = (paths: string[]) => listOf(paths.map((path) => (found[path]?.isFolder ? `${path}/` : path)));
  const folders = changed.filter((path) => found[path]?.kind === "packages");
  const output = changed.filter((path) => !folders.includes(path));
  const lost = output.filter((path) => !now[path]);
  const remade = output.filter((path) => now[path]);
  const installed = new Set(Object.values(now).flatMap(({ packages }) => packages));
  const undeclared = folders.flatMap((path) => found[path]?.packages ?? []).filter((name) => !installed.has(name));
  return [
    folders.length > 0 &&
      `The commit lacks ${named(folders)}, which the worker changed, so the checks had only the packages that the ` +
        "commit declares, freshly installed.",
    undeclared.length > 0 &&
      `That installed no ${listOf(undeclared)}. Declare what the work needs in the project's manifest and lock file.`,
    lost.length > 0 &&
      `The commit lacks ${named(lost)}, which the worker made and no set-up makes, so the checks did without.`,
    remade.length > 0 && `The worker changed ${named(remade)}, which the set-up made again for the checks.`,
  ].filter((sentence) => sentence !== false);
}
