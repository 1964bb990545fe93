// A worktree of a sparse checkout has the same files. Those outside the cone stay in the commit as the base has them.
import { readFileSync } from "node:fs";
import { isFile } from "../../platform/files.ts";
import { fields, joined } from "../../platform/git.ts";
import type { Workshop } from "./workshop.ts";
import type { Site, Sparseness } from "./worktree.ts";

/** Undefined if the user's checkout is a full one. */
export async function sparsenessOf({ repository: { git } }: Workshop): Promise<Sparseness | undefined> {
  const isOn = async (key: string) => (await git.attempt(["config", "--type=bool", key])).stdout.trim() === "true";
  if (!(await isOn("core.sparseCheckout"))) return undefined;
  const file = await git.run(["rev-parse", "--path-format=absolute", "--git-path", "info/sparse-checkout"]);
  if (!isFile(file)) return undefined;
  return { patterns: readFileSync(file, "utf8"), cone: await isOn("core.sparseCheckoutCone") };
}

/** Writes the files at or below `paths` that lie outside the cone. */
export async function widenTo({ git }: Site, paths: readonly string[]): Promise<void> {
  const wanted = new Set(paths);
  const isWanted = (path: string) =>
    path.split("/").some((_, at, steps) => wanted.has(steps.slice(0, at + 1).join("/")));
  const skipped = fields(await git.run(["ls-files", "-z", "-t"])).filter((line) => line.startsWith("S "));
  const input = joined(skipped.map((line) => line.slice("S ".length)).filter(isWanted));
  if (!input) return;
  await git.run(["update-index", "--no-skip-worktree", "-z", "--stdin"], { input });
  await git.run(["checkout-index", "--force", "--index", "-z", "--stdin"], { input });
}
