import { UsageError } from "../../../core/errors.ts";

const NAME = /^(?!\.{1,2}$)[\w.-]+$/;

/** Splits a repository's address into its site, which may have a path of its own, and `owner/name`. */
export function splitRepoUrl(address: string): { webUrl: string; repo: string } | undefined {
  const url = webAddress(address);
  const parts = url?.pathname.replace(/(\.git)?\/*$/, "").split("/") ?? [];
  const names = parts.splice(-2);
  if (!url || names.length < 2 || !names.every((name) => NAME.test(name))) return undefined;
  return { webUrl: url.origin + parts.join("/"), repo: names.join("/") };
}

/** The same, for the part of an issue's address before `/issues/`. GitLab's ends in `/-`, which is no repository. */
export function splitIssueRepoUrl(address: string): ReturnType<typeof splitRepoUrl> {
  const split = splitRepoUrl(address);
  return split?.repo.endsWith("/-") ? undefined : split;
}

export function webAddress(address: string): URL | undefined {
  const url = /^https?:\/\//i.test(address) && URL.canParse(address) ? new URL(address) : undefined;
  if (url?.username || url?.password) {
    // The address is stored with each job, and shown.
    throw new UsageError(
      `The address on ${url.host} holds a login. Leave it out, and set the token in the environment.`,
    );
  }
  return url;
}
