// What Claude Code's users set up for a gateway. It holds wherever Claude is served: at Anthropic and in the clouds.
import { UsageError } from "../core/errors.ts";
import type { Environment } from "../platform/process/spawn.ts";

const HEADER_LINE = /^([\w!#$%&'*+.^`|~-]+)[ \t]*:([\t\x20-\x7e]*)$/;

/** The headers of ANTHROPIC_CUSTOM_HEADERS and ANTHROPIC_BETAS, by their names in lower case. */
export function gatewayHeaders(env: Environment): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const [index, line] of (env.ANTHROPIC_CUSTOM_HEADERS ?? "").split(/\r\n?|\n/).entries()) {
    if (!line.trim()) continue;
    const [, name, value = ""] = HEADER_LINE.exec(line.trim()) ?? [];
    // The line is not quoted, since it may hold a secret.
    if (!name) throw new UsageError(`Line ${index + 1} of ANTHROPIC_CUSTOM_HEADERS is not "Name: value" in ASCII.`);
    headers[name.toLowerCase()] = value.trim();
  }
  const betas = `${headers["anthropic-beta"] ?? ""},${env.ANTHROPIC_BETAS ?? ""}`.match(/[\w.-]+/g);
  return betas ? { ...headers, "anthropic-beta": betas.join(",") } : headers;
}
