// Parsers for the values of flags.
import { InvalidArgumentError } from "commander";

export function wholeNumber(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Expected a whole number, 1 or more.");
}

/** 0 asks for any free port. */
export function portNumber(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Expected a port, up to 65535.");
}

export function amount(text: string): number {
  if (/^(\d+\.?\d*|\.\d+)$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Expected a number, such as 2.5.");
}

/** For a flag that may be given several times. */
export function collect(text: string, earlier: unknown): string[] {
  return [...(Array.isArray(earlier) ? earlier : []), nonEmpty(text)];
}

export function nonEmpty(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("It cannot be empty.");
  return text;
}

export function commaList(text: string): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}

/** Those of the named flags that were given. */
export function givenFlags<Flags, Name extends keyof Flags>(flags: Flags, names: readonly Name[]) {
  const given = names.filter((name) => flags[name] !== undefined);
  return Object.fromEntries(given.map((name) => [name, flags[name]])) as Partial<Pick<Flags, Name>>;
}
