import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { lazyPackages } from "./lazy-packages.mjs";

const manifest = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
const unbundled = { ...manifest.dependencies, ...manifest.optionalDependencies, ...manifest.peerDependencies };

/** esbuild's options for all that runs in Node. */
export const FOR_NODE = {
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  mainFields: ["module", "main"],
  // These have native parts, or are the user's to install.
  external: Object.keys(unbundled).filter((name) => name !== "zod"),
  plugins: [lazyPackages],
  metafile: true,
  write: false,
  logLevel: "warning",
};

/** Each file appears whole, so that a Gaffer that is running never loads half a build. */
export function writeWhole(path, contents, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, contents, { mode });
  renameSync(`${path}.${process.pid}`, path);
}
