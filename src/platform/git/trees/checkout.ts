// Writing the files of a tree into a folder.
import { cpSync, existsSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { joined } from "../git.ts";
import { type Change, missingBlobs, type TreeFile } from "./content.ts";
import { type Repository, withIndex } from "./repository.ts";
import { GITLINK } from "./snapshot.ts";

/** Makes the changed files in `folder` what they are in the tree `to`. No other file is touched. */
export async function writeChanges(repository: Repository, changes: readonly Change[], to: string, folder: string) {
  const files = changes.filter(({ before, after }) => before?.mode !== GITLINK && after?.mode !== GITLINK);
  for (const { path } of files.filter((change) => !change.after)) removeFile(folder, path);
  const wanted = files.flatMap((change) => change.after ?? []);
  if (wanted.length === 0) return;
  await withIndex(repository, async (git) => {
    const write = (list: readonly TreeFile[]) => {
      const input = joined(list.map(({ path }) => path));
      return git.run(["checkout-index", "--force", `--prefix=${folder}/`, "-z", "--stdin"], { input });
    };
    await git.run(["read-tree", to]);
    await write(wanted).catch(async () => {
      // Of a file with secrets only the hash is stored, so the working folder's own copy stands in.
      const missing = await missingBlobs(repository, wanted);
      await write(wanted.filter(({ id }) => !missing.has(id)));
      for (const { path } of wanted.filter(({ id }) => missing.has(id))) {
        const source = join(repository.root, path);
        if (existsSync(source)) cpSync(source, join(folder, path), { verbatimSymlinks: true });
      }
    });
  });
}

function removeFile(folder: string, path: string): void {
  rmSync(join(folder, path), { force: true });
  try {
    for (let parent = dirname(path); parent !== "."; parent = dirname(parent)) rmdirSync(join(folder, parent));
  } catch {
    // The first folder that holds something else stays.
  }
}
