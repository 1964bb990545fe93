// Writing the files of a tree into a folder.
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { isFile, readStart } from "../../files/files.ts";
import { joined } from "../git.ts";
import { missingBlobs, type TreeFile } from "./content.ts";
import { type Repository, withIndex } from "./repository.ts";

const KEEP_LINE_ENDS = ["-c", "core.autocrlf=false", "-c", "core.eol=lf"];
const SAMPLE_BYTES = 8192;

/** Writes these files of `tree` into `folder`. No other file's content is read, so a partial clone fetches no other. */
export async function writeFiles(repository: Repository, tree: string, files: readonly TreeFile[], folder: string) {
  if (files.length === 0) return;
  // A script with LF line ends would no longer run with the CRLF that `core.autocrlf` asks for.
  const hasCrlf = ({ path }: TreeFile) => {
    const working = join(repository.root, path);
    return isFile(working) && readStart(working, SAMPLE_BYTES).includes("\r\n");
  };
  await withIndex(repository, async (git) => {
    const writeWith = async (settings: string[], list: readonly TreeFile[]) => {
      if (list.length === 0) return;
      const input = joined(list.map(({ path }) => path));
      await git.run([...settings, "checkout-index", "--force", `--prefix=${folder}/`, "-z", "--stdin"], { input });
    };
    const write = async (list: readonly TreeFile[]) => {
      const converted = new Set(list.filter(hasCrlf));
      const asStored = list.filter((file) => !converted.has(file));
      await writeWith([], [...converted]);
      await writeWith(KEEP_LINE_ENDS, asStored);
    };
    await git.run(["read-tree", tree]);
    await write(files).catch(async () => {
      // Of a file with secrets only the hash is stored, so the working folder's own copy stands in.
      const missing = await missingBlobs(repository, files);
      await write(files.filter(({ id }) => !missing.has(id)));
      for (const { path } of files.filter(({ id }) => missing.has(id))) {
        const source = join(repository.root, path);
        if (existsSync(source)) cpSync(source, join(folder, path), { verbatimSymlinks: true });
      }
    });
  });
}
