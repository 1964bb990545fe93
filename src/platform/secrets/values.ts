// Finds the secrets in a variable, and rates how safely each can be told from ordinary text.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { isSecretName, namesEntry, namesIdentifier, namesLocation } from "./names.ts";
import { URL_LOGIN } from "./urls.ts";

/** Plain data, so that it can be sent to a worker's process. */
export interface Secret {
  /** The variable or header that it was found in. */
  name: string;
  value: string;
  /** For a part of the variable's value: the parameter that it was assigned to there. */
  parameter?: string;
  /** For a password in a URL: the user's name before it. */
  user?: string;
}

/**
 * - `distinctive`: text that holds it is a copy of the secret.
 * - `ambiguous`: short or a plain word, so source code could hold it by chance.
 * - `stock`: a default or an example that everyone knows, such as `postgres`, or an entry's name in a store.
 */
export type Rating = "distinctive" | "ambiguous" | "stock";

const MIN_CHARS = 4;
export const MIN_DISTINCTIVE_CHARS = 8;
/** From this length on, even a value of plain words is unlikely to turn up by chance. */
const LONG_CHARS = 16;

const SWITCH = /^(true|false|none|null|undefined|enabled|disabled|required|optional|auto|basic|bearer)$/i;
const REFERENCE = /^\$(\{.*\}|[A-Z_]+|\(.*\))$/;
const STOCK = new RegExp(
  "^(test(ing)?|dummy|fake|mock|example|sample|demo|placeholder|change-?(me|it)|default|local(host)?|development|" +
    "secret|pass(word)?|token|admin|root|user|guest|postgres|mysql|mariadb|mongo|redis|minio(admin)?|ollama|empty|x+)$",
  "i",
);

/** `password=…` in a query, a connection string or a list of options, and `"password": "…"` in JSON. */
const ASSIGNMENT = /(?<![\w.-])([\w.-]+)(?:=["']?([^\s&;,"']+)|"\s*:\s*"([^"]+))/g;
const HEADER_LINE = /^([\w-]+): *(\S.*)$/gm;
const AUTHORIZATION = /(?:^|authorization[:=] *)(bearer|basic|token) +([\w.~+/=-]{8,})(?![^\r\n"',])/gim;

/** A vendor's key, or a token after `Bearer`, in the middle of a sentence. In JSON one may follow an escape. */
const TOKEN_IN_PROSE = /(?:\b|(?<=\\[nrt]))(?:sk-|AIza|AKIA|ASIA)[\w*-]{12,}|(?<=[Bb]earer )[^\s"'\\)@]+/g;

const FILE_NAME = /^[\w./-]+\.(pem|key|crt|p12|json|ya?ml|txt)$/;
const PLAIN_WORD = /^([A-Z]?[a-z]{1,15}|[A-Z]{1,15}|v?\d{1,4})$/;

export function rate({ name, parameter = name, value }: Secret): Rating {
  if (STOCK.test(value)) return "stock";
  if (namesEntry(parameter) && isPlainWords(value)) return "stock";
  const canBeInSource = namesIdentifier(parameter) || FILE_NAME.test(value) || /^(~|\.{0,2})\//.test(value);
  if (canBeInSource && isPlainWords(value)) return "ambiguous";
  if (value.length >= LONG_CHARS) return "distinctive";
  const isWordOrNumber = /^([A-Z]?[a-z_.-]+|[A-Z_.-]+|[\d.]+)$/.test(value);
  return value.length < MIN_DISTINCTIVE_CHARS || isWordOrNumber ? "ambiguous" : "distinctive";
}

/** The whole value if `isSecret`, and in any case the passwords and tokens inside it. */
export function secretsInVariable(name: string, given: string, isSecret = isSecretName(name)): Secret[] {
  const value = given.trim();
  const found: Secret[] = isSecret ? [{ name, value }] : [];
  for (const [, user = "", password] of value.matchAll(URL_LOGIN)) {
    if (password) found.push({ name, user, value: password }, { name, user, value: percentDecode(password) });
    // A token can stand in the place of the user's name.
    if (user.length >= 2 * LONG_CHARS) found.push({ name, value: user });
  }
  for (const [, parameter = "", bare, quoted] of value.matchAll(ASSIGNMENT)) {
    if (isSecretName(parameter)) found.push({ name, parameter, value: bare ?? quoted ?? "" });
  }
  for (const [, parameter = "", content = ""] of isSecret ? value.matchAll(HEADER_LINE) : []) {
    // A gateway may take its token in a header of any name.
    const isToken = name.endsWith("_HEADERS") && !/^anthropic-/i.test(parameter) && !isPlainWords(content);
    if (isSecretName(parameter) || isToken) found.push({ name, parameter, value: content });
  }
  for (const [, scheme = "", token = ""] of value.matchAll(AUTHORIZATION)) {
    found.push({ name, value: token });
    if (scheme.toLowerCase() === "basic") found.push(...basicLogin(name, token));
  }
  return found.filter(canBeSecret);
}

/** What looks like a secret in a message. In source code, too much does. */
export function secretsInMessage(text: string): Secret[] {
  const tokens = (text.match(TOKEN_IN_PROSE) ?? []).map((value) => ({ name: "secret", value }));
  const found = [...tokens, ...secretsInVariable("secret", text, false)];
  return found.filter(({ value }) => !value.includes("[redacted:"));
}

/** Such as `application_secret_key`, `signingKeyName` or `/run/secrets/db`. */
function isPlainWords(value: string): boolean {
  const words = value.split(/[_.:/~ -]+|(?<=[A-Za-z][a-z]{2}|^[a-z]{2})(?=[A-Z][a-z]{2})/).filter(Boolean);
  return words.every((word) => PLAIN_WORD.test(word));
}

function basicLogin(name: string, encoded: string): Secret[] {
  const [, user, value] = /^([ -9;-~]*):([ -~]+)$/.exec(Buffer.from(encoded, "base64").toString()) ?? [];
  return value ? [{ name, user, value }] : [];
}

function canBeSecret(secret: Secret): boolean {
  const { value } = secret;
  return value.length >= MIN_CHARS && !SWITCH.test(value) && !REFERENCE.test(value) && !isPath(secret);
}

/** A password can look like a path, so its looks are not enough: the name or the disk must agree. */
function isPath({ name, parameter = name, user, value }: Secret): boolean {
  if (user !== undefined) return false;
  // In CI, a variable such as KEY_FILE often holds the file's content: a PEM block, JSON or base64.
  if (namesLocation(parameter) && /^[^\n{+=]*[./][^\n{+=]*$/.test(value)) return true;
  if (!value.includes("/") && !FILE_NAME.test(value)) return false;
  const path = value.replace(/^~(?=\/)/, homedir);
  // The root, the home folder and the working folder always exist, and so prove nothing.
  return existsSync(path) || (!/^[~./]*$/.test(dirname(value)) && existsSync(dirname(path)));
}
