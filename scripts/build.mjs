// Bundles src into dist. With --release it starts clean, and adds type declarations and licence notices.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { FOR_NODE, writeWhole } from "./build/bundle.mjs";
import { noticesFor } from "./build/notices.mjs";
import { buildPrograms } from "./build/programs.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const release = process.argv.includes("--release");

const library = build({
  ...FOR_NODE,
  entryPoints: {
    index: "src/sdk/index.ts",
    dispatch: "src/dispatch/index.ts",
    testing: "src/testing/index.ts",
    "ai-sdk": "src/providers/ai-sdk/index.ts",
  },
  outdir: "dist/lib",
  // Bundled CommonJS libraries call `require` for Node's own modules.
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
});

// Temporal loads the workflow into a sandbox without Node's modules, so it shares no chunk and has no banner.
const workflow = build({
  ...FOR_NODE,
  entryPoints: ["src/dispatch/engines/temporal/workflow.ts"],
  outdir: "dist/lib",
  splitting: false,
  minify: false,
});

const page = build({
  entryPoints: ["main.tsx", "style.css", "icon.svg"].map((name) => `src/dashboard/page/${name}`),
  loader: { ".svg": "copy" },
  outdir: "dist/dashboard",
  bundle: true,
  minify: true,
  format: "esm",
  metafile: true,
  write: false,
  logLevel: "warning",
});

const bundles = await Promise.all([library, workflow, page]);
if (release) rmSync("dist", { recursive: true, force: true });
// Chunks go first, so that no entry point names a file that is not there yet.
const isChunk = ({ path }) => /-[A-Z\d]{8}\.js$/.test(path);
const files = bundles.flatMap(({ outputFiles }) => outputFiles).toSorted((a, b) => isChunk(b) - isChunk(a));
for (const { path, contents } of files) writeWhole(path, contents);
const records = [...bundles.map(({ metafile }) => metafile), ...(await buildPrograms())];

if (release) {
  writeWhole("dist/THIRD-PARTY-NOTICES.txt", noticesFor(records.flatMap(({ inputs }) => Object.keys(inputs))));
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.types.json"], {
    stdio: "inherit",
  });
}
