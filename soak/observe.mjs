// What is on disk, read with git and the file system alone.
import { existsSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { jsonOf } from "./cli.mjs";
import { sh } from "./shell.mjs";
import { CHECK } from "./world.mjs";

/** Maps each file's path to its text, and each folder's to "". */
function filesIn(root, folder = root) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.name === ".git") return [];
    const name = relative(root, path);
    return entry.isDirectory() ? [[name, ""], ...filesIn(root, path)] : [[name, readFileSync(path, "utf8")]];
  });
}

export const checkoutOf = ({ cwd }) => new Map(filesIn(cwd));

/** The names whose content differs between two such maps. */
export const differing = (before, after) =>
  [...new Set([...before.keys(), ...after.keys()])].filter((name) => before.get(name) !== after.get(name));

export async function belongingsOf(world) {
  const git = "git symbolic-ref HEAD; git rev-parse HEAD refs/stash; git ls-files --stage; cat .git/config";
  return {
    checkout: checkoutOf(world),
    home: new Map(filesIn(world.home)),
    git: await sh(world, `(${git}) 2>&1 || true`),
  };
}

export function logsIn({ state }) {
  const inside = (folder) => (existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : []);
  const sessions = inside(join(state, "workspaces")).flatMap((workspace) => inside(join(workspace, "sessions")));
  return sessions
    .map((folder) => join(folder, "log.jsonl"))
    .filter(existsSync)
    .map((path) => {
      const bytes = readFileSync(path);
      const entries = bytes
        .toString()
        .split("\n")
        .flatMap((line) => jsonOf(line) ?? []);
      return { path, id: basename(dirname(path)), bytes, entries };
    });
}

/**
 * The tree of a commit or else of the checkout, and whether the user's original check passes on a copy of it. The
 * checkout's untracked files among `leftOut` are not in it.
 */
export async function examine(world, commit, leftOut = []) {
  const copy = mkdtempSync(join(world.root, "copy-"));
  writeFileSync(`${copy}.sh`, CHECK);
  const script = `
    export GIT_INDEX_FILE="$1.index" GIT_OBJECT_DIRECTORY="$1.objects" GIT_ALTERNATE_OBJECT_DIRECTORIES="$PWD/.git/objects"
    mkdir "$1.objects"
    git read-tree "\${2:-HEAD}"
    [ -n "$2" ] || git add -A . ':!*.tmp'
    [ -n "$2" ] || printf '%s\\n' "$3" | while read -r name; do [ -z "$name" ] || git reset -q HEAD -- "$name"; done
    git write-tree
    git checkout-index -a --prefix="$1/"
    cd "$1"; sh "$1.sh" >/dev/null && echo passes || echo fails`;
  const [tree, check] = (await sh(world, script, copy, commit ?? "", leftOut.join("\n"))).split("\n");
  return { tree, passes: check === "passes" };
}

/** The text of each note, wherever a user would find it: in the checkout, a worktree that git lists, or a branch. */
export function notesIn(world) {
  const script = `
    git worktree list --porcelain | sed -n 's/^worktree //p' | while read -r folder; do cat "$folder"/notes/* || true; done
    git grep -h '' $(git for-each-ref --format='%(refname)' refs/heads) -- notes || true`;
  return sh(world, script);
}
