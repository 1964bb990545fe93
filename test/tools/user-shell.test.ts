import { existsSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { quoted } from "../../src/platform/shell/quote.ts";
import { workspace } from "../support/workspace.ts";
import { bench } from "./bench.ts";
import { userShellTests } from "./user-shell-cases.ts";

userShellTests("bash", ".bashrc");

const withRc = (rc, more = {}) => workspace({ "sub/f": "" }, { git: false, home: { ".bashrc": rc, ...more } });

test("the start-up files are read once, and only for a name that is no program", async () => {
  const here = withRc("echo read >> ~/reads; hello() { echo hi; }");
  const { bash } = await bench(here);
  await bash("cd sub && ls | cat");
  expect(existsSync(`${here.env.HOME}/reads`)).toBe(false);
  const results = await Promise.all([bash("hello"), bash("command -v hello")]);
  expect(results.map(({ text }) => text)).toEqual(["hi", "hello"]);
  expect(readFileSync(`${here.env.HOME}/reads`, "utf8")).toBe("read\n");
});

test("the gate's checks have none of the user's functions, even when the model runs one", async () => {
  const here = workspace({}, { home: { ".bashrc": "passes() { true; }" } });
  const { bash } = await bench(here, { checks: ["passes"] });
  expect([(await bash("passes; true && passes")).isError, (await bash("passes")).isError]).toEqual([false, true]);
});

test("a profile's functions count too, and a .bashrc that it reads is not read again", async () => {
  const here = withRc("count=$((count + 1))", { ".bash_profile": ". ~/.bashrc; reads() { echo $count; }" });
  expect((await (await bench(here)).bash("reads")).text).toBe("1");
});

test("any text reaches a function, and comes back in a variable, unchanged", async () => {
  const { bash } = await bench(withRc('keep() { export KEPT="$1"; }'));
  const text = fc.string({ unit: fc.constantFrom(..."a '\"\\$`\n*!;한") });
  const survives = async (one) => (await bash(`keep ${quoted(one)}; printf '<%s>' "$KEPT"`)).text === `<${one}>`;
  await fc.assert(fc.asyncProperty(text, survives), { numRuns: 8 });
});

test("an alias does not get past a rule", async () => {
  const here = withRc("alias t=touch; alias make-it='t made'; alias dir-it='mkdir made'");
  const permissions = { deny: ["Bash(touch *)"], ask: ["Bash(mkdir *)"] };
  const { bash } = await bench(here, { settings: { permissions } });
  for (const command of ["t made", "make-it", "echo make-it; A=1 make-it 2>&1", "echo $(t made)", "dir-it"]) {
    expect((await bash(command)).text).toMatch(/^Not run.*is the user's alias/s);
  }
  expect(existsSync(here.path("made"))).toBe(false);
});

test.each([
  "$'t' made",
  "$'\\x74' made",
  "make\\\n-it",
  "g ta\\\ng made",
  "echo 't made'; t  made",
  "g --version; __call_user_shell t made",
])("nor does it when it is written as %j", async (command) => {
  const here = withRc("alias t=touch; alias make-it='t made'; alias g=git");
  const { bash } = await bench(here, { settings: { permissions: { deny: ["Bash(touch *)", "Bash(git tag *)"] } } });
  expect((await bash(command)).text).toMatch(/^Not run/);
  expect(existsSync(here.path("made"))).toBe(false);
});

test("a password in an alias or a function is redacted, and their ordinary words are not", async () => {
  const here = withRc(`
    alias prod='echo mysql -uroot -pHush1111aaaa prod'
    alias api='echo curl -s -u me:Hush2222bbbb'
    hop() { sshpass -p 'Hush3333cccc' ssh host; PGPASSWORD=Hush4444dddd psql; }
    ask() { curl -H "X-Api-Key: Hush5555eeee" --token Hush6666ffff; local key=user_settings_entry token=$from_file1; }`);
  const { bash } = await bench(here);
  const { text } = await bash("prod; api; declare -f; echo '<user_settings_entry $from_file1>'");
  expect(text).toContain("[prod is the user's alias for: echo mysql -uroot -p[redacted:");
  expect(text).toContain("<user_settings_entry $from_file1>");
  expect(text).not.toContain("Hush");
});

test("an exported function works, unless it has the name of a program or builtin", async () => {
  const here = withRc("");
  const exported = Object.fromEntries(["ls", "eval", "mine"].map((name) => [`BASH_FUNC_${name}%%`, "() { echo f\n}"]));
  const { bash } = await bench(here, { env: { ...here.env, ...exported } });
  expect((await bash("ls; mine")).text).toBe("sub\nf");
});

test.each([
  [{ GAFFER_USER_SHELL: "0" }, false, "not found"],
  [{}, true, "not found"],
  [{ GAFFER_USER_SHELL: "1" }, true, "hi there"],
])("with %j and unattended %s, a function gives: %s", async (env, unattended, said) => {
  const here = withRc("hello() { echo hi there; }");
  const { bash } = await bench(here, { env: { ...here.env, ...env }, unattended, sandbox: "off" });
  expect((await bash("hello")).text).toContain(said);
});
