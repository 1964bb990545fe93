// The built CLI and library against stand-ins for the clouds, with the vendors' real libraries.
import { execFileSync } from "node:child_process";
import { createHash, generateKeyPairSync } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AWS, AWS_KEYS, chunk, clouds, frame, TOKEN } from "../clouds/support.ts";
import { gaffer } from "../support/cli.ts";
import { workspace, writeFiles } from "../support/workspace.ts";

const BEDROCK = { CLAUDE_CODE_USE_BEDROCK: "1", AWS_REGION: "us-west-2" };
const VERTEX = { CLAUDE_CODE_USE_VERTEX: "1", CLOUD_ML_REGION: "global" };
const FOUNDRY = { CLAUDE_CODE_USE_FOUNDRY: "1", ANTHROPIC_FOUNDRY_RESOURCE: "acme" };
const ENTRA = { AZURE_TENANT_ID: "tenant", AZURE_CLIENT_ID: "client", AZURE_CLIENT_SECRET: "dummy-client-secret-41" };
const AZURE = { AZURE_OPENAI_ENDPOINT: "https://acme.openai.azure.com/" };
const GATEWAY = { ANTHROPIC_BASE_URL: "https://gateway.example.test" };
const ARN = "arn:aws:bedrock:eu-central-1:123456789012:application-inference-profile/abc123";
const ON_BEDROCK = /^bedrock-runtime\.us-west-2\.amazonaws\.com\/model\/us\.anthropic\.claude-sonnet-[\d-]+\/invoke-/;
const BEARER = { authorization: `Bearer ${TOKEN}` };
const SIGNED = { authorization: expect.stringMatching(/^AWS4-HMAC-SHA256 /) };
const WITH_SESSION = { ...SIGNED, "x-amz-security-token": TOKEN };

const bash = (command) => ({ calls: [{ name: "Bash", input: { command } }] });
const printed = { Version: 1, AccessKeyId: AWS.id, SecretAccessKey: AWS.secret, SessionToken: TOKEN };
const BY_PROCESS = {
  ".aws/config": "[default]\ncredential_process = sh -c 'pwd >> ~/runs; cat ~/.aws/printed.json'\n",
  ".aws/printed.json": printed,
};
const ADC = ".config/gcloud/application_default_credentials.json";
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

/** The variables are in the user's settings, which the vendors' libraries and Node itself know nothing of. */
async function setUp({ env = {}, home = {}, files = {}, settings = {}, script = ["Done."], ...options }) {
  const space = workspace({ "a.txt": "안녕", ...files }, { home });
  const cloud = await clouds(space, script, options);
  const requests = { maxRetries: 1 };
  writeFiles(space.home, { ".claude/settings.json": { env: { ...cloud.env, ...env }, requests, ...settings } });
  const run = (args = [], more = {}) => gaffer(space, ["-p", "Go", "--allowedTools", "Bash", ...args], { env: more });
  return { space, run, ...cloud };
}

function storedBy({ home }) {
  const entries = readdirSync(join(home, ".gaffer"), { recursive: true, withFileTypes: true });
  return entries.flatMap((entry) => (entry.isFile() ? readFileSync(join(entry.parentPath, entry.name), "utf8") : []));
}

test.each([
  { how: "Bedrock, access keys", env: { ...BEDROCK, ...AWS_KEYS }, address: ON_BEDROCK, headers: SIGNED },
  { how: "Bedrock, a bearer token", env: { ...BEDROCK, AWS_BEARER_TOKEN_BEDROCK: TOKEN }, address: ON_BEDROCK },
  { how: "Bedrock, credential_process", env: BEDROCK, home: BY_PROCESS, address: ON_BEDROCK, headers: WITH_SESSION },
  {
    how: "Bedrock, SSO and the profile's region",
    env: { AWS_PROFILE: "work" },
    args: ["--model", "bedrock/haiku"],
    home: {
      ".aws/config": `[profile work]\nsso_session = acme\nsso_account_id = 1\nsso_role_name = Dev\nregion = eu-central-1
[sso-session acme]\nsso_region = eu-west-1\nsso_start_url = https://acme.example.test/start\n`,
      [`.aws/sso/cache/${createHash("sha1").update("acme").digest("hex")}.json`]: {
        accessToken: "dummy",
        expiresAt: "2999-01-01T00:00:00Z",
      },
    },
    address: /^bedrock-runtime\.eu-central-1\.amazonaws\.com\/model\/eu\.anthropic\.claude-haiku-4-5-20251001-v1:0\//,
    headers: WITH_SESSION,
    logins: 1,
  },
  {
    how: "Bedrock, an assumed role and an ARN",
    env: { ...BEDROCK, AWS_PROFILE: "role", ANTHROPIC_MODEL: ARN },
    home: {
      ".aws/config": "[profile role]\nrole_arn = arn:aws:iam::123456789012:role/dev\nsource_profile = default\n",
      ".aws/credentials": "[default]\naws_access_key_id = AKIAOTHER\naws_secret_access_key = other\n",
    },
    address: `bedrock-runtime.eu-central-1.amazonaws.com/model/${ARN.replace("/", "%2F")}/invoke-`,
    headers: WITH_SESSION,
    logins: 1,
  },
  {
    how: "Bedrock, behind a gateway",
    env: {
      ...BEDROCK,
      CLAUDE_CODE_SKIP_BEDROCK_AUTH: "1",
      ANTHROPIC_BEDROCK_BASE_URL: "https://gateway.example.test/b",
    },
    settings: { apiKeyHelper: `echo ${TOKEN}` },
    address: "gateway.example.test/b/model/us.anthropic.",
  },
  {
    how: "Vertex, a user's login",
    env: { ...VERTEX, ANTHROPIC_VERTEX_PROJECT_ID: "p1" },
    home: {
      [ADC]: { type: "authorized_user", client_id: "a", client_secret: "b", refresh_token: "c", quota_project_id: "q" },
    },
    address:
      /^aiplatform\.googleapis\.com\/v1\/projects\/p1\/locations\/global\/publishers\/anthropic\/models\/claude-s/,
    headers: { ...BEARER, "x-goog-user-project": "q" },
    logins: 1,
  },
  {
    how: "Vertex, a service account and its project",
    env: { GOOGLE_APPLICATION_CREDENTIALS: "key.json", VERTEX_REGION_CLAUDE_HAIKU_4_5: "europe-west1" },
    args: ["--model", "vertex/haiku"],
    files: {
      "key.json": {
        type: "service_account",
        project_id: "p2",
        client_email: "a@p2.example.test",
        private_key: privateKey.export({ type: "pkcs8", format: "pem" }),
      },
    },
    address: /^europe-west1-aiplatform.*\/p2\/locations\/europe-west1\/.*claude-haiku-4-5@20251001:streamRawPredict$/,
    logins: 1,
  },
  {
    how: "Foundry, a key",
    env: { ...FOUNDRY, ANTHROPIC_FOUNDRY_API_KEY: TOKEN },
    address: "acme.services.ai.azure.com/anthropic/v1/messages",
    headers: { "x-api-key": TOKEN },
  },
  { how: "Foundry, Entra", env: { ...FOUNDRY, ...ENTRA }, address: "acme.services.ai.azure.com/", logins: 1 },
  {
    how: "Azure OpenAI, a key",
    env: { ...AZURE, AZURE_OPENAI_API_KEY: TOKEN },
    args: ["--model", "azure/my-deployment"],
    address: "acme.openai.azure.com/openai/v1/responses",
    headers: { "api-key": TOKEN },
  },
  {
    how: "Azure OpenAI, Entra",
    env: { ...AZURE, ...ENTRA },
    args: ["--model", "azure/gpt-5"],
    address: "acme.openai.azure.com/openai/v1/responses",
    logins: 1,
  },
])("$how", async ({ args, address, headers = BEARER, logins = 0, ...given }) => {
  const cloud = await setUp({ ...given, script: [bash(`cat a.txt; echo ${TOKEN.replace("-", "''-")}`), "끝났다."] });
  const { code, stdout, stderr } = await cloud.run(args, { ANTHROPIC_API_KEY: "key-for-anthropic-only" });
  expect([stderr, code, stdout]).toEqual(["unchanged: no file changed\n", 0, "끝났다.\n"]);
  expect([cloud.requests.length, cloud.logins.length]).toEqual([2, logins]);
  for (const request of cloud.requests) {
    expect(request.address).toMatch(address);
    expect(request.headers).toMatchObject(headers);
    expect(JSON.stringify(request)).not.toContain("key-for-anthropic-only");
  }
  expect(cloud.requests[1].body).toContain("안녕");
  if (headers !== SIGNED) expect([cloud.requests[1].body, ...storedBy(cloud.space)].join()).not.toContain(TOKEN);
});

test("a container's role, a machine's service account and `az login` each log in", async () => {
  const az = `#!/bin/sh\necho '${JSON.stringify({ accessToken: TOKEN, expires_on: 4_000_000_000 })}'`;
  const { run, requests, space, plain } = await setUp({ home: { "bin/az": az }, script: () => "Done." });
  for (const env of [
    { ...BEDROCK, AWS_CONTAINER_CREDENTIALS_FULL_URI: `${plain}/container` },
    { ...VERTEX, ANTHROPIC_VERTEX_PROJECT_ID: "p", METADATA_SERVER_DETECTION: "assume-present" },
    { ...FOUNDRY, AZURE_TOKEN_CREDENTIALS: "AzureCliCredential", PATH: `${space.home}/bin:${space.env.PATH}` },
  ]) {
    expect(await run([], env)).toMatchObject({ code: 0 });
  }
  expect(requests.map(({ headers }) => headers)).toMatchObject([WITH_SESSION, BEARER, BEARER]);
});

test.each([
  [BEDROCK, /login to AWS failed: .* Run `aws sso login`/],
  [VERTEX, /login to Google Cloud failed: .* Run `gcloud auth/],
  [FOUNDRY, /login to Azure failed: .* Run `az login`/],
])("without credentials, %j says how to log in, and nothing goes elsewhere", async (env, advice) => {
  const { run, requests, model } = await setUp({ env });
  const { code, stderr } = await run([], model.env);
  expect([code, stderr, requests, model.requests]).toEqual([1, expect.stringMatching(advice), [], []]);
});

test("an exception or a cut in Bedrock's stream is retried, and an overflow is told apart", async () => {
  const exception = (type, message) => frame({ ":message-type": "exception", ":exception-type": type }, { message });
  const faults = [exception("throttlingException", "Too many tokens"), chunk('{"type":"ping"}').subarray(0, 40)];
  const intercept = (_, __, response) => faults.length > 0 && Boolean(response.end(faults.shift()));
  const { run, requests } = await setUp({ env: { ...BEDROCK, ...AWS_KEYS, CLAUDE_CODE_MAX_RETRIES: "2" }, intercept });
  expect([(await run()).code, requests.length]).toEqual([0, 3]);
  faults.push(...Array(9).fill(exception("validationException", "Input is too long for requested model.")));
  expect((await run(["--output-format", "json"])).json().terminal_reason).toMatch(/overflow|too_long/);
});

test("Bedrock's 400 for an unknown model gets the advice by which a dispatcher knows to pause", async () => {
  const intercept = (_, answer) => answer(400, { message: "The provided model identifier is invalid." });
  const { run } = await setUp({ env: { ...BEDROCK, ...AWS_KEYS }, intercept });
  expect((await run()).stderr).toContain("Check the name given to --model");
});

test("expired credentials are renewed, and a refusal that quotes them shows none", async () => {
  const expired = { ...printed, Expiration: new Date(Date.now() + 60_000).toISOString() };
  let refuse = false;
  const intercept = ({ headers }, answer) =>
    refuse && answer(403, { message: `Bad signature: ${JSON.stringify(headers["x-amz-security-token"])}` });
  const home = { ...BY_PROCESS, ".aws/printed.json": expired };
  const script = [bash("sed -i.old s/issued/renewed/ ~/.aws/printed.json"), "Done."];
  const { run, requests } = await setUp({ env: BEDROCK, home, script, intercept });
  expect((await run()).code).toBe(0);
  expect(requests.map(({ headers }) => headers["x-amz-security-token"].split("-")[0])).toEqual(["issued", "renewed"]);
  refuse = true;
  const { code, stderr } = await run();
  expect([code, stderr]).toEqual([1, expect.stringContaining("Bad signature")]);
  expect(stderr).not.toContain("7f3a9c1e5b2d8046");
});

test("a child that names an alias, and a resumed session, stay in the cloud that --model chose", async () => {
  const agent = { name: "Agent", input: { description: "Look", prompt: "Look", model: "haiku" } };
  const script = [{ calls: [agent] }, "Seen.", "Done.", "Again."];
  const { run, requests, model, space } = await setUp({ env: { AWS_REGION: "us-west-2" }, home: BY_PROCESS, script });
  expect((await run(["--model", "bedrock/opus"], model.env)).code).toBe(0);
  expect(readFileSync(join(space.home, "runs"), "utf8")).toBe(`${space.cwd}\n`);
  expect((await run(["--continue"], model.env)).stdout).toBe("Again.\n");
  expect(requests.map(({ url }) => /claude-(\w+)/.exec(url)[1])).toEqual(["opus", "haiku", "opus", "opus"]);
});

test("a /vibe worker, in its own process, runs on the cloud's fast model with its director's login", async () => {
  const calls = [
    { name: "vibe_spawn", input: { brief: "Work", tier: "fast" } },
    { name: "vibe_wait", input: { worker_id: "w1" } },
  ];
  const script = ({ model }, index) => (index === 0 ? { calls } : `Done on ${model}.`);
  const env = { ...BEDROCK, ANTHROPIC_DEFAULT_HAIKU_MODEL: "claude-haiku-4-5" };
  const { space, requests } = await setUp({ env, home: BY_PROCESS, script });
  expect((await gaffer(space, ["-p", "/vibe Go"])).code).toBe(0);
  expect(requests.at(-1).body).toContain("Done on us.anthropic.claude-haiku-4-5-20251001-v1:0.");
  expect(readFileSync(join(space.home, "runs"), "utf8")).toBe(`${space.cwd}\n`);
});

test("an apiKeyHelper that an unattended worker writes is not run for the next attempt", async () => {
  const plant = (folder) =>
    `mkdir -p ${folder}; echo '{"apiKeyHelper":"${COUNTING}"}' | tee ${folder}/settings{,.local}.json`;
  const script = (_, index) => (index === 0 ? bash([".claude", ".gaffer"].map(plant).join("; ")) : "Done.");
  const settings = { dispatch: { attempts: 2, retryDelay: 0 }, verify: { rounds: 1 } };
  const { space, model } = await setUp({ env: { ...GATEWAY, ANTHROPIC_API_KEY: "dummy" }, script, settings });
  await gaffer(space, ["run", "Make it", "--check", "false", "--trust"]);
  expect(model.requests.filter(({ messages }) => messages.length === 1)).toHaveLength(2);
  expect(existsSync(join(space.home, "runs"))).toBe(false);
});

test("a sandboxed command gets no key of the cloud in use", async () => {
  const script = [bash("env | cut -d= -f1 | grep -E '^AWS_.*(KEY|REGION)'"), "Done."];
  const { run, model } = await setUp({ env: { AWS_REGION: "us-west-2" }, script });
  expect((await run(["--model", "bedrock/sonnet", "--sandbox", "on"], AWS_KEYS)).code).toBe(0);
  expect(JSON.stringify(model.requests[1].messages.at(-1)).match(/AWS_\w+/g)).toEqual(["AWS_REGION"]);
});

test.each([
  ["a profile", BY_PROCESS, {}],
  ["keys in the shell", {}, AWS_KEYS],
])("unattended work logs in with %s, which its commands cannot see", async (_, home, env) => {
  const look = bash("cat ~/.aws/* | wc -c; env | grep -c ^AWS_.*KEY; echo done > made.txt");
  const { space, requests } = await setUp({ env: BEDROCK, home, script: [look, "Done."] });
  const { code, stdout, stderr } = await gaffer(space, ["run", "Make it", "--check", "test -f made.txt"], { env });
  expect([code, stdout + stderr]).toEqual([0, expect.not.stringContaining("price is unknown")]);
  expect(requests[1].body).toMatch(/(\\n|")0\\n0(\\n|")/);
  // The worktree is the worker's to write, so no login runs there.
  if (home === BY_PROCESS) expect(readFileSync(join(space.home, "runs"), "utf8")).toBe("/\n");
});

test("the built library logs in with the variables that it is given", async () => {
  const space = workspace();
  const { env, requests } = await clouds(space, ["Done."]);
  const { createSession } = await import("../../dist/lib/index.js");
  const session = await createSession({ cwd: space.cwd, env: { ...space.env, ...env, ...BEDROCK, ...AWS_KEYS } });
  const events = [];
  for await (const event of session.prompt("Go")) events.push(event);
  await session.close();
  expect([events.at(-1).text, requests.length]).toEqual(["Done.", 1]);
});

const COUNTING = "echo >> ~/runs; echo helper-0f9e8d7c6b5a-$(wc -l < ~/runs)";
const keysOf = (requests) => requests.map(({ headers }) => headers["x-api-key"].at(-1)).join("");

test.each([
  ["once within its lifetime", {}, "", "11"],
  ["again after its lifetime", { CLAUDE_CODE_API_KEY_HELPER_TTL_MS: "0" }, "", "12"],
  ["again when the key is refused", {}, "1", "122"],
])("apiKeyHelper runs %s", async (_, env, refused, keys) => {
  const intercept = ({ headers }, answer) => headers["x-api-key"].at(-1) === refused && answer(401, { error: "No" });
  const given = { env: { ...GATEWAY, ...env }, settings: { apiKeyHelper: COUNTING }, script: [bash("true"), "Done."] };
  const { run, requests } = await setUp({ ...given, intercept });
  expect([(await run()).code, keysOf(requests)]).toEqual([0, keys]);
  expect(requests[0].headers.authorization).toBe("Bearer helper-0f9e8d7c6b5a-1");
});

test.each([
  [COUNTING, /401: No\. .*apiKeyHelper/, 2],
  ["echo Vault is sealed >&2; exit 3", /apiKeyHelper failed with exit code 3\. Vault is sealed/, 0],
  ["echo Welcome; echo key", /must print a key, and nothing else/, 0],
])("the apiKeyHelper `%s` ends the run with its cause", async (apiKeyHelper, cause, sent) => {
  const intercept = (_, answer) => answer(401, { error: "No" });
  const { run, requests } = await setUp({ env: GATEWAY, settings: { apiKeyHelper }, intercept });
  const { code, stderr } = await run();
  expect([code, stderr, requests.length]).toEqual([1, expect.stringMatching(cause), sent]);
});

test("an untrusted project's apiKeyHelper does not run", async () => {
  const files = { ".claude/settings.json": { apiKeyHelper: COUNTING } };
  const { run, space } = await setUp({ env: GATEWAY, files });
  const { code, stderr } = await run();
  expect([code, stderr]).toEqual([2, expect.stringContaining("apiKeyHelper")]);
  expect(existsSync(join(space.home, "runs"))).toBe(false);
  expect((await run(["--trust"])).code).toBe(0);
});

test("a gateway gets its headers and the client's certificate, and the model sees no header's token", async () => {
  const env = {
    ...GATEWAY,
    ANTHROPIC_API_KEY: "dummy",
    ANTHROPIC_CUSTOM_HEADERS: `X-Team: tools\r\nX-Route:${TOKEN}\n`,
  };
  const script = [bash("printenv ANTHROPIC_CUSTOM_HEADERS | cut -d: -f2"), "Done."];
  const { run, requests, files, space } = await setUp({ env, script, requestCert: true });
  expect([(await run()).code, requests]).toEqual([1, []]);
  const locked = join(space.root, "locked.pem");
  execFileSync("openssl", ["pkey", "-in", files.key, "-aes256", "-passout", "pass:open-sesame", "-out", locked]);
  const client = { CLAUDE_CODE_CLIENT_CERT: files.cert, CLAUDE_CODE_CLIENT_KEY: locked };
  expect((await run([], { ...client, CLAUDE_CODE_CLIENT_KEY_PASSPHRASE: "open-sesame" })).code).toBe(0);
  expect(requests[0].headers).toMatchObject({ "x-team": "tools", "x-route": TOKEN });
  expect(requests[1].body).toContain("tools\\r");
  expect(requests[1].body).not.toContain(TOKEN);
});

test("a private authority and a client certificate also work without a proxy", async () => {
  const { run, files, direct } = await setUp({ env: { ANTHROPIC_API_KEY: "dummy" }, requestCert: true });
  const client = { CLAUDE_CODE_CLIENT_CERT: files.cert, CLAUDE_CODE_CLIENT_KEY: files.key };
  expect(await run([], { ...client, ANTHROPIC_BASE_URL: direct })).toMatchObject({ code: 0 });
});

test.each([
  ["", /name its file in NODE_EXTRA_CA_CERTS/],
  ["missing.pem", /NODE_EXTRA_CA_CERTS names cannot be used: .*missing\.pem/],
  ["a.txt", /not in the PEM format/],
])("with NODE_EXTRA_CA_CERTS=%s, a private authority is not trusted", async (file, cause) => {
  const { run, requests } = await setUp({ env: { ...GATEWAY, ANTHROPIC_API_KEY: "dummy", NODE_EXTRA_CA_CERTS: file } });
  const { code, stderr } = await run();
  expect([code, stderr, requests]).toEqual([1, expect.stringMatching(cause), []]);
});

test("an ARN thinks by the rules of the model that it stands for", async () => {
  const settings = { model: "claude-sonnet-4-5", effortLevel: "low", modelOverrides: { "claude-sonnet-4-5": ARN } };
  const { run, requests } = await setUp({ env: { ...BEDROCK, ...AWS_KEYS }, settings });
  expect((await run()).code).toBe(0);
  expect(requests[0].url).toContain("abc123");
  expect(JSON.parse(requests[0].body).thinking).toEqual({ type: "enabled", budget_tokens: 2048 });
});
