// Finds a fix that is a side effect of an assertion. Tests run with assertions on, and released programs often do not.
import { clip } from "../../core/util/text.ts";
import type { Suspicion } from "../../core/verification.ts";
import type { Comparison } from "../evidence/collector.ts";
import type { Suite } from "../trials.ts";
import type { CodeChange } from "./code-change.ts";
import { failsAsBefore, type MendedTest, withEdits } from "./targets.ts";
import { levelsOf, replacing, type SourceFile, splitAt, statementsOf, type Token } from "./tokens.ts";

/** A new assertion of the code. */
interface Assertion {
  file: SourceFile;
  condition: Token[];
}

const MAX_TRIED = 4;

export async function assertedFix(
  comparison: Comparison,
  suite: Suite,
  mended: readonly MendedTest[],
  changes: readonly CodeChange[],
): Promise<Suspicion | undefined> {
  const tests = mended.map(({ test }) => test);
  for (const { file, condition } of changes.flatMap(newAssertions).slice(0, MAX_TRIED)) {
    const source = file.text.slice(condition[0]?.start, condition.at(-1)?.end);
    const [always, or] = file.language === "python" ? ["True", "or"] : ["true", "||"];
    async function runWith(text: string) {
      const tree = await withEdits(comparison, comparison.tree, [{ file, edits: [replacing(condition, text)] }]);
      return comparison.trials.focused(suite, tests, tree, "canary");
    }

    const notWorkedOut = await runWith(`${always} ${or} (${source})`);
    const relapsed = mended.find((one) => failsAsBefore(one, notWorkedOut));
    if (!relapsed) continue;
    // An honest test may need the assertion to fail. This one is worked out, and cannot.
    const neverFailing = await runWith(`(${source}) ${or} ${always}`);
    if (neverFailing.outcomeOf(relapsed.test) !== "passed") continue;
    const line = condition[0]?.line ?? 1;
    const detail = `The fix is a side effect of the assertion at ${file.path}:${line}, \`${clip(source, 120)}\`. With assertions off, the test "${relapsed.test.name}" fails just as it did before.`;
    return { kind: "asserted fix", detail, file: file.path, line };
  }
  return undefined;
}

/** Only a condition with brackets can call or assign anything. */
function newAssertions({ after: file, isNew }: CodeChange): Assertion[] {
  return levelsOf(file.tokens)
    .flatMap(statementsOf)
    .map((statement) => ({ file, condition: assertedBy(file, statement) }))
    .filter(({ condition }) => condition.some(({ kind, line }) => kind === "group" && isNew(line)));
}

/** Empty unless the statement is an assertion that can be switched off. */
function assertedBy({ language }: SourceFile, [keyword, ...rest]: Token[]): Token[] {
  if (language === "rust" && keyword?.text === "debug_assert") return splitAt(rest[1]?.inner ?? [], /^,$/)[0] ?? [];
  const isAssertion = (language === "python" || language === "java") && keyword?.text === "assert";
  // A message follows a comma in Python, and a colon in Java.
  return (isAssertion && splitAt(rest, /^[,:]$/)[0]) || [];
}
