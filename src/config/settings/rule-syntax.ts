// The written form of a permission rule: `Tool` or `Tool(specifier)`.

export interface RuleParts {
  /** A tool's name, in which `*` stands for any text. */
  tool: string;
  /** Absent when the rule covers the whole tool. */
  specifier?: string;
}

const RULE = /^([\p{L}\p{N}_.*-]+)(?:\((.*)\))?$/su;

/** Splits a list of rules at the commas and spaces that lie outside parentheses. */
export function splitRules(text: string): string[] {
  const rules = [""];
  let depth = 0;
  for (const character of text) {
    if (character === "(") depth++;
    if (character === ")" && depth > 0) depth--;
    if (depth === 0 && /[\s,]/.test(character)) rules.push("");
    else rules[rules.length - 1] += character;
  }
  return rules.filter(Boolean);
}

/** Undefined for text that does not have the form of a rule. */
export function parseRule(rule: string): RuleParts | undefined {
  const [, tool, inside] = RULE.exec(rule.trim()) ?? [];
  if (!tool) return undefined;
  const specifier = inside?.trim();
  return specifier === undefined || specifier === "*" ? { tool } : { tool, specifier };
}

/** What is wrong with a rule and how to fix it, or undefined if it is valid. */
export function ruleProblem(rule: string): string | undefined {
  const advice = adviceOn(rule);
  return advice && `${JSON.stringify(rule)} is not a permission rule. ${advice}`;
}

function adviceOn(rule: string): string | undefined {
  const { tool, specifier } = parseRule(rule) ?? {};
  if (!tool) {
    const whole = /^(\w+):\*$/.exec(rule.trim())?.[1];
    return whole ? `Write ${whole} to cover the whole tool.` : "Write Tool or Tool(specifier), as in Bash(npm test).";
  }
  if (specifier === undefined) return undefined;
  if (specifier === "") return `Its parentheses are empty. Write ${tool} to cover the whole tool.`;
  if (tool === "Bash" && /:\*\s/.test(specifier)) return '":*" may only come last. Elsewhere, write "*".';
  if (tool === "WebFetch" && !/^\w+:(?!\/\/)\S/.test(specifier)) return "Write WebFetch(domain:example.com).";
  return undefined;
}
