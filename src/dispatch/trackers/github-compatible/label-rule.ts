import { join } from "node:path";
import type { Action, ReadyRule } from "./adapter.ts";
import { cacheIn } from "./cache.ts";
import type { Connection } from "./connection.ts";
import * as schemas from "./schemas.ts";

export function sameName(a: string, b: string): boolean {
  return a.normalize("NFC").toLowerCase() === b.normalize("NFC").toLowerCase();
}

export function creationOf(issue: schemas.ForgeIssue): Action {
  return { by: issue.user, at: Date.parse(issue.created_at) };
}

export function labelRule({ api, adapter, cacheFolder, versionOf }: Connection, name: string): ReadyRule {
  /** Saves one request a poll for each issue that has not changed. */
  const labellers = cacheIn<Action>(join(cacheFolder, "labellers.json"));
  async function labellerOf(issue: schemas.ForgeIssue): Promise<Action> {
    const history = await adapter.history(api, issue.number);
    const last = history.findLast((event) => event.kind === "label" && sameName(event.label, name));
    // Without a record the label came with the issue, as in an import.
    const { by, at } = last ?? creationOf(issue);
    return { by, at };
  }
  return {
    description: `labelled "${name}"`,
    async candidates() {
      // The filter only saves pages. It splits at commas, and Gitea drops it if no such label exists.
      const labels = name.includes(",") ? undefined : name;
      return adapter.list(api, "/issues", schemas.issue, { ...adapter.issueFilter, state: "open", labels });
    },
    keepOnly: (ids) => labellers.keepOnly((id) => ids.has(id)),
    async markedBy(issue, { fresh }) {
      if (!issue.labels.some((label) => sameName(label.name, name))) return undefined;
      return fresh ? labellerOf(issue) : labellers.get(String(issue.number), versionOf(issue), () => labellerOf(issue));
    },
  };
}
