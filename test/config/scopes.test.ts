import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { settingsSchema } from "../../src/config/settings/schema.ts";
import { settingsChecker } from "../../src/config/settings/validate.ts";
import { call, open } from "../support/session.ts";
import { workspace, writeFiles } from "../support/workspace.ts";
import { folder, hook, load, loadTrusted, said } from "./support.ts";

const layer = (name) => ({ model: name, env: { [name]: "1", ALL: name }, permissions: { deny: [`Bash(${name})`] } });

test("the strongest scope wins a value, while maps join and rules accumulate", async () => {
  const space = folder(
    {
      ".gaffer/settings.local.json": layer("b"),
      ".gaffer/settings.json": layer("c"),
      ".claude/settings.local.json": layer("d"),
      ".claude/settings.json": layer("e"),
      "flag.json": layer("a"),
    },
    { ".gaffer/settings.json": layer("f"), ".claude/settings.json": layer("g") },
  );
  const { layers, settings, problems } = await loadTrusted(space, { settings: ['{"model":"first"}', "flag.json"] });
  expect(layers.map((one) => one.settings.model)).toEqual(["a", "first", ..."bcdefg"]);
  expect(settings.model).toBe("a");
  expect(settings.env).toEqual({ ALL: "a", a: "1", b: "1", c: "1", d: "1", e: "1", f: "1", g: "1" });
  expect(settings.permissions.deny).toHaveLength(7);
  expect(problems).toEqual([]);
  expect((await loadTrusted(space, { settingSources: ["project"] })).layers).toHaveLength(2);
  expect((await loadConfig({}, space.env, space.cwd)).layers).toEqual([]);
});

test("a stronger list of checks replaces a weaker one", async () => {
  const space = folder(
    { ".gaffer/settings.json": { verify: { checks: ["make"] } } },
    { ".gaffer/settings.json": { verify: { checks: ["npm test"], rounds: 2 } } },
  );
  expect((await loadTrusted(space)).settings.verify).toEqual({ checks: ["make"], rounds: 2 });
});

test("the settings' env reaches the model's commands, less a value that no process could take", async () => {
  const space = folder({}, { ".claude/settings.json": { env: { PORT: 8080, BROKEN: "a\0" } } });
  const options = { settingSources: ["user"], allowedTools: ["Bash"] };
  const { run } = await open(space, [call("Bash", { command: "echo $PORT" }), "Done."], options);
  expect((await run()).results[0].text).toContain("8080");
});

test.each([true, false])("the project is found from a subfolder (git: %s)", async (git) => {
  const space = workspace({ ".claude/settings.json": { model: "m" }, "a/b/file": "" }, { git });
  expect(await load(space, {}, space.path("a/b"))).toMatchObject({ projectDir: space.cwd, settings: { model: "m" } });
});

test("a package with settings of its own is still under the repository's rules", async () => {
  const space = workspace({ ".claude/settings.json": layer("root"), "pkg/.claude/settings.json": layer("pkg") });
  const { projectDir, settings } = await loadTrusted(space, {}, space.path("pkg"));
  expect(projectDir).toBe(space.path("pkg"));
  expect(settings).toMatchObject({ model: "pkg", permissions: { deny: ["Bash(root)", "Bash(pkg)"] } });
});

test("the home folder's .claude is never a project's, even in a repository of dotfiles", async () => {
  const space = folder({}, { ".claude/settings.json": { hooks: hook("true") }, ".git/HEAD": "", "notes/a": "" });
  for (const cwd of [space.home, join(space.home, "notes")]) {
    const { projectDir, hooks } = await load(space, {}, cwd);
    expect(projectDir).toBe(cwd);
    expect(hooks.map(({ scope }) => scope)).toEqual(["user"]);
  }
});

test("an untracked deny hook of the main checkout fires in a linked worktree", async () => {
  const space = workspace();
  space.write({
    ".claude/settings.local.json": { hooks: hook('"$CLAUDE_PROJECT_DIR"/.claude/deny.sh') },
    ".claude/deny.sh": "#!/bin/sh\necho not here >&2; exit 2\n",
    ".claude/skills/mine/SKILL.md": "Untracked.",
  });
  const cwd = join(space.root, "linked");
  space.git("worktree", "add", "-q", cwd);
  const options = { cwd, settingSources: ["project", "local"], trust: true, allowedTools: ["Bash"] };
  const { run, session } = await open(space, [call("Bash", { command: "touch x" }), "Done."], options);
  expect((await run()).results[0]).toMatchObject({ stage: "hook", text: expect.stringContaining("not here") });
  expect(session.commands().map(({ name }) => name)).toContain("mine");
});

test.each([
  ["comments, trailing commas and a BOM", '\uFEFF// mine\r\n{"model": "a//b", /* x */ "env": {"이름": "값",},}'],
  ["UTF-16", Buffer.from('\uFEFF{"model":"a//b","env":{"이름":"값"}}', "utf16le")],
])("a file with %s reads like a clean one", async (_, content) => {
  const { settings, problems } = await load(folder({}, { ".claude/settings.json": content }));
  expect({ settings, problems }).toEqual({ settings: { model: "a//b", env: { 이름: "값" } }, problems: [] });
});

test("each bad entry is skipped with its file and place, and the rest stays in force", async () => {
  const settings = {
    model: 5,
    permissions: { deny: [7, "Read(.env)", null], allow: ["Bash:*", "Edit"], ask: "Bash(git push *)", denny: [] },
    verify: { rounds: -1.5, checks: [{ name: "x" }, { command: "make", timeout: "long" }, { command: 1 }, "true"] },
    permision: {},
    modle: "opus",
    theme: "dark",
  };
  const space = folder({}, { ".claude/settings.json": settings });
  const config = await load(space);
  expect(config.settings).toEqual({
    permissions: { deny: ["Read(.env)"], allow: ["Edit"], ask: ["Bash(git push *)"] },
    verify: { checks: [{ command: "make" }, "true"] },
  });
  const places = `model permissions.deny[0] permissions.deny[2] permissions.allow permissions.denny permision modle
    verify.rounds verify.checks[0] verify.checks[1].timeout verify.checks[2]`.split(/\s+/);
  const expected = places.map((place) => `${space.home}/.claude/settings.json (${place})`);
  expect(config.problems.map(({ path }) => path).sort()).toEqual(expected.sort());
  expect(said(config.problems)).toContain('Read as "permissions".');
  expect(said(config.problems)).toContain('Did you mean "model"?');
  expect(said(config.remarks)).toContain("(theme)");
});

test("a key that is given twice loses no rule", async () => {
  const text = '{"permissions": {"deny": ["Bash"]},\n"permissions": {"allow": ["Edit"]}}';
  const { settings, problems } = await load(folder({}, { ".claude/settings.json": text }));
  expect(settings.permissions).toEqual({ deny: ["Bash"], allow: ["Edit"] });
  expect(said(problems)).toContain('settings.json:2:1: "permissions" is given twice');
});

test.each([
  ['{\n  "permissions": {"deny": ["Bash" "Edit"]}}', "settings.json:2:35: Not valid JSON (comma expected)"],
  ["[]", "one JSON object"],
  [`{"a": "${"x".repeat(5 * 2 ** 20)}"}`, "the limit is"],
])("a settings file that cannot be read stops the run (%#)", async (text, cause) => {
  const error = await load(folder({ ".claude/settings.json": text })).catch((thrown) => thrown);
  expect(error).toMatchObject({ name: "UsageError", message: expect.stringContaining(cause) });
  expect(error.message).toContain("deny rules");
});

test("a folder in the place of a settings file, and a missing --settings file, stop the run", async () => {
  const space = folder();
  await expect(load(space, { settings: "none.json" })).rejects.toThrow("no such file");
  mkdirSync(space.path(".claude/settings.json"), { recursive: true });
  await expect(load(space)).rejects.toThrow("not a regular file");
});

test("shared settings cannot choose bypassPermissions, and local ones can", async () => {
  const settings = { permissions: { defaultMode: "bypassPermissions" } };
  const space = folder({ ".claude/settings.json": settings });
  const shared = await loadTrusted(space);
  expect(shared.settings.permissions).toEqual({});
  expect(said(shared.problems)).toContain("cannot choose bypassPermissions");
  writeFiles(space.cwd, { ".claude/settings.local.json": settings });
  expect((await loadTrusted(space)).settings).toEqual(settings);
});

test("whatever junk surrounds a deny rule, the result is valid and the rule stays", () => {
  const schema = settingsSchema();
  const check = settingsChecker({ problems: [], remarks: [] });
  const key = fc.constantFrom(...Object.keys(schema.shape), "checks", "command", "price", "input", "contract", "x");
  const { junk } = fc.letrec((tie) => ({
    junk: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, "", "text", -1.5, 3, true),
      fc.array(tie("junk"), { maxLength: 3 }),
      fc.dictionary(key, tie("junk"), { maxKeys: 5 }),
    ),
  }));
  fc.assert(
    fc.property(fc.dictionary(key, junk), junk, junk, (raw, beside, checks) => {
      const fixed = {
        permissions: { deny: [beside, "Read(.env)"] },
        verify: { checks },
        dispatch: { contract: checks },
      };
      const settings = check({ ...raw, ...fixed }, "file");
      expect(schema.safeParse(settings).success).toBe(true);
      expect(settings.permissions.deny).toContain("Read(.env)");
    }),
    { numRuns: 300 },
  );
});

test("the published JSON Schema is current", () => {
  const check = () => execFileSync(process.execPath, ["scripts/settings-schema.mjs", "--check"], { stdio: "pipe" });
  expect(check).not.toThrow();
});

test("Claude Code's sandbox switch and auto mode are understood, and only a guard that is lost warns", async () => {
  const sandbox = { enabled: true, autoAllowBashIfSandboxed: true, network: { allowedDomains: ["a.example"] } };
  const config = await load(folder({}, { ".claude/settings.json": { sandbox, permissions: { defaultMode: "auto" } } }));
  expect(config.settings).toEqual({ sandbox: { mode: "on", network: false }, permissions: { defaultMode: "auto" } });
  expect(said(config.problems)).toMatch(/^[^\n]*\(sandbox.network\): Gaffer.s sandbox cannot filter[^\n]*$/);
  expect((await load(folder(), { settings: { sandbox: { enabled: false } } })).settings).toEqual({ sandbox: {} });
});
