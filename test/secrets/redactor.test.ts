import { execFileSync } from "node:child_process";
import { inspect } from "node:util";
import { expect, test } from "vitest";
import { redactorFor, secretVariables, withoutSecrets } from "../../src/platform/secrets/index.ts";
import { workspace } from "../support/workspace.ts";
import { leaksIn, plantedSecret, randomFrom } from "./support.ts";

const VALUE = "Zq8vXw31JjQz7xWv";
const words = (text) => text.trim().split(/\s+/);
const base64 = (text) => Buffer.from(text).toString("base64");

test("a variable is secret-like by a word of its name", () => {
  const secret = words(`
    ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_CUSTOM_HEADERS GH_TOKEN GITHUB_PAT NPM_TOKEN AWS_SECRET_ACCESS_KEY
    AWS_ACCESS_KEY_ID PGPASSWORD MYSQL_PWD DB_PASS SSH_AUTH_SOCK GOOGLE_APPLICATION_CREDENTIALS npm_config__authToken
    SECRET_KEY_BASE SENTRY_DSN SLACK_WEBHOOK_URL GIT_ASKPASS OPENAI_APIKEY TF_VAR_db_password DOCKER_AUTH_CONFIG
    TEMPORAL_TLS_CLIENT_KEY_DATA TEMPORAL_GRPC_META_AUTHORIZATION TEMPORAL_CODEC_AUTH CARGO_REGISTRY_TOKEN TOKEN2
    OPENAI_API_KEY2 DB_PASS1 MYSQL_PWD2 MYSQL_PWD_PROD SLACK_WEBHOOK_URL_2 DBPASS s3Key SSHKey DB_PASSWORDS AUTH0_SECRET`);
  const plain = words(`
    PWD OLDPWD PATH GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL MAX_THINKING_TOKENS TOKENIZERS_PARALLELISM GIT_CONFIG_KEY_0
    KEYBOARD_LAYOUT MONKEY PASSENGER_APP AUTH_ENABLED AUTH_URL TOKEN_LIMIT STRIPE_PUBLIC_KEY CACHE_KEY XAUTHORITY
    AUTH_URL_2 AUTH0_CLIENT_ID BYPASS2 COMPASS`);
  const env = Object.fromEntries([...secret, ...plain].map((name) => [name, "1"]));
  expect(secretVariables(env)).toEqual(secret);
});

test("a variable is secret-like by what it holds, or because a provider names it", () => {
  const secret = {
    DATABASE_URL: "postgres://app:hunter2@db/app",
    REDIS_URL: "redis://:hunter2@cache",
    FEED: "https://example.test/feed?page=1&token=abcd1234",
    JAVA_OPTS: "-Xmx1g -Ddb.password=hunter2",
    CONNECTION: "Server=db;User Id=sa;Password=hunter2;",
    LAB: VALUE,
    COPY: `prefix ${VALUE}`,
    GIT_CONFIG_VALUE_0: `AUTHORIZATION: basic ${base64("x-access-token:abcd1234")}`,
  };
  const plain = {
    ORIGIN: "ssh://git@example.test:22/app.git",
    SITE: "https://example.test:8443/@me",
    MESSAGE: "Fix auth: tokens expire",
    LS_COLORS: "*.key=00;32:",
  };
  const config = { settings: { providers: { lab: { apiKeyEnv: "LAB" } } } };
  expect(secretVariables({ ...secret, ...plain }, config)).toEqual(Object.keys(secret));
  expect(withoutSecrets(secret, config)).toMatchObject({ LAB: undefined, GIT_CONFIG_VALUE_0: "" });
});

test("the secrets of the settings, of providers and of MCP servers are known", () => {
  const random = randomFrom(1);
  const values = Array.from({ length: 8 }, () => plantedSecret(random));
  const provider = { headers: { "X-Api-Key": values[1] }, baseUrl: `https://me:${values[2]}@gateway.test` };
  const config = {
    settings: { env: { MY_TOKEN: values[0] }, providers: { lab: provider } },
    mcpServers: [
      {
        name: "a",
        server: { env: { API_KEY: values[3] }, args: ["--token", values[4], `postgres://u:${values[5]}@db`] },
      },
      {
        name: "b",
        server: { url: `https://mcp.test/?api_key=${values[6]}`, headers: { Authorization: `Bearer ${values[7]}` } },
      },
    ],
  };
  expect(leaksIn({ text: redactorFor({}, config).redact(values.join(" ")) }, values)).toEqual([]);
});

test("a secret is found in the forms in which programs print it", () => {
  const password = 'Zq8v"Xw3\\1 &Jj/Qz+7한xWv';
  const { redact } = redactorFor({ DB_PASSWORD: password, API_TOKEN: VALUE });
  const forms = [
    password,
    JSON.stringify(password),
    JSON.stringify(JSON.stringify({ password })),
    inspect(password),
    encodeURIComponent(password),
    new URLSearchParams({ password }).toString(),
    ...["", "a:", "ab:", "abc:"].map((user) => base64(user + VALUE)),
  ];
  for (const form of forms) expect(redact(`<${form}>`), form).toMatch(/^<.{0,20}\[redacted:\w+(#\d+)?\].{0,5}>$/);
});

test("a key of many lines is found line by line, so line numbers stay right", () => {
  const random = randomFrom(2);
  const body = [plantedSecret(random, 64), plantedSecret(random, 64), plantedSecret(random, 12)];
  const pem = ["-----BEGIN PRIVATE KEY-----", ...body, "-----END PRIVATE KEY-----"].join("\n");
  const account = JSON.stringify({ type: "service_account", private_key: pem }, null, 2);
  for (const env of [{ SIGNING_KEY: pem }, { SIGNING_KEY: pem.replaceAll("\n", "\\n") }, { CREDENTIALS: account }]) {
    const { redact } = redactorFor(env);
    const texts = { pem, json: JSON.stringify(pem), indented: pem.replaceAll("\n", "\r\n  "), printed: inspect(pem) };
    expect(leaksIn(redact(texts), body)).toEqual([]);
    expect(redact(pem).split("\n")).toHaveLength(5);
    expect(redact('"type": "service_account",')).toBe('"type": "service_account",');
  }
});

test("defaults, switches, paths and examples leave source as it is", () => {
  const { redact } = redactorFor({
    HOME: "/home/acme-backend-2024",
    POSTGRES_PASSWORD: "postgres",
    TOKEN: "test",
    AUTH_ENABLED: "true",
    USE_AUTH: "true",
    JWT_SECRET: "supersecret",
    KEY_FILE: "/etc/ssl/private/server.key",
    SONAR_PROJECT_KEY: "acme-backend-2024",
    DATABASE_URL: "postgres://user:password@localhost/app",
  });
  const source = `
    import postgres from "postgres"; test("true", () => {}); // supersecret
    POSTGRES_PASSWORD=postgres TOKEN=test AUTH_ENABLED=true USE_AUTH=true /etc/ssl/private/server.key
    postgres://user:password@localhost/app https://user:pass1234@example.com /home/acme-backend-2024/app`;
  expect(redact(source)).toBe(source);
});

test("a short password is hidden from the model beside its name, and from a forge everywhere", () => {
  const env = { DB_PASSWORD: "hunter2", DATABASE_URL: "postgres://app:tiger@db/app", TOKEN: "test" };
  const { redact, redactStrictly } = redactorFor(env);
  for (const printed of [inspect(env), JSON.stringify(env), JSON.stringify(env, null, 2), "DB_PASSWORD=hunter2"]) {
    expect(redact(printed)).not.toMatch(/hunter2|tiger/);
  }
  expect(redact(`Basic ${base64("app:tiger")}`)).toMatch(/^Basic \[redacted:DATABASE_URL#\d\]$/);
  expect(redact("const tiger = new Animal();")).toBe("const tiger = new Animal();");
  const once = redactStrictly("No login with 'hunter2' or\\ntiger. tigers: the test has TOKEN=test");
  expect(once).toBe(
    "No login with '[redacted:DB_PASSWORD]' or\\n[redacted:DATABASE_URL]. tigers: the test has TOKEN=[redacted:TOKEN]",
  );
  expect(redactStrictly(once)).toBe(once);
});

test("a .env file gives the same secrets however it was saved", () => {
  const random = randomFrom(3);
  const values = Array.from({ length: 7 }, () => plantedSecret(random));
  const text = [
    `FIRST_KEY=${values[0]}`,
    "a line that is no variable",
    `export API_TOKEN = ${values[1]} # 주석`,
    `DB_PASSWORD='${values[2]}'`,
    `DATABASE_URL="postgres://app:${values[3]}@db/app"`,
    `SIGNING_KEY="${values[4]}`,
    `${values[5]}"`,
    `HASH_SECRET=ab#${values[6]}`,
    "APP_NAME=an-application-with-a-long-name",
  ].join("\n");
  const files = {
    ".env": text,
    "with space/.env.local": `\uFEFF${text.replaceAll("\n", "\r\n")}`,
    "prod.ENV": Buffer.from(`\uFEFF${text}`, "utf16le"),
  };
  const space = workspace({ ...files, "notes.txt": text, "venv/.env/bin/python": "" }, { git: false });
  for (const name of Object.keys(files)) {
    const redactor = redactorFor({});
    redactor.learnFile(space.path(name));
    expect(leaksIn({ [name]: redactor.redact(text) }, values)).toEqual([]);
    expect(redactor.redact(text)).toContain("an-application-with-a-long-name");
  }
  const redactor = redactorFor({});
  for (const name of ["notes.txt", "venv/.env", "missing/.env"]) redactor.learnFile(space.path(name));
  expect(redactor.known()).toEqual([]);
});

test("data without a secret is returned itself, and images and cycles are left whole", () => {
  const { redact } = redactorFor({ API_TOKEN: VALUE });
  const image = { type: "image", source: { data: base64(VALUE) } };
  const clean = { list: [1, null, "lone \ud800"], when: new Date(0), image };
  clean.self = clean;
  expect(redact(clean)).toBe(clean);
  expect(redact({ [VALUE]: [VALUE], image })).toEqual({ "[redacted:API_TOKEN]": ["[redacted:API_TOKEN]"], image });
});

test("however a text is cut into chunks, the stream gives what the whole text gives, and that can be restored", () => {
  for (let seed = 1; seed <= 200; seed++) {
    const random = randomFrom(seed);
    const a = plantedSecret(random, 8 + random(60));
    const b = plantedSecret(random, 8 + random(60));
    // One secret starts with another, and one is only known beside its name.
    const redactor = redactorFor({ A_KEY: a, B_KEY: b, LONGER_KEY: `${a}-tail`, DB_PASSWORD: "tiger" });
    const pieces = [
      a,
      b,
      `${a}-tail`,
      a.slice(0, 3),
      base64(b),
      "DB_PASSWORD=tiger",
      "DB_PASS",
      "\n",
      "한글",
      " ",
      ".",
    ];
    const text = Array.from({ length: 30 }, () => `${pieces[random(pieces.length)]}${".".repeat(random(3))}`).join("");
    const bytes = Buffer.from(text);
    const parts = [];
    const stream = redactor.stream((part) => parts.push(Buffer.from(part)));
    // The shell reads into one buffer again and again.
    const reused = Buffer.alloc(100);
    for (let at = 0; at < bytes.length; ) {
      const length = bytes.copy(reused, 0, at, at + 1 + random(seed % 2 ? 5 : 99));
      stream.write(reused.subarray(0, length));
      reused.fill(0);
      at += length;
    }
    stream.end();
    const redacted = Buffer.concat(parts).toString();
    expect(redacted, `seed ${seed}`).toBe(redactor.redact(text));
    expect(leaksIn({ redacted }, [a, b]), `seed ${seed}`).toEqual([]);
    expect(redacted).not.toContain("tiger");
    expect(redactor.redact(redacted)).toBe(redacted);
    expect(redactor.restore(redacted, text), `seed ${seed}`).toBe(text);
  }
});

test("a reader who cannot wait gets a harmless ending at once, and the rest of a secret never", () => {
  let shown = "";
  const stream = redactorFor({ API_TOKEN: VALUE }).stream((part) => (shown += part));
  stream.write(Buffer.from("plan Z"));
  stream.flush();
  expect(shown).toBe("plan Z");
  for (const part of [VALUE.slice(1, 9), VALUE.slice(9)]) {
    stream.write(Buffer.from(part));
    stream.flush();
  }
  stream.end();
  expect(shown).toBe("plan Z[redacted:API_TOKEN]");
});

test("a value that looks like a path is a secret unless its name or the disk says that it is one", () => {
  const space = workspace({ "keys/Srv9.key": "" }, { git: false });
  const isHidden = (name, value) =>
    !redactorFor({ [name]: value })
      .redact(`<${value}>`)
      .includes(value);
  const passwords = words(`
    /k3.Xq9vLm27Tz /k3xq9vlm27tz /k3/Xq9v.Lm27Tz //k3.Xq9vLm27Tz ./k3.Xq9vLm27Tz ../k3.Xq9vLm27Tz ~/k3.Xq9vLm27Tz
    k3Xq9vLm27Tz.key`);
  for (const name of ["DB_PASSWORD", "AUTH_PROFILE"]) {
    expect(passwords.filter((value) => !isHidden(name, value))).toEqual([]);
  }
  expect(isHidden("KEY_FILE", `${base64(VALUE)}/a`)).toBe(true);
  expect(redactorFor({ OPTIONS: "-Ddb.password=/k3.Xq9vLm27Tz" }).redact("/k3.Xq9vLm27Tz")).toBe("[redacted:OPTIONS]");
  const paths = [
    ["TLS_KEY", space.path("keys/Srv9.key")],
    ["TLS_KEY", space.path("keys/Missing9.key")],
    ["TLS_KEY", "/missing/secrets/server.key"],
    ["GOOGLE_APPLICATION_CREDENTIALS", "service-account.json"],
    ...words("KEY_FILE KEY_FILE2 TOKEN_PATH SECRETS_DIR SSH_AUTH_SOCK").map((name) => [name, "/missing/Xq9v.27"]),
    ["PASSWORD_FILE", "missing/db_password9"],
  ];
  expect(paths.filter(([name, value]) => isHidden(name, value))).toEqual([]);
});

test("an ID of plain words leaves source readable, and any other ID or passphrase is hidden", () => {
  for (const name of words("SIGNING_KEY_ID SIGNING_KEY_ID_2 KEY_ALIAS API_KEY_HEADER")) {
    for (const value of words(
      "application_secret_key APPLICATION_SECRET_KEY applicationSecretKey app-signing-key-v2",
    )) {
      const { redact } = redactorFor({ [name]: value });
      expect(redact(`const ${value} = 1;`)).toBe(`const ${value} = 1;`);
      expect(redact(`${name}=${value}`)).toBe(`${name}=[redacted:${name}]`);
    }
  }
  const hidden = {
    AWS_ACCESS_KEY_ID: "AKIAQXZJVWQXZJVWQXZJ",
    VAULT_SECRET_ID: "841771dc-11c9-bbc7-bcac-6a3945a69cd9",
    DB_PASSWORD: "correct-horse-battery-staple",
  };
  expect(redactorFor(hidden).redact(Object.values(hidden))).toEqual(
    Object.keys(hidden).map((name) => `[redacted:${name}]`),
  );
});

test("a message loses whatever looks like a secret, and the guess is not kept", () => {
  const { redact, redactMessage } = redactorFor({ API_TOKEN: "Kn0wn-value" });
  const messages = [
    `Bad key sk-${VALUE}.`,
    `"a\\nAIza${VALUE}"`,
    `(Bearer ${VALUE})`,
    `at /?api_key=${VALUE}&a=1`,
    `ftp://me:${VALUE}@host`,
  ];
  expect(leaksIn(messages.map(redactMessage), [VALUE])).toEqual([]);
  expect(redactMessage("Bearer Kn0wn-value token=Kn0wn-value")).toBe(
    "Bearer [redacted:API_TOKEN] token=[redacted:API_TOKEN]",
  );
  expect(redact(VALUE)).toBe(VALUE);
});

test("a password is found however a shell quotes it", () => {
  const env = { DB_PASS: `${VALUE}'q$x1 "z\\\`!(a)` };
  const { redact } = redactorFor(env);
  const printed = {
    bash: 'export -p; set; printf %q "$DB_PASS"; exec 2>&1; set -x; : "$DB_PASS"',
    sh: "export -p; set",
  };
  for (const [shell, script] of Object.entries(printed)) {
    const options = { env: { ...env, PATH: process.env.PATH }, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] };
    const output = execFileSync(shell, ["-c", script], options);
    expect(output).toContain(VALUE);
    expect(leaksIn({ [shell]: redact(output) }, [VALUE])).toEqual([]);
  }
  expect(leaksIn({ inspected: redact(inspect(env)) }, [VALUE])).toEqual([]);
});
