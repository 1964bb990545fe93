// Finds the objects of a tree store that nothing needs. It reads git's loose objects itself, since git cannot walk a
// store without the repositories that it borrows from, and those may be gone.
import { readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { constants, inflateSync } from "node:zlib";
import { entriesOf, readStart } from "../../files/files.ts";

/** Enough compressed bytes for an object's header. */
const HEADER_BYTES = 1024;

/**
 * The objects written before `cutoff` that cannot be reached from the roots, from a newer object, or from the index of a
 * folder outside git. `findRoots` is called only if there are such old objects.
 */
export async function unreachableObjects(store: string, cutoff: number, findRoots: () => Promise<string[]>) {
  const pathOf = (id: string) => join(store, "objects", id.slice(0, 2), id.slice(2));
  // git renews an object's time whenever it would write it again.
  const isOld = (id: string) => (statSync(pathOf(id), { throwIfNoEntry: false })?.mtimeMs ?? cutoff) < cutoff;
  const unvisited = new Set<string>();
  const recent: string[] = [];
  for (const { name: prefix } of entriesOf(join(store, "objects"))) {
    await yieldToEventLoop();
    const ids = entriesOf(join(store, "objects", prefix)).map(({ name }) => prefix + name);
    for (const id of ids.filter((one) => /^[0-9a-f]{40,64}$/.test(one))) {
      unvisited.add(id);
      if (!isOld(id)) recent.push(id);
    }
  }
  /** Adds each object to `visited` after all that it holds. */
  async function visit(ids: Iterable<string>, visited: string[] = []): Promise<string[]> {
    for (const id of ids) {
      if (!unvisited.delete(id)) continue;
      await yieldToEventLoop();
      await visit(childrenOf(pathOf(id), id.length / 2), visited);
      visited.push(id);
    }
    return visited;
  }
  const hasOld = recent.length < unvisited.size;
  if (hasOld) await visit([...recent, ...(await findRoots()), ...inIndexes(store, unvisited)]);
  // Parents go first, so that an interrupted removal leaves no tree with a part missing.
  const unreachable = hasOld ? (await visit(unvisited)).reverse() : [];
  return {
    paths: unreachable.map(pathOf),
    async remove() {
      for (const id of unreachable) {
        await yieldToEventLoop();
        if (isOld(id)) rmSync(pathOf(id), { force: true });
      }
    },
  };
}

/** After its header, a tree has a mode and a name, a NUL and a binary id for each entry. A blob has no children. */
function childrenOf(path: string, idBytes: number): string[] {
  const start = inflateSync(readStart(path, HEADER_BYTES), { finishFlush: constants.Z_SYNC_FLUSH });
  if (start.toString("latin1", 0, 5) !== "tree ") return [];
  const tree = inflateSync(readFileSync(path));
  const children: string[] = [];
  for (let nul = tree.indexOf(0, tree.indexOf(0) + 1); nul >= 0; nul = tree.indexOf(0, nul + 1 + idBytes))
    children.push(tree.toString("hex", nul + 1, nul + 1 + idBytes));
  return children;
}

/** A snapshot does not write again what a saved index names. Any id whose first four bytes occur in one counts. */
function inIndexes(store: string, ids: ReadonlySet<string>): string[] {
  const startOf = (id: string) => Number.parseInt(id.slice(0, 8), 16);
  const unseen = new Set([...ids].map(startOf));
  for (const { name } of entriesOf(store).filter((entry) => entry.name.startsWith("folder-"))) {
    if (!entriesOf(join(store, name)).some((entry) => entry.name === "index")) continue;
    const index = readFileSync(join(store, name, "index"));
    for (let at = 0; at + 4 <= index.length; at++) unseen.delete(index.readUInt32BE(at));
  }
  return [...ids].filter((id) => !unseen.has(startOf(id)));
}
