// Finds the passwords and tokens that people write into their aliases and functions.
import { redactorFor, type Secret } from "../../../platform/secrets/index.ts";

/** Ways to give a program a secret, other than `name=value`. Each is rewritten to that form. */
const AS_ASSIGNMENT: [RegExp, string][] = [
  // mysql -psecret
  [/(\b(?:mysql\w*|mariadb[\w-]*)\s(?:[^\n;|&]*?\s)?)-p(?=\S)/g, "$1password="],
  // sshpass -p secret, redis-cli -a secret
  [/(\bsshpass\s+)-p\s*|(\bredis-cli\s(?:[^\n;|&]*?\s)?)-a\s+/g, "$1$2password="],
  // curl -u name:secret
  [/(\bcurl\s(?:[^\n;|&]*?\s)?)(?:-u|--user)[ =]*["']?[^\s:]+:/g, "$1password="],
  // curl -H "X-Api-Key: secret"
  [/(?:-H|--header) *["']([\w-]+): *(?:(?:Bearer|Basic|token) +)?/gi, "$1="],
  // --token secret
  [/(--(?:password|token|api-key|secret)) +(?!-)/g, "$1="],
];

/** `name` is what their placeholders are called. */
export function secretsInCode(name: string, definitions: readonly string[]): Secret[] {
  const code = definitions.join("\n");
  const assignments = AS_ASSIGNMENT.reduce((text, [form, assignment]) => text.replace(form, assignment), code);
  const found = [code, assignments].flatMap((text) => redactorFor({ [name]: text }).known());
  return found.filter(({ value }) => !value.startsWith("$"));
}
