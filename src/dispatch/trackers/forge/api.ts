// One repository's API, through Octokit. Every answer is checked for its shape, and every failure says what to do.
import { Octokit } from "@octokit/core";
import { composePaginateRest } from "@octokit/plugin-paginate-rest";
import * as z from "zod";
import { messageOf, UsageError } from "../../../core/errors.ts";
import { redactorFor } from "../../../platform/secrets/index.ts";
import type { Token } from "../tokens.ts";
import type { Exchange } from "./exchange.ts";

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
  get<Shape>(path: string, shape: z.ZodType<Shape>, query?: Query): Promise<Shape>;
  /** Every page, by the `Link` header. */
  linked<Item>(path: string, item: z.ZodType<Item>, query?: Query): Promise<Item[]>;
  send(method: "POST" | "PATCH" | "DELETE", path: string, body?: object): Promise<unknown>;
  graphql<Shape>(query: string, shape: z.ZodType<Shape>, variables: Query): Promise<Shape>;
}

export function apiOf(site: ForgeEndpoint, exchange: Exchange): Api {
  const fetch = async (url: string, init: RequestInit) => {
    const { status, headers, text } = await exchange(url, init);
    if (status === 200 && /^\s*</.test(text)) throw new Error("it sent a web page, not JSON. Check the address.");
    return new Response(text || null, { status, headers });
  };
  const octokit = new Octokit({
    auth: site.token.value,
    baseUrl: site.apiUrl,
    userAgent: "gaffer",
    request: { fetch },
  });
  const route = (method: string, path: string) => `${method} /repos/${site.repo}${path}`;

  async function ask<Shape>(what: string, shape: z.ZodType<Shape>, request: Promise<unknown>): Promise<Shape> {
    const answer = await request.catch((error) => {
      throw explained(error, what, site);
    });
    const { data, error } = shape.safeParse(answer);
    if (!error) return data;
    const [flaw] = error.issues;
    const where = flaw?.path.join(".") || "the answer";
    throw new Error(
      `${site.apiUrl} gave no forge's answer to ${what} (${where}: ${flaw?.message}). Check the address.`,
    );
  }

  const call = <Shape>(what: string, shape: z.ZodType<Shape>, parameters?: Record<string, unknown>) =>
    ask(
      what,
      shape,
      octokit.request(what, parameters).then(({ data }) => data),
    );
  return {
    get: (path, shape, query) => call(route("GET", path), shape, query),
    send: (method, path, data) => call(route(method, path), z.unknown(), { data }),
    linked(path, item, query) {
      const what = route("GET", path);
      return ask(what, z.array(item), composePaginateRest(octokit, what, { ...query, per_page: 100 }));
    },
    graphql: (query, shape, variables) => ask("a GraphQL request", shape, octokit.graphql(query, variables)),
  };
}

/** The HTTP status behind an error of `Api`, if the forge answered at all. */
export function statusOf(error: unknown): number | undefined {
  return error instanceof Error ? answerIn(error.cause)?.status : undefined;
}

/** For `catch`: these statuses mean that there is no such thing. */
export function absentOn(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!statuses.includes(statusOf(error) ?? 0)) throw error;
  };
}

function answerIn(error: unknown): { status: number } | undefined {
  return z.object({ response: z.object({ status: z.number() }) }).safeParse(error).data?.response;
}

function explained(cause: unknown, what: string, { apiUrl, repo, token }: ForgeEndpoint): unknown {
  if (cause instanceof Error && cause.name === "AbortError") return cause;
  const status = answerIn(cause)?.status;
  // A proxy's error can be a whole page.
  const said = redactorFor({ FORGE_TOKEN: token.value })
    .redactStrictly(messageOf(cause))
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .slice(0, 400);
  const failure = `${apiUrl} failed on ${what}: ${status ? `${status} ` : ""}${said.replace(/\.?$/, ".")}`;
  const wayOut = {
    401: `The token from ${token.source} is wrong or has expired.`,
    403: `The token from ${token.source} needs write access to the contents, issues and pull requests of ${repo}.`,
    404: `Check that ${repo} exists, and that the token from ${token.source} can see it.`,
  }[status ?? 0];
  return wayOut ? new UsageError(`${failure} ${wayOut}`, { cause }) : new Error(failure, { cause });
}
