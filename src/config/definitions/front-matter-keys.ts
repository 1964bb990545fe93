// The keys of front matter, however people spell them.
import { isMisspelling } from "../spelling.ts";

/** Keys that restrict a skill, agent, rule or issue. Ignoring one would allow more than its author meant. */
const GUARD_KEYS = [
  "tools",
  "allowed-tools",
  "disallowed-tools",
  "disable-model-invocation",
  "user-invocable",
  "hooks",
  "permissionMode",
  "maxTurns",
  "isolation",
  "paths",
  "status",
  "state",
  "draft",
  "blocked_by",
  "depends_on",
  "blockers",
  "depends",
  "dependencies",
];

const PLAIN_GUARD_KEYS = new Set(GUARD_KEYS.map(plainKey));

const OTHER_KEYS = new Set(
  `name title description whentouse argumenthint arguments model effort context agent background globs alwaysapply
  shell metadata skills mcpservers memory omitclaudemd color initialprompt autocompactwindow type priority labels
  version license author category tags keywords compatibility source origin created updated stats stage start
  patch`.split(/\s+/),
);

/** One spelling for `allowed-tools`, `allowed_tools`, `Allowed tools` and `allowedTools`. */
export function plainKey(key: string): string {
  return key.replace(/[-_ ]/g, "").toLowerCase();
}

/** The guard key that this is, or is a misspelling of. */
export function guardKeyOf(key: string): string | undefined {
  const plain = plainKey(key);
  if (PLAIN_GUARD_KEYS.has(plain)) return key;
  if (OTHER_KEYS.has(plain)) return undefined;
  return GUARD_KEYS.find((guard) => guard[0] === plain[0] && isMisspelling(key, guard));
}

export function isKnownKey(key: string): boolean {
  return OTHER_KEYS.has(plainKey(key)) || guardKeyOf(key) !== undefined;
}
