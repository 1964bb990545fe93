// Builds the package's own programs into dist/bin, in the form that src/platform/launcher.cts loads.
import { execFile } from "node:child_process";
import { hash } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { Script } from "node:vm";
import { build, transform } from "esbuild";
import { FOR_NODE, writeWhole } from "./bundle.mjs";
import { nameOf, startScript } from "./start-script.mjs";

const PROGRAMS = {
  cli: "src/cli/main.ts",
  child: "src/sdk/remote/main.ts",
  reaper: "src/platform/process/reaper.ts",
  "claude-guard": "src/dispatch/workers/claude/guard.ts",
};

/** Their libraries are large and seldom run, so each is one plain file, with no compiled code beside it. */
const PLAIN_PROGRAMS = {
  "cloud-login": "src/providers/clouds/login/main.ts",
  "read-pdf": "src/tools/files/programs/read-pdf.ts",
  "scale-image": "src/tools/files/programs/scale-image.ts",
};

/** Returns esbuild's records of what went in. */
export async function buildPrograms() {
  // A file's name holds the hash of its content, so a code cache can never belong to other code.
  const naming = { outdir: "dist/bin", entryNames: "[name]-[hash]" };
  const { outputFiles, metafile } = await build({ ...FOR_NODE, ...naming, entryPoints: PROGRAMS });
  const texts = new Map(outputFiles.map(({ path, text }) => [nameOf(path), text]));
  await Promise.all([...texts].map(([name, text]) => writeScript(name, text)));
  for (const [name, source] of Object.entries(PROGRAMS)) {
    const [entry] = Object.entries(metafile.outputs).find(([, { entryPoint }]) => entryPoint === source);
    const text = await startScript(entry, metafile, texts);
    const start = `./${name}-start-${hash("sha256", text).slice(0, 8)}.js`;
    await writeScript(start, text);
    const define = { START: JSON.stringify(start) };
    const { code } = await transform(readFileSync("src/platform/launcher.cts", "utf8"), { loader: "ts", define });
    writeWhole(`dist/bin/${name}.cjs`, code, 0o755);
  }
  const plain = await Promise.all(Object.entries(PLAIN_PROGRAMS).map(buildPlain));
  await warmUp().catch((error) => console.warn(`Gaffer will start more slowly, since a trial run failed: ${error}`));
  return [metafile, ...plain];
}

async function buildPlain([name, source]) {
  const { outputFiles, metafile } = await build({
    ...FOR_NODE,
    entryPoints: [source],
    outfile: `dist/bin/${name}.cjs`,
    format: "cjs",
    splitting: false,
    plugins: [],
    define: { "import.meta.url": "importMetaUrl" },
    banner: { js: '"use strict";const importMetaUrl = require("node:url").pathToFileURL(__filename).href;' },
  });
  for (const { path, contents } of outputFiles) writeWhole(path, contents);
  return metafile;
}

/** esbuild splits only ES modules, so each chunk is turned into a function afterwards. */
async function writeScript(name, text) {
  const define = { "import.meta.url": "importMetaUrl" };
  const { code } = await transform(text, {
    format: "cjs",
    minify: true,
    define,
    supported: { "dynamic-import": false },
  });
  const source = `(function(module,require,importMetaUrl){"use strict";${code}})`;
  const path = join("dist/bin", name);
  writeWhole(`${path}.cache`, new Script(source, { filename: basename(path) }).createCachedData());
  writeWhole(path, source);
}

/** V8 compiles a function when it is first called, so the caches are made again after one scripted run. */
async function warmUp() {
  const { startMockServer } = await import(pathToFileURL("dist/lib/testing.js"));
  const calls = [
    { name: "Bash", input: { command: "echo one > note" } },
    { name: "Read", input: { file_path: "note" } },
  ];
  const server = await startMockServer([{ calls }, "Done."]);
  const home = mkdtempSync(join(tmpdir(), "gaffer-build-"));
  const saveCaches = ["--require", resolve("scripts/build/save-caches.cjs")];
  const args = [...saveCaches, resolve("dist/bin/cli.cjs")];
  const env = { PATH: process.env.PATH, HOME: home, ...server.env };
  try {
    // These files make the run use the libraries for JSON with comments and for YAML.
    writeWhole(join(home, ".claude/settings.json"), '{ "env": { "SAMPLE": "1" }, "permissions": { "deny": [] } }');
    writeWhole(join(home, ".claude/skills/sample/SKILL.md"), "---\ndescription: A sample.\npaths: [a]\n---\nText.\n");
    const options = { cwd: mkdtempSync(join(home, "work-")), env, timeout: 60_000 };
    const running = promisify(execFile)(process.execPath, [...args, "-p", "Go", "--allowedTools", "Bash"], options);
    running.child.stdin.end();
    await running;
    // With no parent to talk to, a worker's process only loads its code, and exits.
    await promisify(execFile)(process.execPath, [...saveCaches, resolve("dist/bin/child.cjs")], options);
  } finally {
    await server.close();
    rmSync(home, { recursive: true, force: true });
  }
}
