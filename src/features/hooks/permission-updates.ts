// Permission rules as Claude Code's hooks and its SDK spell them: a tool's name and a content, apart.

/** Rules, as the permission updates that would allow them for the session. */
export function suggestionsOf(rules: readonly string[]): unknown[] {
  const parts = rules.map((rule) => {
    const [, toolName = rule, ruleContent] = /^([^(]+)\((.*)\)$/s.exec(rule) ?? [];
    return { toolName, ruleContent };
  });
  return parts.length > 0 ? [{ type: "addRules", rules: parts, behavior: "allow", destination: "session" }] : [];
}

/** One rule of a permission update, as the settings write it. */
export function ruleText({ toolName, ruleContent }: Record<string, unknown>): string {
  return ruleContent ? `${toolName}(${ruleContent})` : String(toolName);
}
