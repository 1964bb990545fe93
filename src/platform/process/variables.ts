// Reads a number or a switch from an environment variable. An empty one counts as not set, and a wrong one throws.
import { UsageError } from "../../core/errors.ts";
import type { Environment } from "./spawn.ts";

/** Thousands may be separated, as in 32,000 and 32_000. */
export function wholeNumberIn(env: Environment, variable: string, least = 1): number | undefined {
  const text = env[variable]?.trim();
  if (!text) return undefined;
  const value = Number(text.replace(/[,_](?=\d{3})/g, ""));
  if (Number.isSafeInteger(value) && value >= least) return value;
  throw new UsageError(`${variable} must be a whole number of at least ${least}, not ${JSON.stringify(text)}.`);
}

export function switchIn(env: Environment, variable: string): boolean | undefined {
  const text = env[variable]?.trim();
  if (!text) return undefined;
  if (/^(1|true|yes|on)$/i.test(text)) return true;
  if (/^(0|false|no|off)$/i.test(text)) return false;
  throw new UsageError(`${variable} must be 1 or 0, not ${JSON.stringify(text)}.`);
}
