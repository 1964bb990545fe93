// A check's `inputs` name the files on which its result depends.
import { createHash } from "node:crypto";
import type { CheckSetting } from "../../config/types.ts";
import { matcher } from "../../platform/files/globs.ts";
import { convertedIds } from "../attestation/exact-bytes.ts";
import type { ResolvedRequest } from "../request.ts";
import { touchesTests } from "../test-changes/classify-changes.ts";

/** Undefined if `inputs` matches no file: that digest would never change, and the check would never run again. */
export async function digestOfInputs(
  { trees }: ResolvedRequest,
  { inputs }: CheckSetting,
  tree: string,
): Promise<string | undefined> {
  if (!inputs?.length) return undefined;
  const isInput = matcher(inputs);
  const files = (await trees.files(tree)).filter(({ path }) => isInput(path));
  if (files.length === 0) return undefined;
  const converted = await convertedIds(trees, files);
  const exact = files.map((file) => ({ ...file, id: converted[file.path] ?? file.id }));
  return createHash("sha256").update(JSON.stringify(exact)).digest("hex");
}

/**
 * Whether a check's result on one tree holds for the other. `inputs` seldom lists the tests or their script, so those
 * must be the same too, except for `foreignTests`: the files of tests that only other checks run.
 */
export async function isSameFor(
  request: ResolvedRequest,
  check: CheckSetting,
  [one, other]: [string, string],
  foreignTests: ReadonlySet<string>,
): Promise<boolean> {
  const { trees } = request;
  if (!check.inputs?.length) return false;
  const isInput = matcher(check.inputs);
  const changes = await trees.changes(one, other);
  if (changes.some(({ path }) => isInput(path))) return false;
  if (!(await trees.files(one)).some(({ path }) => isInput(path))) return false;
  const edits = changes.filter(({ path }) => !foreignTests.has(path)).map(({ path, after }) => after ?? { path });
  return !(await touchesTests(request, one, await trees.edit(one, edits)));
}
