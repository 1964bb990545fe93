// Replaces known secrets in text by placeholders.

import { statSync } from "node:fs";
import { basename } from "node:path";
import type { Redaction } from "../../core/log/redaction.ts";
import { literalPattern } from "../../core/util/text.ts";
import { readText } from "../files/files.ts";
import { mayHoldVariables } from "./file-names.ts";
import { SIGNING_KEY_VARIABLE } from "./given-key.ts";
import {
  contextsOf,
  createPlaceholders,
  distinctiveForms,
  escapedForms,
  type Pattern,
  PLACEHOLDER,
} from "./patterns.ts";
import { createSearch, type Search } from "./search.ts";
import { createStream, type RedactingStream } from "./stream.ts";
import { rate, type Secret, secretsInMessage, secretsInVariable } from "./values.ts";

/** `redact` replaces a short or word-like secret only after its name or inside its URL. */
export interface Redactor extends Redaction {
  /** For prose that other people will read: also replaces a short or word-like secret wherever it is a whole word. */
  redactStrictly(text: string): string;
  /** For a message that can quote a secret which Gaffer was never given: also replaces whatever looks like one. */
  redactMessage(text: string): string;
  /** As `redact`, for bytes that arrive in chunks. */
  stream(pass: (chunk: Buffer) => void): RedactingStream;
  /**
   * For text that the model wrote for a file whose present content is `original`: puts back what each placeholder
   * stands for. Throws if the file does not hold that secret, so that no secret is copied to a new place.
   */
  restore(text: string, original: string): string;
  /** Adds a secret that came from elsewhere, such as a token that `gh` printed. */
  learn(name: string, value: string): void;
  /** Adds what another redactor knows. */
  learnAll(secrets: readonly Secret[]): void;
  /** Adds the secrets in a file if it is named like a `.env` file, and ignores any other. */
  learnFile(path: string): void;
  /** The texts that `redact` looks for, for a search by another program. None holds a line break. */
  searchTexts(): string[];
  /** For the redactor of another process: all that it knows but the signing key, which never leaves this one. */
  known(): Secret[];
}

/** `initial` is called on first use, so that a redactor that is never used costs nothing. */
export function createRedactor(initial: () => readonly Secret[]): Redactor {
  const placeholderFor = createPlaceholders();
  const secrets = new Map<string, Secret>();
  const patterns: Pattern[] = [];
  let started = false;
  let search: Search | undefined;

  function add(more: readonly Secret[]): void {
    if (!started) {
      started = true;
      add(initial());
    }
    for (const secret of more) {
      const key = JSON.stringify(secret);
      if (secrets.has(key)) continue;
      secrets.set(key, secret);
      patterns.push(...patternsOf(secret, placeholderFor));
      search = undefined;
    }
  }

  function known(): Secret[] {
    add([]);
    return [...secrets.values()];
  }

  function currentSearch(): Search {
    add([]);
    return (search ??= createSearch(patterns));
  }

  function redactText(text: string): string {
    const bytes = Buffer.from(text);
    if (currentSearch().matches(bytes).length === 0) return text;
    const parts: Buffer[] = [];
    const stream = createStream(currentSearch, (part) => parts.push(Buffer.from(part)));
    stream.write(bytes);
    stream.end();
    return Buffer.concat(parts).toString();
  }

  function valueBehind(placeholder: string): string | undefined {
    add([]);
    return patterns.find((pattern) => pattern.placeholder === placeholder)?.value;
  }

  const revealText = (text: string) => text.replace(PLACEHOLDER, (found) => valueBehind(found) ?? found);

  return {
    known: () => known().filter(({ name }) => name !== SIGNING_KEY_VARIABLE),
    redact: (value) => mapTexts(value, redactText, new Set()) as typeof value,
    reveal: (value) => mapTexts(value, revealText, new Set()) as typeof value,
    redactStrictly: (text) => known().reduce((rest, one) => hideWord(rest, one, placeholderFor), redactText(text)),
    redactMessage(text) {
      const rest = redactText(text);
      // They are guesses, so they are not kept for later texts.
      const guessed = secretsInMessage(rest);
      return guessed.length === 0 ? rest : createRedactor(() => guessed).redactStrictly(rest);
    },
    stream: (pass) => createStream(currentSearch, pass),
    restore: (text, original) =>
      text.replace(PLACEHOLDER, (placeholder) => {
        const value = valueBehind(placeholder);
        if (value !== undefined && original.includes(value)) return value;
        if (value === undefined || original.includes(placeholder)) return placeholder;
        throw new Error(
          `${placeholder} stands for a secret that this file does not hold, so it cannot be written there. ` +
            "Have the program read the secret from its environment, or ask the user to fill it in.",
        );
      }),
    placeholderIn: (text) => text.match(PLACEHOLDER)?.find((placeholder) => valueBehind(placeholder) !== undefined),
    learn: (name, value) => add(secretsInVariable(name, value, true)),
    learnAll: add,
    searchTexts() {
      add([]);
      return patterns.map(({ before, value, after }) => before + value + after);
    },
    learnFile: (path) => add(secretsInEnvFile(path)),
  };
}

type PlaceholderFor = ReturnType<typeof createPlaceholders>;

function patternsOf(secret: Secret, placeholderFor: PlaceholderFor): Pattern[] {
  const pattern = (value: string, before = "", after = "") => {
    return { before, value, after, placeholder: placeholderFor(secret.name, value) };
  };
  const forms = rate(secret) === "ambiguous" ? escapedForms(secret.value).filter((form) => !form.includes("\n")) : [];
  const inContext = forms.flatMap((form) =>
    contextsOf(secret).map(({ before, after }) => pattern(form, before, after)),
  );
  return [...inContext, ...[...new Set(distinctiveForms(secret))].map((form) => pattern(form))];
}

/** A stock value such as `test` is replaced only in context even here, or no report would be readable. */
function hideWord(text: string, secret: Secret, placeholderFor: PlaceholderFor): string {
  const rating = rate(secret);
  if (rating === "distinctive") return text;
  const contexts = contextsOf(secret).map(({ before }) => literalPattern(before));
  const start = rating === "stock" ? `(?<=${contexts.join("|")})` : "(?:(?<![A-Za-z0-9])|(?<=\\\\[nt]|\\[[\\d;]*m))";
  const forms = escapedForms(secret.value).map(literalPattern).join("|");
  const wordOrPlaceholder = new RegExp(`(${PLACEHOLDER.source})|${start}(?:${forms})(?![A-Za-z0-9])`, "g");
  return text.replace(wordOrPlaceholder, (word, placeholder) => placeholder ?? placeholderFor(secret.name, word));
}

/** Copies only what changes. Images and the bytes of PDFs are left alone, as a change to their base64 would break them. */
function mapTexts(value: unknown, change: (text: string) => string, parents: Set<unknown>): unknown {
  if (typeof value === "string") return change(value);
  if (typeof value !== "object" || value === null || parents.has(value) || ArrayBuffer.isView(value)) return value;
  if ("type" in value && value.type === "image") return value;
  if ("media_type" in value && value.media_type === "application/pdf" && "type" in value && value.type === "base64") {
    return value;
  }
  parents.add(value);
  const before = Object.entries(value);
  const after = before.map(([key, inner]) => [change(key), mapTexts(inner, change, parents)] as const);
  parents.delete(value);
  const isSame = after.every(([key, inner], index) => key === before[index]?.[0] && Object.is(inner, before[index][1]));
  if (isSame) return value;
  return Array.isArray(value) ? after.map(([, inner]) => inner) : Object.fromEntries(after);
}

// Reads the secrets out of a `.env` file.

/** Node's `parseEnv` will not do: in Node 20, a line that it cannot read swallows the next variable. */
const VARIABLE = /^[ \t]*(?:export[ \t]+)?([^\s=#]+)[ \t]*=[ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|`([^`]*)`|(.*))/gm;

/** None for a file of any other name. */
function secretsInEnvFile(path: string): Secret[] {
  if (!mayHoldVariables(basename(path)) || !statSync(path, { throwIfNoEntry: false })?.isFile()) return [];
  return secretsInScript(readText(path) ?? "");
}

/** Each variable that a script sets, with its value as written. */
export function assignmentsIn(script: string): Record<string, string> {
  return Object.fromEntries(Array.from(script.matchAll(VARIABLE), ([, name, ...value]) => [name, value.join("")]));
}

export function secretsInScript(script: string): Secret[] {
  return [...script.matchAll(VARIABLE)].flatMap(([, name = "", double, single, backtick, bare]) => {
    // Programs disagree on escapes, and on where a bare value ends. Each reading is a secret.
    const readings =
      bare === undefined
        ? [double, double?.replace(/\\(["\\$])/g, "$1"), single, backtick]
        : [bare.replace(/\s#.*/, ""), bare.replace(/[#;].*/, "")];
    return readings.flatMap((value) => (value ? secretsInVariable(name, value) : []));
  });
}
