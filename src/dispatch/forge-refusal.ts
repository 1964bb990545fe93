// Tells a forge's refusal of the token, which stops every issue, from a failure that concerns only one.
import { messageOf } from "../core/errors.ts";

const GIT_FAILED = /^git .* failed in /;
/** What git says when a server wants another login, and what GitHub and Gitea say to one that may not push. */
const LOGIN_REFUSED = [
  /Authentication failed|could not read (Username|Password)|returned error: 40[13]\b/,
  /Permission to \S+ denied|access to repository not granted|User permission denied|Permission denied \(publickey/,
];
/** A 403 that is about one issue, or that passes by itself. */
const NOT_THE_TOKEN = /\blocked\b|rate limit/i;

/** The message for the user, if the error is such a refusal. */
export async function forgeRefusalIn(error: unknown): Promise<string | undefined> {
  const message = messageOf(error);
  if (GIT_FAILED.test(message) && LOGIN_REFUSED.some((shape) => shape.test(message)))
    return `The remote refuses git's login. It needs a valid token that may fetch and push.\n${message}`;
  if (!(error instanceof Error && error.cause)) return undefined;
  // Only a board on a forge needs that module, which is slow to load.
  const status = (await import("./trackers/github-compatible/api.ts")).statusOf(error);
  return status === 401 || (status === 403 && !NOT_THE_TOKEN.test(message)) ? message : undefined;
}
