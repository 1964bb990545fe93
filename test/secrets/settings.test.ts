import { expect, test } from "vitest";
import { withoutSecretValues } from "../../src/platform/secrets/clean.ts";
import { redactorFor } from "../../src/platform/secrets/index.ts";

test.each([
  ["STORAGE_KEY", "user-preferences", false],
  ["VITE_LOCAL_STORAGE_KEY", "myAppUserPreferences", false],
  ["SONAR_PROJECT_KEY", "acme_billing_service", false],
  ["AZURE_STORAGE_KEY", "Zk3q9XbT7vLm2Rw8Yc5N==", true],
  ["SECRET_STORE_KEY", "correct-horse-battery", true],
  ["STRIPE_KEY", "correct-horse-battery", true],
])("%s=%s keeps work from being published: %s", (name, value, isSecret) => {
  const source = `const ${name}="${value}";`;
  const texts = redactorFor({ [name]: value }).searchTexts();
  expect(texts.some((text) => source.includes(text))).toBe(isSecret);
});

test("a settings file loses its keys, and keeps its references to variables", () => {
  const server = (env, token) => JSON.stringify({ env, headers: { Authorization: `Bearer ${token}` } }, null, 2);
  const cleaned = withoutSecretValues(server({ A_KEY: "planted4Qz7a", MODE: "fast" }, "planted4Qz7b"));
  expect(cleaned).not.toContain("planted");
  expect(JSON.parse(cleaned).env.MODE).toBe("fast");
  const referring = server({ A_KEY: `\${A_KEY}` }, `\${TOKEN}`);
  expect(withoutSecretValues(referring)).toBe(referring);
});
