// The certificates that a session's variables name. Node reads such variables only at its start, before any settings.
import { readFileSync } from "node:fs";
import type { SecureContextOptions } from "node:tls";
import { messageOf } from "../../core/errors.ts";
import type { Environment } from "../process/spawn.ts";

/** Adds a private certificate authority to the public ones, unless Node has done so itself. */
export function authorities(env: Environment): Pick<SecureContextOptions, "ca"> {
  if (!env.NODE_EXTRA_CA_CERTS || env.NODE_EXTRA_CA_CERTS === process.env.NODE_EXTRA_CA_CERTS) return {};
  return { ca: [...process.getBuiltinModule("node:tls").rootCertificates, pemIn(env, "NODE_EXTRA_CA_CERTS")] };
}

/** The certificate by which a gateway knows this user. */
export function clientCertificate(env: Environment): Pick<SecureContextOptions, "cert" | "key" | "passphrase"> {
  if (!env.CLAUDE_CODE_CLIENT_CERT) return {};
  return {
    cert: pemIn(env, "CLAUDE_CODE_CLIENT_CERT"),
    // One file may hold both.
    key: pemIn(env, env.CLAUDE_CODE_CLIENT_KEY ? "CLAUDE_CODE_CLIENT_KEY" : "CLAUDE_CODE_CLIENT_CERT"),
    passphrase: env.CLAUDE_CODE_CLIENT_KEY_PASSPHRASE,
  };
}

function pemIn(env: Environment, variable: string): string {
  try {
    const text = readFileSync(env[variable] ?? "", "utf8");
    if (text.includes("-----BEGIN ")) return text;
    throw new Error("it is not in the PEM format");
  } catch (error) {
    throw new Error(`The file that ${variable} names cannot be used: ${messageOf(error)}`);
  }
}
