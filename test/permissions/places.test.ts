import { mkdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { deniedPaths } from "../../src/sdk/permission-rules.ts";
import { workspace, writeFiles } from "../support/workspace.ts";
import { judgeIn, rules } from "./support.ts";

const FILES = [".env", "lib/.env", "secrets/k", "secrets/README.md", "lib/secrets/k", "lib/a.pem", "pkg/a/ok.txt"];
const FROM_FILES = { settingSources: ["user", "project"], trust: true, permissionMode: "bypassPermissions" };

/** A repository with a worktree of the user's, and one where the dispatcher puts its own. */
function repository() {
  const space = workspace(Object.fromEntries(FILES.map((file) => [file, "text"])));
  const ofUser = join(space.root, "feature");
  const ofIssue = join(space.home, ".gaffer/workspaces/w/dispatch/worktrees/1");
  for (const path of [ofUser, ofIssue]) space.git("worktree", "add", "-q", "--detach", path);
  return { space, ofUser, ofIssue };
}

test("a deny rule gives a file the same ruling from every place, in every spelling, for every tool", async () => {
  const { space, ofUser, ofIssue } = repository();
  const spellings = {
    "": [".env", "secrets/**", "*.pem"],
    "./": [".env*", "secrets/**", "lib/*.pem"],
    "/": [".env", "secrets", "**/k"],
    [`/${space.cwd}/`]: [".env", "secrets/**", "*/*.pem"],
    "~/../내 project/": [".env", "lib/**"],
  };
  const specifiers = Object.entries(spellings).flatMap(([anchor, rests]) => rests.map((rest) => anchor + rest));
  const cases = fc.sample(fc.constantFrom("project", "user", "flag"), { seed: 14, numRuns: specifiers.length });
  for (const [at, specifier] of specifiers.entries()) {
    const deny = [`Read(${specifier})`];
    // In user settings, one slash stands for the folder of that file.
    const origin = cases[at] === "user" && /^\/[^/]/.test(specifier) ? "project" : cases[at];
    const settings = (name) => ({ ".claude/settings.json": { permissions: { deny: origin === name ? deny : [] } } });
    space.write(settings("project"));
    writeFiles(space.home, settings("user"));
    const rulingsFrom = async (root, folder = ".") => {
      const cwd = join(root, folder);
      const judge = await judgeIn({ ...space, cwd }, { ...FROM_FILES, disallowedTools: origin === "flag" ? deny : [] });
      const rulings = {};
      for (const file of FILES) {
        const path = join(root, file);
        const all = [
          ...(await Promise.all([judge.read(path), judge.write(path), judge.bash(`cat '${path}'`)])),
          await judge.decide("Grep", { pattern: "x", path }),
          await judge.decide("Glob", { pattern: "*", path }),
          await judge.decide("Edit", { file_path: path, old_string: "a", new_string: "b" }),
          await judge.decide("ast_grep", { pattern: "x", path }),
          await judge.decide("lsp", { action: "symbols", file: path }),
          await judge.read(space.path(file)),
        ];
        rulings[file] = [...new Set(all)].join(" or ");
      }
      await judge.session.close();
      return rulings;
    };
    const atTop = await rulingsFrom(space.cwd);
    expect(new Set(Object.values(atTop)), specifier).toEqual(new Set(["allow", "deny"]));
    for (const place of [[space.cwd, "pkg/a"], [ofUser], [ofIssue, "pkg/a"]]) {
      expect(await rulingsFrom(...place), `${specifier} (${origin}) from ${place}`).toEqual(atTop);
    }
  }
});

test("an allow rule reaches neither above a subfolder nor into another checkout", async () => {
  const { space, ofUser } = repository();
  const allow = ["Edit(./secrets/**)", "Edit(*.pem)", `Edit(/${space.cwd}/.env)`];
  const below = await judgeIn({ ...space, cwd: space.path("pkg/a") }, rules({ allow }));
  expect([await below.write(space.path("secrets/k")), await below.write(space.path("lib/a.pem"))]).toEqual([
    "open",
    "open",
  ]);
  const beside = await judgeIn({ ...space, cwd: ofUser }, rules({ allow }));
  expect([await beside.write(".env"), await beside.write(space.path("secrets/k"))]).toEqual(["open", "open"]);
});

test("a rule on a whole checkout holds in Gaffer's copy of it, and not in the user's own worktree", async () => {
  const { space, ofUser, ofIssue } = repository();
  const writeIn = async (cwd, rule) =>
    (await judgeIn({ ...space, cwd }, rules({ deny: [rule] }, { permissionMode: "acceptEdits" }))).write("new.txt");
  expect(await writeIn(ofIssue, `Edit(/${space.cwd}/**)`)).toBe("deny");
  expect(await writeIn(ofUser, `Edit(/${space.cwd}/**)`)).toBe("allow");
  expect(await writeIn(ofIssue, "Edit(~/.gaffer/**)")).toBe("allow");
  expect(await writeIn(space.cwd, "Edit(~/.gaffer/**/*.txt)")).toBe("allow");
});

test("a rule on what lies beside the project holds in a worktree, and one on a Hangul name however it is composed", async () => {
  const { space, ofIssue } = repository();
  const { read } = await judgeIn({ ...space, cwd: ofIssue }, rules({ deny: ["Read(../keys/**)", "Read(비밀/**)"] }));
  expect([await read(join(space.root, "keys/a")), await read("비밀/a".normalize("NFD"))]).toEqual(["deny", "deny"]);
});

test("a worktree that is added during the session is covered too", async () => {
  const { space } = repository();
  const { read } = await judgeIn(space, rules({ allow: ["Read"], deny: ["Read(./secrets/**)"] }));
  const late = join(space.root, "late");
  expect(await read(join(late, "secrets/k"))).toBe("allow");
  space.git("worktree", "add", "-q", "--detach", late);
  expect(await read(join(late, "secrets/k"))).toBe("deny");
});

test("without a session, the denied paths are known in the worktree and in the main checkout", async () => {
  const { space, ofIssue } = repository();
  const deny = [`Read(/${space.cwd}/.env)`, "Read(./secrets/**)", "Read(!README.md)", "Write(/lib)"];
  mkdirSync(space.path(".claude"));
  space.write({ ".claude/settings.json": { permissions: { deny } } });
  for (const loadedIn of [space.cwd, ofIssue]) {
    const config = await loadConfig(FROM_FILES, space.env, loadedIn);
    const setup = { options: {}, config, cwd: ofIssue, env: space.env };
    const isDenied = async (tool, path) =>
      (await deniedPaths(setup, tool)).some(({ folder, covers }) => path.startsWith(folder) && covers(path));
    for (const root of [space.cwd, ofIssue]) {
      const denied = async (tool, names) =>
        (await Promise.all(names.map(async (name) => ((await isDenied(tool, join(root, name))) ? name : [])))).flat();
      expect(await denied("Read", [...FILES, "secrets"])).toEqual([".env", "secrets/k"]);
      expect(await denied("Edit", ["lib", ".env"])).toEqual(["lib"]);
    }
  }
});
