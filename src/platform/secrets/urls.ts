// The logins in URLs.

/** Captures the user's name and the password. */
export const URL_LOGIN = /:\/\/([^\s:/?#@]*)(?::([^\s/]+))?@/g;

/** Over HTTP the user's name alone can be a token. In `ssh://git@host` it is needed. */
export function withoutLogins(text: string): string {
  return text.replace(/(https?:\/\/)[^/\s"']+@/gi, "$1").replace(/(:\/\/[^/\s:@"']*):[^/\s"']+@/g, "$1@");
}
