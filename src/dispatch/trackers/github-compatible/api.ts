// One repository's API, through Octokit. Every answer is checked for its shape, and every failure says what to do.
import { Octokit } from "@octokit/core";
import { composePaginateRest } from "@octokit/plugin-paginate-rest";
import * as z from "zod";
import { messageOf, UsageError } from "../../../core/errors.ts";
import type { Redactor } from "../../../platform/secrets/index.ts";
import type { Token } from "../tokens.ts";
import type { HttpClient } from "./http.ts";

export interface ForgeEndpoint {
  apiUrl: string;
  /** Where its pages and its git repositories are. */
  webUrl: string;
  /** `owner/name`. */
  repo: string;
  token: Token;
}

export type Query = Record<string, string | number | undefined>;

/** Paths start below the repository, as in `/issues`. */
export interface Api {
  get<Shape>(path: string, schema: z.ZodType<Shape>, query?: Query): Promise<Shape>;
  /** Every page, by the `Link` header. */
  paginate<Item>(path: string, item: z.ZodType<Item>, query?: Query): Promise<Item[]>;
  send(method: "POST" | "PATCH" | "DELETE", path: string, body?: object): Promise<unknown>;
  graphql<Shape>(query: string, schema: z.ZodType<Shape>, variables: Query): Promise<Shape>;
}

/** GitHub's answer when a setting forbids it, whatever the token's permissions. */
const ACTIONS_MAY_NOT_OPEN = /Actions is not permitted to create/i;

/** `http` adds the token. `redactor` knows it, and every earlier one. */
export function createApi(endpoint: ForgeEndpoint, http: HttpClient, redactor: Redactor): Api {
  const fetch = async (url: string, init: RequestInit) => {
    const { status, headers, text } = await http(url, init);
    if (status === 200 && /^\s*</.test(text)) throw new Error("it sent a web page, not JSON. Check the address.");
    return new Response(text || null, { status, headers });
  };
  const octokit = new Octokit({
    baseUrl: endpoint.apiUrl,
    userAgent: "gaffer",
    request: { fetch },
  });
  const route = (method: string, path: string) => `${method} /repos/${endpoint.repo}${path}`;

  async function ask<Shape>(what: string, schema: z.ZodType<Shape>, request: Promise<unknown>): Promise<Shape> {
    const answer = await request.catch((error) => {
      throw withAdvice(error, what, endpoint, redactor);
    });
    const { data, error } = schema.safeParse(answer);
    if (!error) return data;
    const [mismatch] = error.issues;
    const where = mismatch?.path.join(".") || "the answer";
    throw new Error(
      `${endpoint.apiUrl} gave no forge's answer to ${what} (${where}: ${mismatch?.message}). Check the address.`,
    );
  }

  const call = <Shape>(what: string, schema: z.ZodType<Shape>, parameters?: Record<string, unknown>) =>
    ask(
      what,
      schema,
      octokit.request(what, parameters).then(({ data }) => data),
    );
  return {
    get: (path, schema, query) => call(route("GET", path), schema, query),
    send: (method, path, data) => call(route(method, path), z.unknown(), { data }),
    paginate(path, item, query) {
      const what = route("GET", path);
      return ask(what, z.array(item), composePaginateRest(octokit, what, { ...query, per_page: 100 }));
    },
    graphql: (query, schema, variables) => ask("a GraphQL request", schema, octokit.graphql(query, variables)),
  };
}

/** The HTTP status behind an error of `Api`, if the forge answered at all. */
export function statusOf(error: unknown): number | undefined {
  return error instanceof Error ? statusIn(error.cause) : undefined;
}

/** For `catch`: these statuses mean that there is no such thing. */
export function absentOn(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!statuses.includes(statusOf(error) ?? 0)) throw error;
  };
}

function statusIn(error: unknown): number | undefined {
  return z.object({ response: z.object({ status: z.number() }) }).safeParse(error).data?.response.status;
}

function withAdvice(cause: unknown, what: string, { apiUrl, repo, token }: ForgeEndpoint, redactor: Redactor): unknown {
  if (cause instanceof Error && cause.name === "AbortError") return cause;
  const status = statusIn(cause);
  // A proxy's error can be a whole page.
  const detail = redactor
    .redactStrictly(messageOf(cause))
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .slice(0, 400);
  const failure = `${apiUrl} failed on ${what}: ${status ? `${status} ` : ""}${detail.replace(/\.?$/, ".")}`;
  const renewal = token.renew ? "" : " The setting dispatch.tokenCommands can renew one that expires.";
  const advice = {
    401: `The token from ${token.source} is wrong or has expired.${renewal}`,
    403: ACTIONS_MAY_NOT_OPEN.test(detail)
      ? `Turn on "Allow GitHub Actions to create and approve pull requests" under Settings, Actions, General of ${repo} ` +
        "and of its organization, or use an app's or a user's token. The work is pushed, and a retry goes on from it."
      : `The token from ${token.source} needs write access to the contents, issues and pull requests of ${repo}.`,
    404: `Check that ${repo} exists, and that the token from ${token.source} can see it.`,
  }[status ?? 0];
  return advice ? new UsageError(`${failure} ${advice}`, { cause }) : new Error(failure, { cause });
}
