// Which names of files mark a secret.

const ENV_FILE = /^\.env(rc)?([._-]|$)|\.env$|^\.dev\.vars$|^\.flaskenv$/i;
const SAMPLE = /[._-](example|sample|template|tmpl|dist|defaults)([._-]|$)/i;
const KEY_FILE = /^(id_(rsa|dsa|ecdsa|ed25519)|\.netrc|\.pypirc|\.pgpass)$|\.(key|pem|p12|pfx)$/;

/** Files such as `.env.local`, `prod.env` and `.envrc`, but not the samples that projects commit. */
export const isEnvFile = (name: string): boolean => ENV_FILE.test(name) && !SAMPLE.test(name);

/** Those, their samples, and other files of `NAME=value` lines, which may or may not hold a secret. */
export const mayHoldVariables = (name: string): boolean =>
  ENV_FILE.test(name) || /^\.env|^(\.npmrc|env\.sh)$/i.test(name);

export const isKeyFile = (name: string): boolean => KEY_FILE.test(name);
