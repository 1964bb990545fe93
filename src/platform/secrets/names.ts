// Which names of variables, headers and parameters mark a secret.

const SECRET_WORD = /^(KEYS?|SECRETS|PASS|PW|PAT|CREDS?|AUTH|AUTHORIZATION|BEARER|JWT|COOKIE|DSN|SALT|HEADERS)$/;
/** These are also written as the end of a longer word, as in PGPASSWORD. */
const SECRET_ENDING = new RegExp(
  "(TOKEN|SECRET|PASSWORDS?|PASSWD|PASSPHRASE|PASSCODE|CREDENTIALS?|" +
    "(SSH|DB|PG|SQL|SMTP|MAIL|FTP|ADMIN|ROOT|USER)(PASS|PWD?)|" +
    "(API|APP|ACCESS|AUTH|SECRET|PRIVATE|LICENSE|MASTER|SIGNING|ENCRYPTION|SSH)KEYS?)$",
);
/** As a name's last word, these say that the value describes a secret and is not one, as in AUTH_ENABLED. */
const DESCRIPTION = new RegExp(
  "^(ENABLED?|DISABLED?|REQUIRED|MODE|TYPE|METHOD|SCHEME|PROVIDER|BACKEND|ALGORITHM|FORMAT|PREFIX|NAME|ENV|USER|" +
    "USERNAME|URL|URI|ENDPOINT|HOST|PORT|DOMAIN|REGION|ISSUER|AUDIENCE|SCOPES?|LIMIT|LENGTH|SIZE|COUNT|TTL|TIMEOUT|" +
    "EXPIRY|EXPIRATION|MS|SECONDS|VERSION)$",
);
const LOOKS_SECRET_BUT_IS_NOT =
  /^(GIT_CONFIG_KEY_\d+|npm_package_.*)$|(PUBLIC|PUBLISHABLE|CACHE|SORT|PARTITION)_KEY|(ALLOW|EXPOSE)\w*_HEADERS/i;

/** As a name's last word, these say that the value identifies a secret. It may still be one, as AWS_ACCESS_KEY_ID is. */
const IDENTIFIER = /^(IDS?|ALIAS|LABEL|REF|HEADER|FIELD|PARAM|PARAMETER|VAR|VARIABLE)$/;
const LOCATION = /((?<!PRO)FILE|PATH|DIR|SOCK)$|^(FILENAME|DIRECTORY|FOLDER|SOCKET)$/;
/** Such a key says where an entry is in a store, if its value is plain words. AZURE_STORAGE_KEY's is not. */
const ENTRY =
  /(STORAGE|STORE|PREFS?|PREFERENCES?|SETTINGS?|THEME|LOCALE|FLAG|ROUTING|QUEUE|OBJECT|PRIMARY|PROJECT) KEY$/;

/** Tools' own files run the words of a name together, as in `smtppass` and `_authtoken`. */
const LOGIN_SETTING = /token|passw|pass(phrase)?\b|secret|api[-_]?key/i;

/** `apiKey`, `x-api-key`, `API_KEY` and `API_KEY2` all give API and KEY. */
function wordsOf(name: string): string[] {
  const separated = name.replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g, "_").toUpperCase();
  // Auth0 is a company.
  return separated.replaceAll("AUTH0", "AUTHZERO").match(/[A-Z]+/g) ?? [];
}

export const namesIdentifier = (name: string): boolean => IDENTIFIER.test(wordsOf(name).at(-1) ?? "");
export const namesLocation = (name: string): boolean => LOCATION.test(wordsOf(name).at(-1) ?? "");

export function namesEntry(name: string): boolean {
  const words = wordsOf(name);
  return ENTRY.test(words.join(" ")) && !isSecretName(words.slice(0, -1).join("_"));
}

export const namesGitLogin = (key: string): boolean => LOGIN_SETTING.test(key) || /^extraheader$/i.test(key);
/** For a package manager's settings, where a harmless line is better lost than a login kept. */
export const mayNameLogin = (text: string): boolean => LOGIN_SETTING.test(text) || /auth|credential|ident/i.test(text);

export function isSecretName(name: string): boolean {
  if (LOOKS_SECRET_BUT_IS_NOT.test(name)) return false;
  const words = wordsOf(name);
  const last = words.at(-1) ?? "";
  // Knowing a webhook's address is all that it takes to post to it.
  if (words.includes("WEBHOOK") && (last === "URL" || last === "WEBHOOK")) return true;
  if (DESCRIPTION.test(last)) return false;
  // MYSQL_PWD is a password. PWD alone is the shell's folder.
  if (words.includes("PWD") && words.length > 1) return true;
  return words.some((word) => SECRET_WORD.test(word) || SECRET_ENDING.test(word));
}
