// Which names of variables, headers and parameters mark a secret.

const SECRET_WORD = /^(KEYS?|SECRETS|PASS|PW|PAT|CREDS?|AUTH|AUTHORIZATION|BEARER|JWT|COOKIE|DSN|SALT|HEADERS)$/;
/** These are also written as the end of a longer word, as in PGPASSWORD. */
const SECRET_ENDING =
  /(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|SSHPASS|(API|ACCESS|AUTH|SECRET|PRIVATE|LICENSE)KEY)\d*$/;
/** As a name's last word, these say that the value describes a secret and is not one, as in AUTH_ENABLED. */
const DESCRIPTION = new RegExp(
  "^(ENABLED?|DISABLED?|REQUIRED|MODE|TYPE|METHOD|SCHEME|PROVIDER|BACKEND|ALGORITHM|FORMAT|PREFIX|NAME|ENV|USER|" +
    "USERNAME|URL|URI|ENDPOINT|HOST|PORT|DOMAIN|REGION|ISSUER|AUDIENCE|SCOPES?|LIMIT|LENGTH|SIZE|COUNT|TTL|TIMEOUT|" +
    "EXPIRY|EXPIRATION|MS|SECONDS|VERSION)$",
);
const LOOKS_SECRET_BUT_IS_NOT =
  /^(GIT_CONFIG_KEY_\d+|npm_package_.*)$|(PUBLIC|PUBLISHABLE|CACHE|SORT|PARTITION)_KEY|(ALLOW|EXPOSE)\w*_HEADERS/i;

/** `apiKey`, `x-api-key` and `API_KEY` all give API and KEY. */
function wordsOf(name: string): string[] {
  const separated = name.replace(/([a-z])([A-Z])/g, "$1_$2").toUpperCase();
  return separated.split(/[^A-Z0-9]+/).filter(Boolean);
}

export function isSecretName(name: string): boolean {
  if (LOOKS_SECRET_BUT_IS_NOT.test(name)) return false;
  const words = wordsOf(name);
  const last = words.at(-1) ?? "";
  // Knowing a webhook's address is all that it takes to post to it.
  if (words.includes("WEBHOOK") && (last === "URL" || last === "WEBHOOK")) return true;
  if (DESCRIPTION.test(last)) return false;
  // MYSQL_PWD is a password. PWD alone is the shell's folder.
  if (last === "PWD") return words.length > 1;
  return words.some((word) => SECRET_WORD.test(word) || SECRET_ENDING.test(word));
}
