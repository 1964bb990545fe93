// The one GitHub that tests talk to: a front on loopback, with the `emulate` package behind it. The front checks each
// request against GitHub's description, and adds what the emulator lacks: ETags, issue types, limits on size, the
// history of edits, CI, and GraphQL, which it answers by running the query on GitHub's published schema.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { buildClientSchema, graphql } from "graphql";
import { expect, onTestFinished } from "vitest";
import { startCi } from "./github-ci.ts";
import { faultsOf } from "./github-description.ts";

const SCHEMA_FILE = new URL("../../../node_modules/@octokit/graphql-schema/schema.json", import.meta.url);
const MAX_BODY_CHARACTERS = 65_536;
const MAX_EDITS_KEPT = 100;
const schema = buildClientSchema(JSON.parse(readFileSync(SCHEMA_FILE, "utf8")), { assumeValid: true });

/**
 * A request that GitHub would not accept fails the test. Gaffer's requests are logged, and `answer` gets each of them
 * with `pass`, which gives the usual reply to it or to a changed copy. It returns a reply of its own, or nothing.
 * `graph` adds to the data of GraphQL queries. `headOf` gives the commit of a branch, which the emulator does not know.
 */
export async function startStandIn(emulatorUrl, { answer = () => {}, graph = {}, headOf = () => "" } = {}) {
  const log = [];
  const faults = [];
  const ci = await startCi();
  const github = behaviour(emulatorUrl, { graph, faults, ci, headOf });
  // GitHub tells clients to follow these as they are, so they need not be in its description.
  const links = new Set();
  const server = createServer(async (incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const body = await text(incoming);
    const path = url.replace(/^\/api(\/v3)?/, "");
    const request = { method, path, url, headers, json: body ? JSON.parse(body) : undefined };
    if (path !== "/graphql" && !links.has(url)) faults.push(...faultsOf(request));
    const pass = (changes) => github({ ...request, ...changes });
    const isGaffers = headers["user-agent"].startsWith("gaffer");
    const reply = (isGaffers && (await answer(request, pass))) || (await pass());
    for (const [, link] of reply.headers?.link?.matchAll(/<http:\/\/[^/]+(.*?)>/g) ?? []) links.add(link);
    const sent = reply.text ?? JSON.stringify(reply.json) ?? "";
    const etag = `W/"${createHash("sha1").update(sent).digest("hex")}"`;
    const status = headers["if-none-match"] === etag ? 304 : (reply.status ?? 200);
    if (isGaffers) log.push({ ...request, status });
    const type = { "content-type": "application/json", "x-github-enterprise-version": "3.17.0" };
    outgoing.writeHead(status, status === 304 ? {} : { etag, ...type, ...reply.headers }).end(sent);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    server.close().closeAllConnections();
    expect(faults, "requests that GitHub would not accept").toEqual([]);
  });
  return { url: `http://127.0.0.1:${server.address().port}`, log, faults, ci };
}

function behaviour(emulatorUrl, { graph, faults, ci, headOf }) {
  /** By the number of an issue or pull request. */
  const histories = new Map();
  const historyOf = (number) => {
    if (!histories.has(Number(number)))
      histories.set(Number(number), { events: [], edits: [], comments: 0, reviews: 0 });
    return histories.get(Number(number));
  };
  const loginOf = ({ headers }) => headers.authorization.replace(/.*dummy-/, "");
  const addEvent = (request, number, event) =>
    historyOf(number).events.push({ ...event, actor: { login: loginOf(request) }, created_at: new Date().toJSON() });

  async function emulator({ method, path, headers, json }) {
    const init = { method, body: JSON.stringify(json), headers: { authorization: headers.authorization ?? "" } };
    const response = await fetch(emulatorUrl + path, init);
    const link = response.headers.get("link")?.replaceAll(emulatorUrl, `http://${headers.host}`);
    return { status: response.status, json: await response.json().catch(() => undefined), headers: link && { link } };
  }
  const read = async (request, path) => (await emulator({ method: "GET", path, headers: request.headers })).json;

  async function edit(request, number) {
    const before = await read(request, request.path);
    const reply = await emulator(request);
    if (reply.status !== 200) return reply;
    const { title, body } = reply.json;
    if (title !== before.title)
      addEvent(request, number, { event: "renamed", rename: { from: before.title, to: title } });
    if (body !== before.body) {
      const { edits } = historyOf(number);
      if (edits.length === 0) edits.push({ editedAt: before.created_at, editor: actor(before.user.login) });
      edits.unshift({ editedAt: new Date().toJSON(), editor: actor(loginOf(request)) });
    }
    return reply;
  }

  async function runQuery(request) {
    const setDraft = async (input, draft) => {
      const pulls = await read(request, "/repos/owner/app/pulls");
      const { number } = pulls.find((pull) => pull.node_id === input.pullRequestId);
      // Only the emulator takes `draft` here.
      await emulator({ ...request, method: "PATCH", path: `/repos/owner/app/pulls/${number}`, json: { draft } });
      addEvent(request, number, { event: draft ? "convert_to_draft" : "ready_for_review" });
      return {};
    };
    const issue = ({ number }) => {
      const { edits } = historyOf(number);
      return {
        includesCreatedEdit: edits.length > 0,
        userContentEdits: ({ first }) => ({ nodes: edits.slice(0, Math.min(first, MAX_EDITS_KEPT)) }),
        ...graph.issue?.(number),
      };
    };
    const pullRequests = async ({ first, after = "1" }) => {
      const path = `/repos/owner/app/pulls?per_page=${first}&page=${after}`;
      const { json: pulls, headers } = await emulator({ method: "GET", path, headers: request.headers });
      const nodes = pulls.map(({ number, head }) => ({
        number,
        totalCommentsCount: historyOf(number).comments,
        reviews: { totalCount: historyOf(number).reviews },
        commits: { nodes: [{ commit: ci.summaryOf(headOf(head.ref)) }] },
      }));
      return {
        nodes,
        pageInfo: { hasNextPage: headers?.link?.includes('rel="next"') ?? false, endCursor: String(Number(after) + 1) },
      };
    };
    const rootValue = {
      ...graph.root,
      repository: { issue, pullRequests },
      convertPullRequestToDraft: ({ input }) => setDraft(input, true),
      markPullRequestReadyForReview: ({ input }) => setDraft(input, false),
    };
    const { query: source, variables: variableValues } = request.json;
    const json = await graphql({ schema, rootValue, source, variableValues });
    faults.push(...(json.errors ?? []).map(({ message }) => `GraphQL: ${message}`));
    return { json };
  }

  return async (request) => {
    if (request.path === "/graphql") return runQuery(request);
    const { pathname, searchParams } = new URL(request.path, emulatorUrl);
    if ([...(request.json?.body ?? "")].length > MAX_BODY_CHARACTERS) return invalid("body");
    // `type` is the name of an issue type. This repository has none, so each issue is of the type "none".
    const type = /\/issues$/.test(pathname) && searchParams.get("type");
    if (type === "*") return { json: [] };
    if (type && type !== "none") return invalid("type");

    const ofCi = ci.answer(pathname, request.json);
    if (ofCi) return ofCi;
    const [, number, rest] = /\/(?:issues|pulls)\/(\d+)(.*)$/.exec(pathname) ?? [];
    if (request.method === "PATCH" && rest === "") return edit(request, number);
    const reply = await emulator(request);
    // Counted here, since to read them for each query would use up the emulator's own rate limit.
    if (request.method === "POST" && ["/comments", "/reviews"].includes(rest)) historyOf(number)[rest.slice(1)]++;
    if (rest !== "/events") return reply;
    // The emulator has no events for a pull request.
    const events = [...(reply.status === 404 ? [] : reply.json), ...historyOf(number).events];
    return { json: events.sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at)) };
  };
}

const actor = (login) => ({ __typename: "User", login });
const invalid = (field) => ({
  status: 422,
  json: { message: "Validation Failed", errors: [{ field, code: "invalid" }] },
});
