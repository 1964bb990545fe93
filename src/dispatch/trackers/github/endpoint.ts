// Which GitHub a board is on, and the token for it. The variables mean what they mean to `gh`.

import { messageOf, UsageError } from "../../../core/errors.ts";
import type { ForgeBoard } from "../../../platform/forges.ts";
import { httpRequest } from "../../../platform/http/request.ts";
import type { Environment, Processes } from "../../../platform/process/spawn.ts";
import { splitIssueRepoUrl, splitRepoUrl, webAddress } from "../github-compatible/address.ts";
import type { ForgeEndpoint } from "../github-compatible/api.ts";
import { printedToken } from "../token-command.ts";
import { type Token, tokenIn } from "../tokens.ts";

type Site = Pick<ForgeEndpoint, "apiUrl" | "webUrl">;

const GITHUB_TOKENS = ["GH_TOKEN", "GITHUB_TOKEN"];
const ENTERPRISE_TOKENS = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
const PROBE_TIMEOUT_MS = 30_000;

/** Run by GitHub itself, unlike an Enterprise Server. */
export function isHosted(webUrl: string): boolean {
  return /^(github\.com|[^.]+\.ghe\.com)$/.test(new URL(webUrl).host);
}

/** The GitHub that a bare `owner/name` is on. */
function defaultEndpoint(env: Environment): Site {
  if (env.GITHUB_API_URL) return atApi(env.GITHUB_API_URL);
  return atWeb(`https://${env.GH_HOST || "github.com"}`);
}

/** `repo` is `owner/name`, or the repository's address. */
export function addressOf(board: { repo: string; apiUrl?: string }, env: Environment): Omit<ForgeEndpoint, "token"> {
  const usual = board.apiUrl ? atApi(board.apiUrl) : defaultEndpoint(env);
  const text = board.repo.trim();
  const split = splitRepoUrl(/^[^/:]+\/[^/]+\/?$/.test(text) ? `${usual.webUrl}/${text}` : text);
  if (split?.webUrl === usual.webUrl) return { ...usual, repo: split.repo };
  if (split && new URL(split.webUrl).pathname === "/") return { ...atWeb(split.webUrl), repo: split.repo };
  throw new UsageError(`"${text}" is not a GitHub repository. Write owner/name, or https://host/owner/name.`);
}

export async function boardAt(repoUrl: string, env: Environment): Promise<ForgeBoard | undefined> {
  const split = splitIssueRepoUrl(repoUrl.replace("//www.github.com/", "//github.com/"));
  if (!split) return undefined;
  const { webUrl, repo } = split;
  if (webUrl === defaultEndpoint(env).webUrl) return { kind: "github", repo, label: "" };
  const isGithub = isHosted(webUrl) || (await isEnterpriseServer(webUrl, env));
  return isGithub ? { kind: "github", repo: `${webUrl}/${repo}`, label: "" } : undefined;
}

/** The request has no token, since the server may be another kind of forge. */
async function isEnterpriseServer(webUrl: string, env: Environment): Promise<boolean> {
  const request = { url: `${webUrl}/api/v3/meta`, headers: { "user-agent": "gaffer" }, env };
  const response = await httpRequest({ ...request, signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) }).catch((error) => {
    throw new Error(`${webUrl} cannot be reached: ${messageOf(error)}`);
  });
  response.destroy();
  return Object.keys(response.headers).some((name) => name.startsWith("x-github-"));
}

export async function tokenFor(webUrl: string, processes: Processes): Promise<Token> {
  const { env } = processes;
  const { host } = new URL(webUrl);
  // GITHUB_TOKEN goes to another host only if the environment itself names that host, as a workflow's does.
  const named = defaultEndpoint(env).webUrl === webUrl ? GITHUB_TOKENS : [];
  const names = isHosted(webUrl) ? GITHUB_TOKENS : [...ENTERPRISE_TOKENS, ...named];
  const token = tokenIn(env, names);
  if (token) return token;
  return printedToken(processes, ["gh", "auth", "token", "--hostname", host], '"gh auth token"').catch(() => {
    throw new UsageError(`There is no token for ${host}. Set ${names[0]}, or run "gh auth login --hostname ${host}".`);
  });
}

function atWeb(address: string): Site {
  const webUrl = checked(address).origin.replace("//www.github.com", "//github.com");
  return { webUrl, apiUrl: isHosted(webUrl) ? webUrl.replace("//", "//api.") : `${webUrl}/api/v3` };
}

function atApi(address: string): Site {
  const { origin, pathname } = checked(address);
  const endpoint = origin.replace("//api.", "//");
  return { apiUrl: origin + pathname.replace(/\/+$/, ""), webUrl: isHosted(endpoint) ? endpoint : origin };
}

function checked(address: string): URL {
  const url = webAddress(address);
  if (!url) throw new UsageError(`"${address}" is not an http or https address. Check GITHUB_API_URL and GH_HOST.`);
  return url;
}
