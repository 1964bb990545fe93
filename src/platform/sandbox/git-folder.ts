// Many installs also set up git hooks, through `git config` or a file in .git/hooks, and fail if they cannot.
// So in unattended work each command gets a stand-in for the shared git folder, and what it changes there is dropped.
import { constants, cpSync, mkdirSync, mkdtempSync, readdirSync, readlinkSync, symlinkSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { isFile, isFolder, isInside } from "../files.ts";
import { realPath } from "../real-path.ts";
import { foldersIn, type GitLayout } from "./repository.ts";
import { type Zone, zonesOf } from "./zones.ts";

const FILES = ["HEAD", "config", "packed-refs", "shallow"];
const COPYING = {
  recursive: true,
  verbatimSymlinks: true,
  mode: constants.COPYFILE_FICLONE,
  filter: (path: string) => !path.endsWith(".sample"),
};

/** For a linked worktree. The stand-in goes when the worktree does, since a command may leave a server running. */
export function withGitFolderStandIn({ shared, standIns }: GitLayout, zones: readonly Zone[]): readonly Zone[] {
  const zoneAt = (path: string) => zones.findLast((zone) => zone.path === path);
  if (zoneAt(shared)?.access !== "read") return zones;
  const standIn = mkdtempSync(join(standIns, "git-"));
  const copied: string[] = [];
  for (const name of FILES) {
    const path = join(shared, name);
    if (!isFile(path)) continue;
    const zone = zoneAt(realPath(path));
    if (zone?.access === "none") continue;
    cpSync(zone?.standIn ?? realPath(path), join(standIn, name), COPYING);
    copied.push(path);
  }
  const hooks = join(shared, "hooks");
  const guardsAHook = zones.some(({ path }) => path !== hooks && isInside(hooks, path));
  if (!guardsAHook && zoneAt(hooks)?.access !== "none") {
    if (isFolder(hooks)) cpSync(realPath(hooks), join(standIn, "hooks"), COPYING);
    else mkdirSync(join(standIn, "hooks"));
    copied.push(hooks);
  }
  for (const entry of readdirSync(shared, { withFileTypes: true })) {
    const path = join(shared, entry.name);
    if (entry.isSymbolicLink() && !copied.includes(path)) symlinkSync(readlinkSync(path), join(standIn, entry.name));
  }

  // Every other folder stays the real one. So must any that leads to a zone, or it would count as writable.
  const towardsZones = zones
    .filter(({ path }) => path !== shared && isInside(shared, path))
    .map(({ path }) => join(shared, relative(shared, path).split(sep)[0] ?? ""));
  const real = [...foldersIn(shared), ...towardsZones].filter((path) => !copied.includes(path) && !zoneAt(path));
  return [
    ...zones.filter(({ path }) => !copied.includes(path)),
    ...zonesOf("read", real),
    { path: shared, access: "write", standIn },
  ];
}
