// Work must not choose its own check. These find where it has changed the command that is detected, or the settings.
import { existsSync, mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parse } from "jsonc-parser";
import { listOf } from "../../core/util/text.ts";
import type { Verification } from "../../core/verification.ts";
import { isInside, removeTree } from "../../platform/files/files.ts";
import { detectCheck, isProven } from "../../verification/index.ts";
import type { Checkout, VerifyFlags } from "./checkout.ts";

const PROJECT_SETTINGS = /(^|\/)\.(gaffer|claude)\/settings(\.local)?\.json$/;
/** Below the folder itself, a check is detected only from these. */
const TELLS_CHECK = /^(tests?\/.*\.(py|dart)$|\.fvm\/)/;

/** The base's test command, if the change would make Gaffer detect another. */
export async function checkOfBase({ trees, cwd, processes }: Checkout, base: string, tree: string) {
  const changed = (await trees.changes(base, tree)).map(({ path }) => path);
  const matters = (path: string) => {
    const file = join(trees.root, path);
    return isInside(dirname(file), cwd) || TELLS_CHECK.test(relative(cwd, file));
  };
  if (!changed.some(matters)) return undefined;
  // What a sparse checkout leaves out stays out, since a partial clone would have to fetch it.
  const isAtHand = (path: string) => changed.includes(path) || existsSync(join(trees.root, path));
  async function detectIn(version: string) {
    const copy = mkdtempSync(join(processes.env.TMPDIR || tmpdir(), "gaffer-base-"));
    try {
      const files = (await trees.files(version)).filter(({ path }) => matters(path) && isAtHand(path));
      await trees.checkout(version, files, copy);
      mkdirSync(join(copy, ".git"));
      return detectCheck(join(copy, relative(trees.root, cwd)));
    } finally {
      removeTree(copy);
    }
  }
  const before = await detectIn(base);
  return before === (await detectIn(tree)) ? undefined : before;
}

/** The settings files in which the change alters what is checked, or with which variables. */
export async function changedRules({ trees }: Checkout, base: string, tree: string): Promise<string[]> {
  async function rulesIn(at: string, path: string) {
    const settings = parse((await trees.read(at, path)) ?? "");
    return [settings?.verify, settings?.env];
  }
  const changed = (await trees.changes(base, tree)).map(({ path }) => path);
  const files: string[] = [];
  for (const path of changed.filter((one) => PROJECT_SETTINGS.test(one))) {
    if (!isDeepStrictEqual(await rulesIn(base, path), await rulesIn(tree, path))) files.push(path);
  }
  return files;
}

/** The checks ran under the new settings, so those settings cannot be what accepts them. */
export function withOwnRules(measured: Verification, files: string[], flags: VerifyFlags): Verification {
  if (files.length === 0 || !isProven(measured.verdict)) return measured;
  const changed_tests = [...(measured.changed_tests ?? []), ...files];
  if (flags.accept || flags.allowTestChanges) return { ...measured, changed_tests };
  const reason = `A person should look at the change to ${listOf(files)}. It alters the settings that the checks ran under.`;
  return { ...measured, verdict: "tests_changed", changed_tests, reason };
}
