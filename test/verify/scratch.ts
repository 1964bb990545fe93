import { execFileSync } from "node:child_process";
import { openTrees } from "../../src/platform/git/trees/index.ts";
import { createProcesses } from "../../src/platform/process/spawn.ts";
import { durableState } from "../../src/platform/state/state.ts";
import { withScratch } from "../../src/verification/scratch/scratch-copy.ts";

/** Gives `use` the trees of HEAD and of the files, and a shell in the scratch copy. Its output is made one line. */
export async function inScratch({ env, cwd }, command, use) {
  const processes = createProcesses(env);
  try {
    const trees = await openTrees(processes, cwd, durableState(env, cwd, "test"));
    const work = await trees.snapshot();
    const base = await trees.resolve("HEAD");
    const request = { trees, cwd, processes, checkProcesses: processes, checks: [{ command }], checkedAt: Date.now() };
    return await withScratch(request, { ignored: await trees.ignored(), hidden: [], built: [] }, (scratch) => {
      async function sh(tree, script) {
        const place = await scratch.checkOut(tree);
        const options = { cwd: place.cwd, env: { ...env, ...place.env }, encoding: "utf8" };
        return execFileSync("bash", ["-ec", script], options).trim().replace(/\s+/g, " ");
      }
      return use({ base, work, sh });
    });
  } finally {
    await processes.close();
  }
}
