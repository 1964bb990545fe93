// The scripts in injected/ run inside a check's own processes. They ship as they are, through `files` in package.json.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { packageFile } from "../../platform/program.ts";
import type { Probe } from "./adapter.ts";

/** Copies one folder of injected/ to where a sandboxed check can read it, and returns the copy's path. */
export function inject({ folder }: Probe, language: string): string {
  const copy = join(folder, language);
  cpSync(packageFile(`src/verification/runners/injected/${language}`), copy, { recursive: true, force: false });
  return copy;
}

/** The option that makes JavaScript's runners report. */
export function preloadOption({ folder }: Probe): string {
  return `--require "${join(folder, "node/preload.cjs").replace(/["\\]/g, "\\$&")}"`;
}
