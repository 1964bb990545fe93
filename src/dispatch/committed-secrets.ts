// A worker can copy a secret into a tracked file, as `cp .env .env.example` does. Such work must not be pushed.
import { listOf } from "../core/util/text.ts";
import { fields, type Git } from "../platform/git/git.ts";
import type { Redactor } from "../platform/secrets/index.ts";
import type { AttemptResult } from "./job.ts";

interface Hit {
  path: string;
  text: string;
}

const PATHS_PER_RUN = 500;

/**
 * If the result's commit adds a secret, marks it so and drops its verdict, so that the next attempt can take the secret
 * out.
 */
export async function withoutCommittedSecrets(
  result: AttemptResult,
  git: Git,
  redactor: Redactor,
): Promise<AttemptResult> {
  const { base, pushed, commit } = result;
  const places = base && commit ? await secretsAdded(git, redactor, { base, pushed }, commit) : [];
  if (places.length === 0) return result;
  if (result.end !== "judged") return { ...result, holdsSecret: true };
  const fault = `The work is not published, since it commits a secret: ${listOf(places)}.`;
  const reason = `${fault} If that is no secret, commit the same text on the base, and retry.`;
  const evidence = `${fault} Take the secret out, and have the program read it from its environment.`;
  return { ...result, end: "error", holdsSecret: true, reason, evidence, verification: undefined, envelope: undefined };
}

/**
 * Names each secret that the commits add, with its file. What the base holds already is not reported, nor is what a
 * person has `pushed` to the branch.
 */
export async function secretsAdded(
  git: Git,
  redactor: Redactor,
  { base, pushed }: { base: string; pushed?: string },
  commit: string,
): Promise<string[]> {
  const published = pushed ? [base, pushed] : [base];
  const texts = redactor.searchTexts();
  if (texts.length === 0) return [];
  const commits = (await git.run(["rev-list", commit, "--not", ...published])).split("\n").filter(Boolean);
  const found: Hit[] = [];
  for (const one of commits) {
    // Only the changed files, since a partial clone would have to fetch the others.
    const changed = fields(await git.run(["diff-tree", "-r", "-z", "--name-only", "--diff-filter=d", base, one]));
    for (let at = 0; at < changed.length; at += PATHS_PER_RUN) {
      const pathspecs = changed.slice(at, at + PATHS_PER_RUN).map((path) => `:(top,literal)${path}`);
      for (const hit of await grep(git, texts, one, pathspecs)) found.push(hit);
    }
  }
  if (found.length === 0) return [];
  const known = (await Promise.all(published.map((one) => grep(git, texts, one, [":/"])))).flat();
  const inPublished = new Set(known.map(({ text }) => text));
  const added = found.filter(({ text }) => !inPublished.has(text));
  return [...new Set(added.map(({ path, text }) => `${redactor.placeholderIn(redactor.redact(text))} in ${path}`))];
}

/** The texts go to git on its stdin, as other users can read a program's arguments. */
async function grep(git: Git, texts: string[], commit: string, pathspecs: string[]): Promise<Hit[]> {
  const matching = ["--fixed-strings", "--text", "--no-textconv", "--no-recurse-submodules", "-f", "-"];
  const printing = ["--only-matching", "--null", "--full-name", "--no-line-number", "--no-column", "--no-color"];
  const args = ["grep", ...matching, ...printing, commit, "--", ...pathspecs];
  const { code, stdout, stderr } = await git.attempt(args, { input: texts.join("\n") });
  if (code > 1) throw new Error(`The work could not be searched for secrets: ${stderr.trim()}`);
  return [...stdout.matchAll(/[0-9a-f]+:([^\0]*)\0([^\n]*)\n/g)].map(([, path = "", text = ""]) => ({ path, text }));
}
