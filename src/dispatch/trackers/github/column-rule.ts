// Issues that are ready because they are in a column of a Projects board: an option of its Status field.
import * as z from "zod";
import { messageOf, UsageError } from "../../../core/errors.ts";
import type { Action, ReadyRule } from "../github-compatible/adapter.ts";
import { type Connection, readIssue } from "../github-compatible/connection.ts";
import { creationOf, sameName } from "../github-compatible/label-rule.ts";
import * as schemas from "../github-compatible/schemas.ts";
import { actor } from "./actor.ts";
import { ISSUE_PLACE, PROJECT, PROJECT_ITEMS } from "./queries.ts";

export interface Column {
  owner: string;
  project: number;
  name: string;
}

const PROJECT_ACCESS =
  "A classic token needs the scope read:project. A fine-grained token or an app needs the organization's permission " +
  "Projects, and cannot read a user's project at all. Nor can a workflow's own token read any project.";
/** GraphQL reports these as errors, in an answer with the status 200. */
const REFUSED = /Could not resolve to a ProjectV2|Resource not accessible|not been granted the required scopes/i;

const nodesOf = <Node>(node: z.ZodType<Node>) => z.object({ nodes: z.array(node.nullable()) });
const status = z.object({ name: z.string().optional() }).nullable();
const identity = z.object({ id: z.string() });

const field = z.object({ options: z.array(z.object({ name: z.string() })).optional() }).nullable();
const projectAnswer = z.object({
  repositoryOwner: z.object({ projectV2: identity.extend({ field }).nullish() }).nullable(),
});

/** A note or a pull request on the board has none of these fields. */
const content = z.object({
  number: z.number(),
  state: z.string(),
  repository: z.object({ nameWithOwner: z.string() }),
});
const item = z.object({
  isArchived: z.boolean(),
  updatedAt: z.string(),
  fieldValueByName: status,
  content: content.partial().nullable(),
});
const pageInfo = z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() });
const itemsAnswer = z.object({ node: z.object({ items: nodesOf(item).extend({ pageInfo }) }) });

const move = z.object({
  project: identity.nullable(),
  status: z.string(),
  wasAutomated: z.boolean(),
  createdAt: schemas.time,
  actor,
});
const projectItems = nodesOf(z.object({ project: identity, fieldValueByName: status }));
const placeAnswer = z.object({
  repository: z.object({ issue: z.object({ projectItems, timelineItems: nodesOf(move) }) }),
});

/** `project` is a number, `owner/number`, or the project's address. */
export function columnOf(repo: string, project: string | undefined, name: string | undefined): Column {
  if (!project || !name) throw new UsageError("A Projects board needs both dispatch.tracker.project and .column.");
  const forms = /^(?:https?:\/\/[^/]+\/(?:orgs|users)\/([\w-]+)\/projects\/|([\w-]+)\/)?(\d{1,9})(?:[/?].*)?$/;
  const [, inUrl, inName, number] = forms.exec(project.trim()) ?? [];
  if (!number) throw new UsageError(`"${project}" is not a project. Give its number, owner/number, or its address.`);
  return { owner: inUrl ?? inName ?? repo.replace(/\/.*/, ""), project: Number(number), name };
}

export function columnRule({ api, repo }: Connection, column: Column): ReadyRule {
  const isColumn = (name: string | undefined) => name !== undefined && sameName(name, column.name);
  /** When each item in the column last changed. While that stays the same, `movers` saves a query for the issue. */
  let listed = new Map<number, string>();
  const movers = new Map<number, Action & { asOf?: string }>();
  let projectId: string | undefined;

  /** A column that was renamed must be an error, or all its issues would seem to have been taken out of it. */
  async function findProject(): Promise<string> {
    const { owner, project } = column;
    const unreadable = `${owner} has no project ${project}, or the token cannot read it. ${PROJECT_ACCESS}`;
    const answer = await api.graphql(PROJECT, projectAnswer, { owner, project }).catch((cause) => {
      throw REFUSED.test(messageOf(cause)) ? new UsageError(unreadable, { cause }) : cause;
    });
    const found = answer.repositoryOwner?.projectV2;
    if (!found) throw new UsageError(unreadable);
    const names = found.field?.options?.map(({ name }) => name) ?? [];
    if (!names.some(isColumn)) {
      throw new UsageError(`Project ${owner}/${project} has no column "${column.name}". It has: ${names.join(", ")}.`);
    }
    projectId = found.id;
    return found.id;
  }

  async function itemsInColumn(): Promise<Map<number, string>> {
    const id = await findProject();
    const { full_name } = await api.get("", schemas.repository);
    const items = new Map<number, string>();
    let after: string | undefined;
    do {
      const { nodes, pageInfo } = (await api.graphql(PROJECT_ITEMS, itemsAnswer, { id, after })).node.items;
      for (const node of nodes) {
        const { number, state, repository } = node?.content ?? {};
        const isOurs = number && state === "OPEN" && repository?.nameWithOwner === full_name;
        if (node && isOurs && !node.isArchived && isColumn(node.fieldValueByName?.name))
          items.set(number, node.updatedAt);
      }
      after = (pageInfo.hasNextPage && pageInfo.endCursor) || undefined;
    } while (after);
    return items;
  }

  return {
    description: `moved to "${column.name}"`,
    async candidates() {
      listed = await itemsInColumn();
      const issues = [];
      for (const number of listed.keys()) issues.push(await readIssue(api, number));
      return issues.filter((issue) => issue !== undefined);
    },
    keepOnly(ids) {
      for (const number of movers.keys()) if (!ids.has(String(number))) movers.delete(number);
    },
    async markedBy(marked, { fresh }) {
      const { number } = marked;
      const known = movers.get(number);
      if (!fresh && known && known.asOf === listed.get(number)) return known;
      const id = projectId ?? (await findProject());
      const [owner, name] = repo.split("/");
      const { issue } = (await api.graphql(ISSUE_PLACE, placeAnswer, { owner, name, number })).repository;
      const place = issue.projectItems.nodes.find((node) => node?.project.id === id);
      if (!isColumn(place?.fieldValueByName?.name)) return undefined;
      const last = issue.timelineItems.nodes.findLast((node) => node?.project?.id === id && isColumn(node.status));
      // An automatic move is nobody's approval, so then the author's own access decides.
      const action = last && !last.wasAutomated ? { by: last.actor, at: last.createdAt } : creationOf(marked);
      const mover = { ...action, asOf: listed.get(number) };
      movers.set(number, mover);
      return mover;
    },
  };
}
