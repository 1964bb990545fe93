// The fingerprint of a large repository with some work in it, beside `git status`.
import { execFileSync } from "node:child_process";
import { mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";
import { inScratch, median } from "../support/measure.mjs";

const FOLDERS = 500;
const FILES_IN_EACH = 100;
const ROUNDS = 11;
const SOURCES = ["git/trees/index.ts", "process/spawn.ts", "state/state.ts"];

/** The package does not export these, so they are bundled here. */
async function loadPlatform(outfile) {
  const contents = SOURCES.map((path) => `export * from "./${path}";`).join("\n");
  const resolveDir = fileURLToPath(new URL("../../src/platform", import.meta.url));
  await build({ stdin: { contents, resolveDir }, outfile, bundle: true, platform: "node", format: "esm" });
  return import(pathToFileURL(outfile).href);
}

function fill(cwd) {
  // git reads again whatever is as new as its index, which in a real repository is next to nothing.
  const yesterday = Date.now() / 1000 - 86_400;
  for (let folder = 0; folder < FOLDERS; folder++) {
    mkdirSync(join(cwd, `part-${folder}`));
    for (let file = 0; file < FILES_IN_EACH; file++) {
      const path = join(cwd, `part-${folder}`, `module-${file}.js`);
      writeFileSync(path, `export const value = ${file};\n`);
      utimesSync(path, yesterday, yesterday);
    }
  }
}

async function timed(work) {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

export default function fingerprint() {
  return inScratch({}, async ({ root, cwd, env }) => {
    const git = (...args) => execFileSync("git", ["-c", "gc.auto=0", ...args], { cwd, env });
    fill(cwd);
    git("add", "-A");
    git("commit", "-qm", "Fill");
    const { createProcesses, durableState, openTrees } = await loadPlatform(join(root, "platform.mjs"));
    const processes = createProcesses(env);
    try {
      const trees = await openTrees(processes, cwd, durableState(env, cwd, "bench"));
      const status = [];
      const snapshot = [];
      const seen = new Set();
      for (let round = 0; round < ROUNDS; round++) {
        for (const name of ["part-7/module-7.js", "part-9/new.js"]) writeFileSync(join(cwd, name), `// ${round}\n`);
        status.push(await timed(() => git("status", "--porcelain")));
        snapshot.push(await timed(async () => seen.add(await trees.snapshot())));
      }
      if (seen.size !== ROUNDS) throw new Error("The fingerprint missed an edit.");
      const files = `${(FOLDERS * FILES_IN_EACH).toLocaleString("en")} files`;
      return [
        { name: `git status, ${files}`, value: median(status), unit: "ms" },
        { name: `Fingerprint, ${files}`, value: median(snapshot), unit: "ms" },
        { name: "Fingerprint over git status", value: median(snapshot) / median(status), unit: "times", limit: 4 },
      ];
    } finally {
      await processes.close();
    }
  });
}
