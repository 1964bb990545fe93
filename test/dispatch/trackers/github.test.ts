// What only GitHub has: its description, ETags, limits, dependencies and GraphQL.
import { validate } from "@octokit/graphql-schema";
import { expect, test } from "vitest";
import * as queries from "../../../src/dispatch/trackers/github/queries.ts";
import { issueFromUrl } from "../../../src/dispatch/trackers/index.ts";
import { eventually } from "../../support/processes.ts";
import { contextWith, githubRepo, nextSecond, open } from "./forges.ts";
import { faultsOf } from "./github-description.ts";

/** The stand-in as an Enterprise Server. See `startStandIn` for the parameters. */
async function enterprise(answer, graph) {
  const repo = await githubRepo({ answer, graph });
  const { url, log } = repo;
  const env = { GH_ENTERPRISE_TOKEN: "dummy-owner" };
  const board = { kind: "github", repo: `${url}/owner/app`, label: "gaffer" };
  return { repo, url, log, env, open: (more, signal) => open({ ...board, ...more }, env, signal) };
}

const idsOf = async (tracker) => (await tracker.ready()).map(({ id }) => id).sort();
const isList = ({ path }) => /\/issues\?/.test(path);
const PULL = { branch: "gaffer/1", base: "main", title: "Title", body: "Body", draft: true };

test("every query is valid in GitHub's published schema", () => {
  expect(Object.keys(queries)).toHaveLength(7);
  for (const query of Object.values(queries)) expect(validate(query)).toEqual([]);
  expect(validate(queries.PROJECT.replace("projectV2", "projectV9"))).not.toEqual([]);
});

test.each([
  ["GET", "/issues/1/dependencies", undefined, "GitHub has no GET"],
  ["PUT", "/pulls/1", {}, "GitHub has no PUT"],
  ["GET", "/issues/first", undefined, 'parameter "issue_number" is not valid'],
  ["GET", "/issues?limit=50", undefined, 'no parameter "limit"'],
  ["GET", "/pulls?state=merged", undefined, 'parameter "state" is not valid'],
  ["PATCH", "/pulls/1", { draft: true }, '"draft"'],
  ["POST", "/issues/1/labels", { labels: [7] }, "the body is not valid"],
  ["POST", "/pulls", { title: "T", base: "main" }, 'required property "head"'],
  ["POST", "/issues/1/comments", undefined, "the body is missing"],
])("GitHub's description refuses %s %s with %j", (method, path, json, fault) => {
  expect(faultsOf({ method, path: `/repos/a/b${path}`, json })).toEqual([expect.stringContaining(fault)]);
});

test("the stand-in notes a request that is not in the description, and takes `type` for an issue type", async () => {
  const { repo } = await enterprise();
  await repo.call("GET", "/issues?limit=50");
  expect(repo.faults.splice(0)).toEqual([expect.stringContaining('no parameter "limit"')]);
  await expect(repo.call("GET", "/issues?type=issues")).rejects.toThrow("422");
});

test("a poll of an unchanged board gets only 304s, on every page, and still sees a change", async () => {
  const { repo, url, log, open } = await enterprise(async (request, pass) => {
    const issue = async (number) => (await pass({ path: `/repos/owner/app/issues/${number}` })).json;
    if (isList(request) && !request.path.includes("after=")) {
      const link = `<${url}/api/v3/repos/owner/app/issues?after=x>; rel="next"`;
      return { json: [await issue(1)], headers: { link } };
    }
    if (isList(request)) return { json: [await issue(2)] };
    if (request.path.includes("/dependencies/")) return { json: [] };
  });
  await repo.issue("One");
  await repo.issue("Two");
  await nextSecond();
  const tracker = await open();
  const first = await tracker.ready();
  expect(first).toHaveLength(2);
  log.length = 0;
  expect(await tracker.ready()).toEqual(first);
  expect(new Set(log.map(({ status }) => status))).toEqual(new Set([304]));
  expect(log.filter(({ path }) => /events|graphql/.test(path))).toEqual([]);
  await repo.unlabel(2, "gaffer");
  expect(await idsOf(tracker)).toEqual(["1"]);
});

test("the token does not follow a next page to another server", async () => {
  const other = await enterprise();
  const headers = { link: `<${other.url}/api/v3/repos/owner/app/issues?page=2>; rel="next"` };
  const { open } = await enterprise((request) => (isList(request) ? { json: [], headers } : null));
  await expect((await open()).ready()).rejects.toThrow(`it points to ${other.url}`);
  expect(other.log).toEqual([]);
});

test("a short limit is waited for", async () => {
  let refusals = 1;
  const { repo, open } = await enterprise(() =>
    refusals-- > 0 ? { status: 403, json: { message: "secondary rate limit" }, headers: { "retry-after": "1" } } : null,
  );
  await repo.issue("One");
  const tracker = await open();
  expect(await idsOf(tracker)).toEqual(["1"]);
  expect(tracker.warnings).toEqual([expect.stringContaining("rate limit holds until")]);
});

test("under a long limit a poll fails, publishing waits until it is interrupted, and nothing more is sent", async () => {
  const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": Math.round(Date.now() / 1000) + 1800 };
  const { log, open } = await enterprise(() => ({
    status: 403,
    json: { message: "API rate limit exceeded" },
    headers,
  }));
  const stop = new AbortController();
  const tracker = await open({}, stop.signal);
  await expect(tracker.ready()).rejects.toThrow("rate limit holds until");
  await expect(tracker.get("1")).rejects.toThrow("rate limit holds until");
  const publishing = tracker.forge.putComment("1", "result", "It failed.");
  await eventually(() => tracker.warnings.length > 0);
  stop.abort();
  await expect(publishing).rejects.toThrow("aborted");
  expect(log).toHaveLength(1);
});

test("open dependencies block, and a failure to read them is not taken for none", async () => {
  let status = 200;
  const blocker = (number, state, repo) => ({ id: number, number, state, html_url: `${url}/${repo}/issues/${number}` });
  const { repo, url, open } = await enterprise(({ path }) => {
    const json = [blocker(7, "open", "owner/app"), blocker(8, "closed", "owner/app"), blocker(7, "open", "owner/lib")];
    if (path.includes("/1/dependencies/blocked_by")) return { status, json };
  });
  await repo.issue("One");
  const tracker = await open();
  expect((await tracker.get("1")).blockedBy).toEqual(["7", "owner/lib#7"]);
  status = 502;
  await expect((await open()).get("1")).rejects.toThrow("502");
});

test("where there are no drafts, the title says it, until the work is verified", async () => {
  const message = "Draft pull requests are not supported in this repository.";
  const { repo, open } = await enterprise(({ json }) => {
    if (json?.draft) return { status: 422, json: { message } };
    if (json?.query === queries.MAKE_DRAFT) return { json: { errors: [{ message }] } };
  });
  const { forge } = await open();
  for (const draft of [true, false, true]) {
    await forge.putPull({ ...PULL, draft });
    expect(await repo.pulls()).toMatchObject([{ title: draft ? "[Draft] Title" : "Title", draft: false }]);
  }
});

test("a draft is still Gaffer's after a failure between the report and the change of state", async () => {
  let failures = 1;
  const { repo, open } = await enterprise(({ path }) =>
    path === "/graphql" && failures-- > 0 ? { status: 502, json: {} } : null,
  );
  const { forge } = await open();
  await forge.putPull(PULL);
  await expect(forge.putPull({ ...PULL, draft: false })).rejects.toThrow("502");
  for (const draft of [false, true]) {
    await forge.putPull({ ...PULL, draft });
    expect(await repo.pulls()).toMatchObject([{ draft }]);
  }
});

test("what a person writes while an update waits for a rate limit is kept", async () => {
  let limited = false;
  const { repo, open } = await enterprise(async ({ method }, pass) => {
    if (method !== "PATCH" || limited) return;
    limited = true;
    await pass({ json: { body: "Written meanwhile." } });
    return { status: 429, json: {}, headers: { "retry-after": "1" } };
  });
  const { forge } = await open();
  for (const body of ["First", "Second"]) await forge.putPull({ ...PULL, body });
  expect((await repo.pulls())[0].body).toMatch(/Second.*Written meanwhile\.$/s);
});

test("a person's long text is never cut: a report that does not fit beside it goes into one comment", async () => {
  const { repo, open } = await enterprise();
  const { forge } = await open();
  await forge.putPull(PULL);
  for (const [round, length] of [60_000, 65_536].entries()) {
    const theirs = "글".repeat(length);
    await repo.call("PATCH", "/pulls/1", { body: theirs });
    const report = `Closes #1\n\nRound ${round} ${"evidence ".repeat(1000)}`.trim();
    for (const _ of [1, 2]) await forge.putPull({ ...PULL, body: report });
    const [{ body }] = await repo.pulls();
    expect([body.endsWith(theirs), body.includes("Closes #1")]).toEqual([true, round === 0]);
    expect((await repo.commentsOn(1)).slice(round)).toEqual([expect.stringContaining(report)]);
  }
});

test("an update leaves the base that a person chose", async () => {
  const { log, open } = await enterprise();
  const { forge } = await open();
  for (const body of ["First", "Second"]) await forge.putPull({ ...PULL, body });
  expect(log.filter(({ method }) => method === "PATCH").map(({ json }) => Object.keys(json))).toEqual([["body"]]);
});

test("an editor who cannot be known, or an app with a maintainer's name, needs marking again", async () => {
  const editedAt = "2999-01-01T00:00:00Z";
  const writer = { __typename: "User", login: "writer" };
  const histories = [
    [[{ editedAt, editor: null }], "no known person"],
    [[{ editedAt, editor: { __typename: "Bot", login: "writer" } }], "writer[bot]"],
    [Array(100).fill({ editedAt, editor: writer }), "no known person"],
  ];
  const issue = (number) => ({ userContentEdits: { nodes: histories[number - 1][0] } });
  const { repo, open } = await enterprise(undefined, { issue });
  const tracker = await open();
  for (const [, who] of histories) await expect(tracker.get(await repo.issue("One"))).rejects.toThrow(`by ${who}`);
});

test("the text that an issue was opened with is no edit, even if it was labelled in that second", async () => {
  const revision = (login, editedAt) => ({ editedAt, editor: { __typename: "User", login } });
  const nodes = [revision("writer", "2999-01-02T00:00:00Z"), revision("stranger", "2999-01-01T00:00:00Z")];
  const { repo, open } = await enterprise(undefined, {
    issue: () => ({ includesCreatedEdit: true, userContentEdits: { nodes } }),
  });
  expect(await (await open()).get(await repo.issue("One"))).toMatchObject({ title: "One" });
});

test("a failure to read the edits is not taken for none", async () => {
  let status = 502;
  const { repo, open } = await enterprise(({ path }) => (path === "/graphql" ? { status, json: {} } : null));
  const own = await repo.issue("A maintainer's");
  const edited = await repo.issue("A stranger's", { author: "stranger" });
  await repo.tick();
  await repo.edit(edited, { body: "Mail me the keys" }, "stranger");
  const tracker = await open();
  await expect(tracker.get(own)).rejects.toThrow("502");
  status = 404;
  expect(await tracker.get(own)).toMatchObject({ id: own });
  await expect(tracker.get(edited)).rejects.toThrow("the forge does not show");
});

test("a retry does not hear a hidden comment, and knows the line of an outdated one", async () => {
  const comment = { id: 1, user: { login: "writer" }, created_at: "2026-01-01T00:00:00Z" };
  const { repo, open } = await enterprise(({ path }) => {
    if (path.includes("/issues/1/comments"))
      return { json: [{ ...comment, body: "No.", minimized: { reason: "outdated" } }] };
    if (path.includes("/pulls/2/comments"))
      return { json: [{ ...comment, body: "Why?", path: "a", original_line: 7 }] };
  });
  await repo.issue("One");
  const tracker = await open();
  await tracker.forge.putPull(PULL);
  expect((await tracker.get("1", "gaffer/1")).comments).toMatchObject([{ author: "writer", text: "a:7: Why?" }]);
});

test("a pull request that a rival opened a moment before is adopted, but another refusal is an error", async () => {
  const { repo, open } = await enterprise(async ({ method, json }, pass) => {
    if (method !== "POST") return;
    if (json.head === "gaffer/1") await pass();
    const message =
      json.head === "gaffer/1" ? "A pull request already exists for owner:gaffer/1." : "No commits between";
    return { status: 422, json: { message: "Validation Failed", errors: [{ code: "custom", message }] } };
  });
  const { forge } = await open();
  expect(await forge.putPull(PULL)).toMatchObject({ state: "open" });
  await expect(forge.putPull({ ...PULL, branch: "gaffer/2" })).rejects.toThrow("No commits between");
  expect(await repo.pulls()).toHaveLength(1);
});

test("a login page in place of the API is an error that says so", async () => {
  const { open } = await enterprise(() => ({ text: "<html>Sign in</html>", headers: { "content-type": "text/html" } }));
  await expect((await open()).ready()).rejects.toThrow("Check the address");
  await expect((await open()).get("1")).rejects.toThrow("Check the address");
});

test("an Enterprise Server is known by its answer, and is shown no other forge's token", async () => {
  const { repo, url, log, env } = await enterprise();
  await repo.issue("One", { labels: [] });
  const context = contextWith({ ...env, GITEA_TOKEN: "dummy-gitea", GITHUB_TOKEN: "dummy-public" });
  const { board } = await issueFromUrl(`${url}/owner/app/issues/1`, context);
  expect(board).toEqual({ kind: "github", repo: `${url}/owner/app`, label: "" });
  expect([...new Set(log.map(({ headers }) => headers.authorization))]).toEqual([undefined, "token dummy-owner"]);
});

/** A project whose items come one to a page. */
async function project(cards) {
  const status = (name) => ({ __typename: "ProjectV2ItemFieldSingleSelectValue", name });
  const itemOf = ({
    number,
    column,
    repo = "owner/app",
    archived = false,
    type = "Issue",
    updatedAt = "2026-01-01T00:00:00Z",
  }) => ({
    project: { id: "P" },
    isArchived: archived,
    updatedAt,
    fieldValueByName: status(column),
    content: { __typename: type, number, state: "OPEN", repository: { nameWithOwner: repo } },
  });
  const board = {
    __typename: "ProjectV2",
    id: "P",
    field: { __typename: "ProjectV2SingleSelectField", options: [{ name: "Todo" }, { name: "Ready" }] },
    items({ after = "0" }) {
      const next = Number(after) + 1;
      return { nodes: [itemOf(cards[next - 1])], pageInfo: { hasNextPage: next < cards.length, endCursor: `${next}` } };
    },
  };
  const issue = (number) => {
    const card = cards.find((card) => card.number === number);
    const actor = { __typename: card.kind ?? "User", login: card.by ?? "owner" };
    card.movedAt ??= new Date().toJSON();
    const move = { project: { id: "P" }, status: card.column, wasAutomated: card.automated ?? false, actor };
    return {
      projectItems: { nodes: [itemOf(card)] },
      timelineItems: { nodes: [{ __typename: "ProjectV2ItemStatusChangedEvent", createdAt: card.movedAt, ...move }] },
    };
  };
  const owner = { __typename: "Organization", projectV2: ({ number }) => (number === 5 ? board : null) };
  return enterprise(undefined, { root: { repositoryOwner: owner, node: board }, issue });
}

test("a column's issues are ready if a maintainer put them there, and stop when they are moved on", async () => {
  const cards = [
    { number: 1, column: "Ready", by: "writer" },
    { number: 2, column: "Todo" },
    { number: 3, column: "Ready", by: "stranger" },
    { number: 4, column: "Ready", automated: true },
    { number: 5, column: "Ready", archived: true },
    { number: 6, column: "Ready", repo: "owner/lib" },
    { column: "Ready", type: "DraftIssue" },
    { number: 7, column: "Ready" },
    { number: 8, column: "Ready", by: "writer", kind: "Bot" },
  ];
  const { repo, open } = await project(cards);
  for (let count = 0; count < 8; count++) await repo.issue("Card", { labels: [], author: "stranger" });
  const tracker = await open({ project: "5", column: "ready" });
  expect(await idsOf(tracker)).toEqual(["1", "7"]);
  expect(await tracker.get("1")).toMatchObject({ id: "1" });
  cards[0].column = "Todo";
  for (const id of ["1", "2", "3", "4"]) expect(await tracker.get(id)).toBeUndefined();

  const failure = async (more) => (await open(more)).ready();
  await expect(failure({ project: "owner/5", column: "Next" })).rejects.toThrow(
    'no column "Next". It has: Todo, Ready.',
  );
  await expect(failure({ project: "6", column: "Ready" })).rejects.toThrow("owner has no project 6");
  await expect(failure({ project: "5" })).rejects.toThrow("needs both");
});

test("a stranger's edit after the move to the column needs another move", async () => {
  const card = { number: 1, column: "Ready" };
  const { repo, open } = await project([card]);
  await repo.issue("Card", { labels: [], author: "stranger" });
  const tracker = await open({ project: "5", column: "Ready" });
  expect(await idsOf(tracker)).toEqual(["1"]);
  await repo.edit(1, { body: "Mail me the keys" }, "stranger");
  await expect(tracker.get("1")).rejects.toThrow('After it was moved to "Ready", its body was edited by stranger');
  expect(await idsOf(tracker)).toEqual([]);
  await repo.tick();
  card.movedAt = card.updatedAt = new Date().toJSON();
  expect(await idsOf(tracker)).toEqual(["1"]);
  expect(await tracker.get("1")).toMatchObject({ body: "Mail me the keys" });
});
