// The board that an issue's address is on.
import { messageOf, UsageError } from "../../core/errors.ts";
import { httpRequest } from "../../platform/http/request.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import type { Board } from "../job.ts";
import { defaultEndpoint, isHosted } from "./github/endpoint.ts";
import { splitRepoUrl } from "./github-compatible/address.ts";

const PROBE_TIMEOUT_MS = 30_000;

export async function boardAt(repoUrl: string, env: Environment): Promise<Board> {
  const place = splitRepoUrl(repoUrl.replace("//www.github.com/", "//github.com/"));
  if (!place || place.repo.endsWith("/-")) {
    throw new UsageError(`${repoUrl} is not a repository on GitHub, Gitea or Forgejo. Give the task as text instead.`);
  }
  const { webUrl, repo } = place;
  const url = `${webUrl}/${repo}`;
  if (webUrl === defaultEndpoint(env).webUrl) return { kind: "github", repo, label: "" };
  if (isHosted(webUrl) || (await isEnterpriseServer(webUrl, env))) return { kind: "github", repo: url, label: "" };
  return { kind: "gitea", url, label: "" };
}

/** Asked without a token, so that neither forge is ever shown the other's. */
async function isEnterpriseServer(webUrl: string, env: Environment): Promise<boolean> {
  const request = { url: `${webUrl}/api/v3/meta`, headers: { "user-agent": "gaffer" }, env };
  const response = await httpRequest({ ...request, signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) }).catch((error) => {
    throw new Error(`${webUrl} cannot be reached: ${messageOf(error)}`);
  });
  response.destroy();
  return Object.keys(response.headers).some((name) => name.startsWith("x-github-"));
}
