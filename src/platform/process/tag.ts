// On Linux every process that we start carries a tag that its descendants inherit, even through
// `setsid` and `env -i`: a soft value of the file-lock limit, which the kernel no longer uses.
// A tag is a session's random prefix followed by a serial number for the command.

import { readFileSync } from "node:fs";
import { orUndefined } from "../../core/errors.ts";

export const PREFIX_DIGITS = 11;
const SERIAL_DIGITS = 7;

export function newPrefix(): string {
  const lowest = 10 ** (PREFIX_DIGITS - 1);
  return String(lowest + Math.floor(Math.random() * 9 * lowest));
}

export function tagFor(prefix: string, serial: number): string {
  return prefix + String(serial % 10 ** SERIAL_DIGITS).padStart(SERIAL_DIGITS, "0");
}

/** Shell text that sets the limit. dash calls it `-w`, bash `-x`. */
export function setTag(value: string): string {
  return process.platform === "linux" ? `{ ulimit -S -x ${value} || ulimit -S -w ${value}; } 2>/dev/null; ` : "";
}

export function tagOf(pid: number | "self"): string | undefined {
  return orUndefined(() => /^Max file locks +(\d{18}) /m.exec(readFileSync(`/proc/${pid}/limits`, "utf8"))?.[1]);
}
