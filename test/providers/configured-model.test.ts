import { expect, test } from "vitest";
import { configuredModel, readModelName } from "../../src/providers/names.ts";

test.each([
  [undefined, "glm-4.6", { provider: "anthropic", name: "glm-4.6" }],
  ["opus", "fable[1m]", { provider: "anthropic", name: expect.stringMatching(/^claude-fable-/) }],
  ["openai/gpt-5", "haiku", { provider: "openai", name: "gpt-5" }],
])("with the setting %s, ANTHROPIC_MODEL=%s gives %j", (setting, pinned, expected) => {
  const env = { ANTHROPIC_API_KEY: "dummy", ANTHROPIC_MODEL: pinned };
  expect(readModelName(configuredModel(setting, {}, env), {}, env)).toEqual(expected);
});
