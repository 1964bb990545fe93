import { mkdtempSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { removeTree } from "../files/files.ts";
import { markIsAlive, processMark } from "../files/lock.ts";
import { makePrivateDir } from "./state.ts";

/**
 * Makes a folder under `parent/tmp` for this process, which should remove it. Those that killed processes left there
 * are removed now.
 */
export function makeTemporaryFolder(parent: string): string {
  const home = makePrivateDir(join(parent, "tmp"));
  for (const name of readdirSync(home)) {
    const [owner = ""] = name.split(".");
    if (!markIsAlive(owner)) removeTree(join(home, name));
  }
  return mkdtempSync(join(home, `${processMark()}.`));
}
