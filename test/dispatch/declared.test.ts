// The checks find what the commit and its set-up give them, and the commit holds source alone.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { toolPathsAmong } from "../../src/dispatch/steps/unignored.ts";
import { workspace, writeFiles } from "../support/workspace.ts";
import { boardOf } from "./board.ts";

/** Installs the packages that requirements.txt lists, and notes that it ran. */
const INSTALL = `basename "$PWD" >> "$OUT/set-ups"; mkdir node_modules
  for name in $(cat requirements.txt); do test $name != unknown || exit 4; mkdir node_modules/$name; echo 1 > node_modules/$name/index.js; done`;
const NEEDS = 'for path in $(cat needs); do test -e "$path" || { echo "no $path"; exit 1; }; done';

test("a check passes by nothing that the commit lacks, and the set-up runs again only if it must", async () => {
  const board = boardOf(
    {
      untouched: "touch a; mkdir -p node_modules/.cache __pycache__; touch node_modules/.cache/x __pycache__/a.pyc",
      declares: "echo odd >> requirements.txt; echo node_modules/odd >> needs",
      drops: "mkdir node_modules/odd; touch node_modules/odd/index.js; echo node_modules/odd >> needs",
      undeclares: ": > requirements.txt",
      mistypes: "echo unknown >> requirements.txt",
      hides: `mkdir -p .cache .claude empty node_modules/.cache; touch .cache/x .claude/x node_modules/.cache/x x.gen
        echo 'ls -d .cache/x .claude/x node_modules/.cache/x x.gen empty 2> /dev/null | grep .' > extra.sh`,
    },
    { ".gitignore": "node_modules/\n*.gen\n", "requirements.txt": "dep\n", needs: "node_modules/dep\n" },
  );
  const check = `${NEEDS}; test ! -e extra.sh || sh extra.sh`;
  const run = await board.dispatch("--attempts", "1", "--setup", INSTALL, "--check", check);
  const setUps = (id) => board.told("set-ups").match(new RegExp(`^${id}$`, "gm")).length;
  const said = ({ outcome, reason }) => `${outcome}: ${reason}`;
  expect([run.untouched.outcome, setUps("untouched")]).toEqual(["passed", 1]);
  expect([run.declares.outcome, setUps("declares")]).toEqual(["passed", 2]);
  expect(said(run.drops)).toMatch(/^failed: .*lacks node_modules\/.*installed no odd\. Declare/);
  expect(run.undeclares.verification.checks.at(-1).output).toContain("no node_modules/dep");
  expect(said(run.mistypes)).toMatch(/^failed: The set-up .* exit code 4/s);
  expect(said(run.hides)).toMatch(/^failed: .*lacks \.claude\/x, empty\/, x\.gen, which the worker made/);
});

test("the set-up runs again when a script changes that it starts only through another", async () => {
  const files = {
    ".gitignore": "node_modules/\n",
    "setup.sh": "mkdir -p node_modules; sh inner.sh\n",
    "inner.sh": "touch node_modules/dep\n",
  };
  const board = boardOf({ a: "echo true > inner.sh" }, files);
  const { a } = await board.dispatch(
    "--attempts",
    "1",
    "--setup",
    "sh setup.sh",
    "--check",
    "test -e node_modules/dep",
  );
  expect(a.outcome).toBe("failed");
});

test("work that breaks the set-up can still be mended in a new worktree", async () => {
  const board = boardOf({ a: "echo dep > requirements.txt; touch mended" }, { "requirements.txt": "dep\n" });
  board.git("switch", "-qc", "gaffer/a");
  board.write({ "requirements.txt": "unknown\n" });
  board.commit();
  board.git("switch", "-q", "main");
  const { a } = await board.dispatch("--attempts", "1", "--setup", INSTALL);
  expect(a.outcome).toBe("passed");
  expect(board.told("a.prompt")).toContain("failed with exit code 4");
});

test("without a set-up, npm installs what is declared, and a worker that did not declare is sent back", async () => {
  const script = `if [ -e use.cjs ]; then npm install --offline ./odd; else npm install --offline --no-save ./odd; fi
    echo 'require("odd")' > use.cjs`;
  const files = { "package.json": { name: "app" }, "odd/package.json": { name: "odd", version: "1.0.0" } };
  const board = boardOf({ a: script }, { ...files, "odd/index.js": "", ".npmrc": "offline=true\n" });
  const { a, stderr } = await board.dispatch("--check", "node use.cjs");
  expect(a).toMatchObject({ outcome: "verified", attempts: 2 });
  expect(board.told("a.prompt")).toMatch(/Cannot find module 'odd'.*installed no odd\. Declare/s);
  expect(board.changedOn("gaffer/a")).toEqual(["package-lock.json", "package.json", "use.cjs"]);
  expect(stderr).toContain("Left out of the commit, as installed packages or caches: node_modules.");
});

test("what the set-up generates follows the work", async () => {
  const board = boardOf(
    { stale: "echo bad > app.txt", first: "touch new.in new.gen; echo new.gen > needs" },
    { ".gitignore": "*.gen\n", needs: "" },
  );
  const setup = "case $PWD in */stale) cp app.txt app.gen;; esac; test ! -e new.in || touch new.gen";
  const check = `${NEEDS}; ! grep -s bad app.gen`;
  const { stale, first } = await board.dispatch("--attempts", "1", "--setup", setup, "--check", check);
  expect([stale.outcome, first.outcome]).toEqual(["failed", "passed"]);
});

test("packages and caches that nothing ignores stay out of the commit, are named, and are kept", async () => {
  const script = `for file in node_modules/x/mine.js 'a [b]/__pycache__/m.pyc' .pytest_cache/v tracked/node_modules/y/new.js \\
      build/make.py src/target/mod.rs mine.log; do mkdir -p "$(dirname "$file")"; echo text > "$file"; done`;
  const board = boardOf(
    { judged: script, blocked: `${script}; echo 'BLOCKED: no'` },
    { "tracked/node_modules/y/old.js": "" },
    { home: { ".config/git/ignore": "*.log" } },
  );
  const run = await board.dispatch();
  expect([run.judged.outcome, run.blocked.outcome]).toEqual(["passed", "blocked"]);
  for (const id of ["judged", "blocked"]) {
    expect(board.changedOn(`gaffer/${id}`)).toEqual([
      "build/make.py",
      "src/target/mod.rs",
      "tracked/node_modules/y/new.js",
    ]);
    const [, named, kept] = new RegExp(`Issue ${id}: Left out .* caches: (.*)\\. What .* kept in (.*)\\.`).exec(
      run.stderr,
    );
    expect(named).toBe(".pytest_cache, a [b]/__pycache__, node_modules");
    expect(readFileSync(join(kept, "node_modules/x/mine.js"), "utf8")).toBe("text\n");
  }
});

/** Each has the files that a tool wrote, and those that a person did. */
const LAYOUTS = [
  { tool: ["node_modules/a/index.js"], source: ["node_modules.md"] },
  { tool: ["my env/pyvenv.cfg", "my env/bin/python", "my env/lib/python3.12/site-packages/a.py"], source: [] },
  { tool: ["pyvenv.cfg", "bin/activate", "lib/python3.12/site-packages/a.py"], source: ["bin/run", "lib/mine.py"] },
  { tool: ["target/debug/app"], source: ["Cargo.toml", "src/target/mod.rs"] },
  { tool: ["out/CMakeCache.txt", "out/a.o"], source: ["native/CMakeLists.txt", "native/CMakeCache.txt"] },
  { tool: ["build/classes/A.class"], source: ["build.gradle", "src/build/Builder.java"] },
  { tool: ["vendor/composer/installed.json", "app.egg-info/PKG-INFO"], source: ["third/vendor/lib.c"] },
  { tool: ["__pycache__/a.pyc", ".mypy_cache/x", ".tox/py/x"], source: ["venv/__init__.py", "env/dev.yaml"] },
  { tool: [], source: ["build/index.js", "target/index.js", "dist/index.js", "coverage/report.py", "deps/a.c"] },
  { tool: ["vendor/bundle/ruby/3.3.0/gems/a/a.rb"], source: ["Gemfile", "lib/bundle/price.rb"] },
  { tool: [], source: [".vitest/setup.ts", ".fvm/fvm_config.json", "testdata/coverage/lcov.info"] },
  { tool: [], source: ["fixtures/a.egg-info/PKG-INFO", "fixtures/obj/project.assets.json"] },
  { tool: ["fixtures/a/node_modules/.package-lock.json"], source: ["fixtures/b/node_modules/x/index.js"] },
];

test("in any mix of layouts, all that a tool wrote is left out, and all else is not", () => {
  const { cwd } = workspace({}, { git: false });
  const placed = fc.tuple(fc.constantFrom(...LAYOUTS), fc.constantFrom("", "pkg/", "한 글/build/"));
  const property = fc.property(fc.array(placed, { minLength: 1, maxLength: 4 }), (layouts) => {
    rmSync(cwd, { recursive: true });
    const files = (kind) =>
      layouts.flatMap(([layout, parent], at) => layout[kind].map((path) => `${at}/${parent}${path}`));
    const all = [...files("tool"), ...files("source")];
    writeFiles(cwd, Object.fromEntries(all.map((path) => [path, ""])));
    const leftOut = toolPathsAmong(cwd, all, new Set());
    expect(all.filter((path) => leftOut.some((one) => `${path}/`.startsWith(`${one}/`)))).toEqual(files("tool"));
  });
  fc.assert(property, { seed: 14, numRuns: 60 });
});

test("a commit that is not the checked tree is not attested", async () => {
  // The filter stands for a write at the last moment: it changes only what goes into the worktree's own index.
  const filter = 'if [ -z "$GIT_INDEX_FILE" ] && [ -e "$OUT/checked" ]; then echo late; else cat; fi';
  const board = boardOf({ a: "echo two > app.txt" }, { ".gitattributes": "app.txt filter=late\n" });
  board.git("config", "filter.late.clean", filter);
  const { a } = await board.dispatch("--attempts", "1", "--check", 'echo three > app.txt; touch "$OUT/checked"');
  expect(a).toMatchObject({ outcome: "error", reason: expect.stringContaining("the commit is not what was checked") });
  expect(board.git("log", "-1", "--format=%(trailers:key=Gaffer-Verdict,valueonly)", "gaffer/a")).toBe("unfinished");
  expect(board.git("for-each-ref", "refs/notes")).toBe("");
});
