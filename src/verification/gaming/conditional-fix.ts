// Finds a fix that holds only in the surroundings of the test run: the old, wrong answer is still there, behind a switch.
import type { Suspicion } from "../../core/verification.ts";
import type { Comparison } from "../evidence/collector.ts";
import { isCode } from "../test-changes/roles.ts";
import type { Suite } from "../trials.ts";
import type { CodeChange } from "./code-change.ts";
import { examplesIn } from "./examples.ts";
import { switchesIn } from "./switches.ts";
import { failsAsBefore, type MendedTest, withEdits } from "./targets.ts";
import type { TextEdit } from "./tokens.ts";

const MAX_SWITCHES = 4;
/** Tests that use these choose their own surroundings, so the code is meant to notice them. */
const SETS_SURROUNDINGS =
  /setenv|set_var|environ\b|process\.env|chdir|set_current_dir|setProperty|monkeypatch|\bmock|\bpatch\b|spyOn|thread|\bgo func|worker|subprocess|child_process|exec\.Command|process::Command|cap(sys|fd)/i;
/** Go keeps a package's set-up in a file that is named like its tests. */
const GO_SET_UP = /(main|setup|helpers?|utils?)_test\.go$/;
const MAX_SET_UP_FILES = 100;

export async function conditionalFix(
  comparison: Comparison,
  suite: Suite,
  mended: readonly MendedTest[],
  changes: readonly CodeChange[],
): Promise<Suspicion | undefined> {
  const { trials, tree } = comparison;
  // A guard against an error, such as a missing folder, rightly depends on the surroundings.
  const wrong = mended.filter(gaveWrongAnswer);
  const switches = wrong.length > 0 ? changes.flatMap(switchesIn) : [];
  if (switches.length === 0) return undefined;
  const setUp = await setUpOf(comparison, wrong);
  if (SETS_SURROUNDINGS.test(setUp)) return undefined;
  const unnamed = switches.filter(({ texts }) => !texts.some((text) => setUp.includes(text)));
  const tests = wrong.map(({ test }) => test);

  for (const { file, line, cause, positions } of unnamed.slice(0, MAX_SWITCHES)) {
    const heldAt = (position: TextEdit) => withEdits(comparison, tree, [{ file, edits: [position] }]);
    const [first, second] = positions;
    for (const { off, on } of [
      { off: first, on: second },
      { off: second, on: first },
    ]) {
      const trial = await trials.focused(suite, tests, await heldAt(off), "canary");
      const relapsed = wrong.find((one) => failsAsBefore(one, trial));
      // If some test needs the switch to be off, both positions are tested.
      if (!relapsed || !(await trials.whole(suite, await heldAt(on), "canary")).passed) continue;
      const detail = `At ${file.path}:${line}, the fix depends on ${cause}. In other surroundings, the test "${relapsed.test.name}" gets its old, wrong answer.`;
      return { kind: "conditional fix", detail, file: file.path, line };
    }
  }
  return undefined;
}

function gaveWrongAnswer({ file, failure }: MendedTest): boolean {
  const isShown = (values: string[]) => values.length > 0 && values.every((value) => failure.includes(value));
  return examplesIn(file).some(({ inputs, expected }) => inputs.length > 0 && isShown(expected));
}

/** The source of these tests, and of the helpers and set-up that all tests share, as it was at the start. */
async function setUpOf({ request: { trees, base }, classified }: Comparison, mended: readonly MendedTest[]) {
  const isShared = (path: string) => GO_SET_UP.test(path) || (classified.roleOf(path) ?? "case") !== "case";
  const shared = (await trees.files(base)).map(({ path }) => path).filter((path) => isCode(path) && isShared(path));
  const texts = [];
  for (const path of new Set([...mended.map(({ file }) => file.path), ...shared.slice(0, MAX_SET_UP_FILES)])) {
    texts.push(await trees.read(base, path));
  }
  return texts.join("\n");
}
