// Reads the secrets out of a `.env` file.
import { statSync } from "node:fs";
import { basename } from "node:path";
import { readText } from "../files/files.ts";
import { mayHoldVariables } from "./file-names.ts";
import { type Secret, secretsInVariable } from "./values.ts";

/** Node's `parseEnv` will not do: in Node 20, a line that it cannot read swallows the next variable. */
const VARIABLE = /^[ \t]*(?:export[ \t]+)?([^\s=#]+)[ \t]*=[ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|`([^`]*)`|(.*))/gm;

/** None for a file of any other name. */
export function secretsInEnvFile(path: string): Secret[] {
  if (!mayHoldVariables(basename(path)) || !statSync(path, { throwIfNoEntry: false })?.isFile()) return [];
  return [...(readText(path) ?? "").matchAll(VARIABLE)].flatMap(([, name = "", double, single, backtick, bare]) => {
    // Programs disagree on escapes, and on where a bare value ends. Each reading is a secret.
    const readings =
      bare === undefined
        ? [double, double?.replace(/\\(["\\$])/g, "$1"), single, backtick]
        : [bare.replace(/\s#.*/, ""), bare.replace(/[#;].*/, "")];
    return readings.flatMap((value) => (value ? secretsInVariable(name, value) : []));
  });
}
