import { expect, test } from "vitest";
import { commandShell } from "../../src/platform/process/bash.ts";
import { quoted } from "../../src/platform/shell/quote.ts";
import { gaffer } from "../support/cli.ts";
import { workspace } from "../support/workspace.ts";
import { bench } from "./bench.ts";

async function withEnv(env, home = {}, options = {}) {
  const here = workspace({ "sub/f": "" }, { git: false, home });
  return { here, ...(await bench(here, { ...options, settings: { env, ...options.settings } })) };
}

test("the default time-out applies unless the call sets one, and the longest applies to that", async () => {
  const { bash } = await withEnv({ BASH_DEFAULT_TIMEOUT_MS: "100", BASH_MAX_TIMEOUT_MS: "200" });
  expect((await bash("sleep 30")).text).toMatch(/after 100 ms.*Raise timeout/);
  expect((await bash("sleep 30", { timeout: 60_000 })).text).toMatch(/after 200 ms.*BASH_MAX_TIMEOUT_MS/);
});

test.each([100, 60_000])("BASH_MAX_OUTPUT_LENGTH=%i shows that much whole, and cuts what is longer", async (length) => {
  const { bash } = await withEnv({ BASH_MAX_OUTPUT_LENGTH: String(length) });
  expect((await bash(`printf %0${length}d 0`)).text).toBe("0".repeat(length));
  expect((await bash(`printf %0${length + 500}d 0`)).text).toMatch(/500 bytes left out.*Read or Grep/);
});

test("CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR starts every command in the workspace", async () => {
  const { bash, here } = await withEnv({ CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: "true" });
  expect((await bash("cd sub; ls")).text).toBe("f");
  expect((await bash("pwd")).text).toBe(here.cwd);
});

const SET_UP = {
  "set up.sh": "export MODE=dev MORE=1\nexport MY_TOKEN=x7Kq92mZ4pLw8Rt5\ngreet() { echo hi; }\nreturn",
};

test("the user's CLAUDE_ENV_FILE is sourced before what hooks wrote to theirs", async () => {
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: 'echo MORE=2 >> "$CLAUDE_ENV_FILE"' }] }] };
  const { bash, run } = await withEnv({ CLAUDE_ENV_FILE: "~/set up.sh" }, SET_UP, { settings: { hooks } });
  await run();
  expect((await bash("greet; echo $MODE $MORE $MY_TOKEN")).text).toBe("hi\ndev 2 [redacted:MY_TOKEN]");
});

test("a mode that accepts edits does not accept one to CLAUDE_ENV_FILE", async () => {
  const { use } = await withEnv({ CLAUDE_ENV_FILE: "set-up.sh" }, {}, { permissionMode: "acceptEdits" });
  const isRefused = async (file_path) => (await use("Write", { file_path, content: "true" })).isError;
  expect([await isRefused("set-up.sh"), await isRefused("other.sh")]).toEqual([true, false]);
});

test("unattended work gets no secret from CLAUDE_ENV_FILE", async () => {
  const { bash } = await withEnv({ CLAUDE_ENV_FILE: "~/set up.sh" }, SET_UP, { unattended: true, sandbox: "off" });
  expect((await bash("echo $MODE $MY_TOKEN")).text).toBe("dev");
});

test("a CLAUDE_ENV_FILE that is missing or has CRLF is named", async () => {
  const { bash, events, here } = await withEnv({ CLAUDE_ENV_FILE: "later.sh" });
  expect((await bash("echo ran")).text).toBe("ran");
  here.write({ "later.sh": "A=1\r\n" });
  expect(events.some(({ text }) => text?.includes("later.sh, which is not a file"))).toBe(true);
  expect((await bash("true")).text).toContain("LF line ends");
});

test("commands run in the bash of CLAUDE_CODE_SHELL, else of the PATH, but never in a project's", async () => {
  const { bash, here } = await withEnv({});
  const { HOME, PATH } = here.env;
  const script = quoted('#!/bin/sh\nWHICH=mine exec /bin/bash "$@"');
  await bash(`mkdir ~/bin; for at in ~/bin sub; do echo ${script} > $at/bash; chmod +x $at/bash; done`);
  expect(commandShell({ PATH: `${here.path("sub")}:sub:${HOME}/bin:${PATH}` }, here.cwd)).toBe(`${HOME}/bin/bash`);
  const chosen = await bench(here, { env: { ...here.env, CLAUDE_CODE_SHELL: "~/bin/bash" } });
  expect((await chosen.bash("echo $WHICH")).text).toBe("mine");
});

test.each([
  ["BASH_DEFAULT_TIMEOUT_MS", "5m"],
  ["BASH_MAX_TIMEOUT_MS", "0"],
  ["BASH_MAX_OUTPUT_LENGTH", "-1"],
  ["CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR", "maybe"],
  ["CLAUDE_CODE_SHELL", "/bin/sh"],
  ["CLAUDE_CODE_SHELL", "/nowhere/bash"],
])("%s=%s is a usage error", async (name, value) => {
  const env = { [name]: value, ANTHROPIC_API_KEY: "dummy", ANTHROPIC_BASE_URL: "http://127.0.0.1:9" };
  const { code, stderr } = await gaffer(workspace({}, { git: false }), ["-p", "Hi"], { env });
  expect(code).toBe(2);
  expect(stderr).toMatch(new RegExp(`${name} must .* not "${value}"`));
});
