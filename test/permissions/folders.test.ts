// Commands that go through whole folders.
import { spawnSync } from "node:child_process";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { walk } from "../../src/features/permissions/recursive/walk.ts";
import { targetAt } from "../../src/features/permissions/rules/path-rules.ts";
import { workspace } from "../support/workspace.ts";
import { all, decisions, judgeIn, rules } from "./support.ts";

const lines = (text) => text.trim().split(/\n\s*/);
const holds = async (decide, expected) => expect(await decisions(decide, expected)).toEqual(expected);
const FILES = { ".gitignore": ".env\n", "app/.env": "PLANTED", "app/a.js": "a", "src/b.js": "b", "empty/.keep": "" };

test("a recursive read that could reach a denied file needs a person, in any mode, and one that cannot does not", async () => {
  const space = workspace(FILES);
  const reaching = lines(`
    grep -r KEY .
    grep -rn KEY
    grep -R KEY app
    grep --recur KEY a*
    grep -d recurse KEY app
    grep -r --include='.env*' KEY .
    grep -r --exclude=.env --include='.e*' KEY .
    grep -r --exclude='*.md' --include='*.js' KEY .
    cd src && grep -r KEY ..
    rg -uu KEY
    rg --hidden --no-ignore KEY app
    rg -g '.e*' KEY
    git grep --no-index KEY
    git grep --no-index KEY -- . missing
    git grep --no-index '(' -e KEY ')'
    git diff app ../tmp
    grep -r --exclude-d src KEY
    rg -uu --dfa-size-limit 1M KEY
    git grep --untracked --no-exclude-standard KEY
    git diff --no-index empty app
    diff -rN app empty
    diff -N app empty`);
  const passing = lines(`
    grep -r KEY src
    grep -r --include='*.js' KEY .
    grep -r --exclude=.env KEY .
    grep -r --exclude .env KEY .
    grep -r --exclude-dir=app KEY .
    rg KEY
    rg --hidden KEY
    rg -uu -g '!.env' KEY
    git grep KEY
    git log -p
    diff -r src empty
    diff -r -x .env app empty
    diff . empty
    ls -laR
    find . -type f`);
  const deny = ["Read(.env)"];
  await holds((await judgeIn(space, rules({ deny }))).bash, { ...all("ask", reaching), ...all("allow", passing) });

  const others = lines(`
    find . -type f | xargs cat
    find . -name '.e*' -exec cat {} +
    find app -not -name '*.js' -print0 | sort -z | xargs -0 head
    find . -name src -prune -o -type f -print | while read f; do cat "$f"; done
    while read f; do cat "$f"; done < <(find app)
    cat $(find app -type f)
    cd app; for f in $(ls -A); do cat "$f"; done
    find app | tar -cf - -T -
    find app | cpio -o
    git ls-files -o | xargs cat
    rg --files -uu | xargs cat
    ls | xargs grep -r KEY
    grep -r KEY "$(dirname app/x)"
    D=app; grep -r KEY "$D"
    sh -c 'grep -r KEY .'
    tar cf - .
    tar -C app -czf x.tgz .
    tar -cf x.tar app --exclude=.env
    zip -r x.zip app
    cp -r app copy
    cp -a app/. src
    rsync -a app/ copy
    mv app other
    rm -rf app`);
  const { bash, ruling } = await judgeIn(space, rules({ deny }, { permissionMode: "bypassPermissions" }));
  await holds(bash, {
    ...all("ask", [...reaching, ...others]),
    ...all("allow", [
      ...passing,
      "find . -maxdepth 1 | xargs cat",
      "ls app | xargs cat",
      "cp -r src copy",
      "rm -r src",
    ]),
  });
  expect((await ruling("Bash", { command: "grep -r KEY ." })).reason).toMatch(
    /app\/\.env.*Read\(\.env\).*--exclude=\.env/,
  );
});

test("git's searches and patches are held against the files that they would show", async () => {
  const space = workspace({ "conf/key": "one\n", "src/a.js": "a\n" });
  space.write({ "src/a.js": "b\n" });
  space.commit();
  const { bash, ruling } = await judgeIn(space, rules({ deny: ["Read(./conf/key)"] }));
  await holds(bash, {
    ...all("ask", ["git grep x", "git grep x HEAD", "git log -p", "git show HEAD~", "cd src && git log -p --oneline"]),
    ...all("allow", ["git grep x src", "git show", "git diff", "git log --stat", "git log -p -- . ':!conf/key'"]),
  });
  space.write({ "conf/key": "two\n" });
  await holds(bash, { "git diff": "ask", "git diff --stat": "allow", "git diff src": "allow" });
  const blob = space.git("rev-parse", "HEAD:conf/key");
  await holds(bash, {
    ...all("ask", [`git show ${blob}`, `git cat-file -p ${blob}`, "git status -vv", "git add -A && git diff --cached"]),
    ...all("allow", [`git show ${space.git("rev-parse", "HEAD")}`, "git diff --cached", "git status -sb"]),
  });
  expect((await ruling("Bash", { command: "git diff" })).reason).toContain("-- . ':!conf/key'");
});

test("a recursive read that would follow a link out of the workspace needs approval", async () => {
  const space = workspace(FILES, { home: { "notes/n.txt": "n", "keys/id": "k" } });
  symlinkSync(join(space.home, "notes"), space.path("src/out"));
  symlinkSync("../app", space.path("empty/in"));
  symlinkSync(".", space.path("app/loop"));
  const leaving = ["grep -R x src", "diff -r src app", "rg -L x src", "find -L src", "ls -RL src", "grep -R x"];
  await holds((await judgeIn(space)).bash, {
    ...all("open", leaving),
    ...all("allow", ["grep -r x .", "rg x", "find .", "grep -R x empty", "grep -R --exclude-dir=out x src"]),
  });
  await holds((await judgeIn(space, { additionalDirectories: ["~/notes"] })).bash, all("allow", leaving));

  symlinkSync(join(space.home, "keys/id"), space.path("app/id"));
  await holds((await judgeIn(space, rules({ allow: ["Bash"], deny: ["Read(~/keys/**)"] }))).bash, {
    ...all("ask", ["grep -R x empty", "tar chf - app", "cp -rL app copy", "find app | xargs cat", "rg -L x app"]),
    ...all("allow", ["grep -r x app", "tar cf - app", "grep -R x src", "find app -type f | xargs cat"]),
  });
});

test("a copy is judged by where each file would land", async () => {
  const files = {
    "tpl/a": "",
    "tpl/sub/b": "",
    "conf/c": "",
    "deep/c": "",
    "clean/c": "",
    "own/.claude/settings.json": {},
  };
  const space = workspace(files, { git: false, home: { a: "mine", "dir/b": "mine" } });
  symlinkSync(join(space.home, "a"), space.path("conf/a"));
  symlinkSync(join(space.home, "dir"), space.path("deep/sub"));
  const { bash } = await judgeIn(space, rules({ deny: ["Edit(/gen/sub/b)"] }, { permissionMode: "acceptEdits" }));
  await holds(bash, {
    ...all("open", ["cp -r tpl/. conf/", "cp -rT tpl conf", "cp tpl/* conf", "cp -a tpl/. deep", "cp -t conf tpl/?"]),
    "cp -r conf new && echo x > new/a": "open",
    "mv conf new; cp tpl/a new/a": "open",
    "cp -r own/. .": "ask",
    "cp -r tpl gen": "deny",
    ...all("allow", ["cp -r tpl/. clean/", "cp -r tpl conf", "cp -r conf new", "mkdir x && cp -r tpl x", "mv tpl new"]),
  });
});

test("acceptEdits does not cover a repository's records, by any tool or spelling", async () => {
  const space = workspace({ "a.txt": "a", "tpl/.git2/x": "", "src/b": "" });
  space.write({ "vendor/lib/.git/HEAD": "ref", "tpl/HEAD": "x" });
  symlinkSync(".git/refs", space.path("refs"));
  const { bash, write, decide, ruling } = await judgeIn(space, { permissionMode: "acceptEdits" });
  const commands = lines(`
    rm -rf .git/objects
    rm -rf .git/refs
    rm -r .g*/obj*
    rm -r .GIT/objects
    rm -r src/../.git/{objects,refs}
    rm -r refs/heads
    echo x > .git/HEAD
    cd .git && rm index
    mv .git/objects src
    cp a.txt .git/HEAD
    sed -i s/a/b/ .git/HEAD
    touch .git/index.lock
    mkdir .git/x
    rm vendor/lib/.git/HEAD`);
  await holds(bash, {
    ...all("open", [...commands, "rm -rf vendor", "mv vendor/lib src"]),
    ...all("ask", ["rm -rf .git", "rm -rf .", "cp -r tpl/. .git"]),
    ...all("allow", ["cat .git/HEAD", "cp .git/HEAD x", "echo x > .gitignore", "rm -r tpl", "mkdir .github"]),
  });
  await holds(write, all("open", [".git/HEAD", ".git/info/exclude", "refs/heads/main", "vendor/lib/.git/HEAD"]));
  expect(await decide("Edit", { file_path: ".git/HEAD", old_string: "a", new_string: "b" })).toBe("open");
  const { reason, rules: suggested } = await ruling("Bash", { command: "rm .git/index.lock" });
  expect(reason).not.toContain("--permission-mode");
  const allowing = await judgeIn(space, { permissionMode: "acceptEdits", allowedTools: suggested });
  expect(await allowing.bash("rm .git/index.lock")).toBe("allow");

  const apart = workspace({ "a.txt": "a" });
  apart.git("init", "-q", "--separate-git-dir", "records");
  await holds((await judgeIn(apart, { permissionMode: "acceptEdits" })).write, { "records/HEAD": "open", b: "allow" });
});

test("a walk stops when its budget is spent", () => {
  const space = workspace(Object.fromEntries(Array.from({ length: 30 }, (_, at) => [`d${at % 3}/${at}`, ""])), {
    git: false,
  });
  const count = (budget) =>
    [...walk(targetAt(space.cwd, "."), ".", { followsLinks: false, enters: () => true, budget })].length;
  const small = { left: 10 };
  const large = { left: 100 };
  expect([count(small), small.left < 0, count(large), large.left < 0]).toEqual([11, true, 34, false]);
});

test("a search whose links multiply its work past the limit is not approved unchecked", async () => {
  const space = workspace(Object.fromEntries(Array.from({ length: 9 }, (_, at) => [`d${at}/a`, ""])), { git: false });
  for (let at = 0; at < 8; at++) for (const name of "wxyz") symlinkSync(`../d${at + 1}`, space.path(`d${at}/${name}`));
  const { ruling } = await judgeIn(space, rules({ allow: ["Bash"], deny: ["Read(.env)"] }));
  expect(await ruling("Bash", { command: "grep -R x d0" })).toMatchObject({
    decision: "ask",
    reason: expect.stringContaining("too many files"),
  });
});

test("grep is allowed exactly when it does not print the denied file", async () => {
  const space = workspace({ ...FILES, "src/keys/k.js": "PLANTED" }, { git: false });
  symlinkSync("../app", space.path("empty/link"));
  const { bash } = await judgeIn(space, rules({ deny: ["Read(.env)", "Read(./src/keys/**)"] }));
  const filter = fc.constantFrom(
    ...["--include='*.js'", "--include='.e*'", "--include='[ab].js'", "--exclude='*.js'", "--exclude=.env"],
    ...["--exclude='.*'", "--exclude-dir=keys", "--exclude-dir='a??'", "--exclude-dir=link"],
  );
  const search = fc.tuple(
    fc.constantFrom("-r", "-R"),
    fc.array(filter, { maxLength: 3 }),
    fc.constantFrom("", ".", "src", "empty"),
  );
  for (const [flag, filters, root] of fc.sample(search, { seed: 14, numRuns: 100 })) {
    const command = `grep ${flag} ${filters.join(" ")} PLANTED ${root}`;
    const { stdout } = spawnSync("bash", ["-c", command], { cwd: space.cwd, env: space.env, encoding: "utf8" });
    expect(await bash(command), command).toBe(stdout.includes("PLANTED") ? "ask" : "allow");
  }
});

test("git's rarer patches, and the names that git status prints, are held against the rules", async () => {
  const space = workspace({ "conf/key": "old", "src/a": "old" });
  const { bash } = await judgeIn(space, rules({ allow: ["Bash"], deny: ["Read(conf/key)"] }));
  const ofChanges = [
    "git status -s | cut -c4- | xargs cat",
    "git commit -av --dry-run",
    "git add -p",
    "git checkout --patch",
    "git stash -p",
  ];
  writeFileSync(space.path("src/a"), "new");
  await holds(bash, all("allow", ofChanges));
  writeFileSync(space.path("conf/key"), "new");
  await holds(bash, {
    ...all("ask", [...ofChanges, "git diff-index -p HEAD", "git diff-files -p", "git whatchanged -p", "git reflog -p"]),
    ...all("allow", [
      "git status -s | head",
      "git status -s src | cut -c4- | xargs cat",
      "git reflog",
      "git commit -av",
    ]),
  });
});
