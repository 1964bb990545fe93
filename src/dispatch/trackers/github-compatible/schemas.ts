// The parts of a forge's answers that we read. GitHub and Gitea agree on these.
import * as z from "zod";
import type { CiCheck } from "../../tracker.ts";

/** A login. A deleted account has none. */
export const user = z
  .object({ login: z.string() })
  .nullish()
  .transform((account) => account?.login);

export const text = z
  .string()
  .nullish()
  .transform((value) => value ?? "");

/** In epoch milliseconds, on the forge's clock. Forges give whole seconds. */
export const time = z.iso.datetime({ offset: true }).transform((value) => Date.parse(value));

export const label = z.object({ id: z.number(), name: z.string() });

export const repository = z.object({ full_name: z.string(), default_branch: z.string() });

export const issue = z.object({
  id: z.number(),
  number: z.number(),
  title: z.string(),
  body: text,
  state: z.string(),
  user,
  labels: z.array(label),
  html_url: z.string(),
  created_at: z.string(),
  updated_at: z.string(),
  /** Lists of issues hold pull requests too. */
  pull_request: z.unknown().optional(),
  issue_dependencies_summary: z.object({ blocked_by: z.number() }).nullish(),
});

export const blocker = issue.pick({ id: true, number: true, state: true, html_url: true });

const end = z.object({ ref: z.string(), sha: text, label: text, repo: z.object({ id: z.number() }).nullish() });

export const pull = z.object({
  id: z.number(),
  node_id: text,
  number: z.number(),
  title: z.string(),
  body: text,
  state: z.string(),
  draft: z.boolean().optional(),
  merged_at: z.string().nullish(),
  html_url: z.string(),
  created_at: time,
  updated_at: z.string(),
  head: end,
  base: end,
});

/** A comment on an issue or on a line of code, or a review. */
export const comment = z.object({
  id: z.number(),
  user,
  body: text,
  created_at: text,
  submitted_at: text,
  state: text,
  dismissed: z.boolean().optional(),
  /** Set on GitHub if a maintainer has hidden it, as outdated for example. */
  minimized: z.unknown().optional(),
  path: text,
  line: z.number().nullish(),
  /** For a comment on a line: the diff down to that line. */
  diff_hunk: text,
});

/** The field that holds its state has another name on each forge. */
export const commitStatus = z.object({ context: z.string(), description: text, target_url: text });

/** Gitea also has the states `warning` and `skipped`, which do not fail a commit. */
export function checkOf({ context, description, target_url }: z.infer<typeof commitStatus>, state: string): CiCheck {
  const known = (["pending", "failure", "error"] as const).find((one) => one === state);
  return { name: context, state: known ?? "success", description, url: target_url || undefined };
}

export type ForgeIssue = z.infer<typeof issue>;
export type ForgeLabel = z.infer<typeof label>;
export type ForgePull = z.infer<typeof pull>;
export type ForgeComment = z.infer<typeof comment>;
export type Blocker = z.infer<typeof blocker>;
