// Takes the secrets out of a configuration file's text, whether or not Gaffer has loaded that file.
import { createRedactor } from "./redactor.ts";
import { secretsInVariable } from "./values.ts";

/** A value that refers to a variable stays, as it holds no secret itself. */
export function withoutSecretValues(json: string): string {
  const secrets = secretsInVariable("secret", json, false).filter(({ value }) => !/\$\{|\[redacted:/.test(value));
  return createRedactor(() => secrets).redact(json);
}
