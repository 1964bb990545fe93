import type { Action, ReadyRule } from "./adapter.ts";
import type { Connection } from "./connection.ts";
import * as schemas from "./schemas.ts";

export function sameName(a: string, b: string): boolean {
  return a.normalize("NFC").toLowerCase() === b.normalize("NFC").toLowerCase();
}

export function creationOf(issue: schemas.ForgeIssue): Action {
  return { by: issue.user, at: Date.parse(issue.created_at) };
}

export function labelRule({ api, adapter }: Connection, name: string): ReadyRule {
  /** A cache, which saves one request a poll for each issue that has not changed. */
  const labellers = new Map<number, Action & { asOf: string }>();
  return {
    description: `labelled "${name}"`,
    async candidates() {
      // The filter only saves pages. It splits at commas, and Gitea drops it if no such label exists.
      const labels = name.includes(",") ? undefined : name;
      const issues = await adapter.list(api, "/issues", schemas.issue, {
        ...adapter.issueFilter,
        state: "open",
        labels,
      });
      const listed = new Set(issues.map((issue) => issue.number));
      for (const number of labellers.keys()) if (!listed.has(number)) labellers.delete(number);
      return issues;
    },
    async markedBy(issue, { fresh }) {
      if (!issue.labels.some((label) => sameName(label.name, name))) return undefined;
      const known = labellers.get(issue.number);
      if (!fresh && known?.asOf === issue.updated_at) return known;
      const history = await adapter.history(api, issue.number);
      const last = history.findLast((event) => event.kind === "label" && sameName(event.label, name));
      // Without a record the label came with the issue, as in an import.
      const { by, at } = last ?? creationOf(issue);
      const labeller = { asOf: issue.updated_at, by, at };
      labellers.set(issue.number, labeller);
      return labeller;
    },
  };
}
