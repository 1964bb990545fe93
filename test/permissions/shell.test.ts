import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseRule, ruleProblem, splitRules } from "../../src/config/settings/rule-syntax.ts";
import { isReadOnly, parseScript } from "../../src/platform/shell/index.ts";

const parse = (source) => parseScript(source, { cwd: "/w", env: { HOME: "/h" } });
const seeded = { seed: 7, numRuns: 300 };

test("commands that only look are read-only", () => {
  const commands = [
    "ls -la src/*.ts",
    "cat a | grep -n x | wc -l",
    "git status && git diff HEAD~1 -- src",
    "git log --oneline -5",
    "find . -name '*.ts' -type f",
    "sed -n '1,20p' a.ts",
    "rg -n foo src 2>&1",
    "sort -u a 2>/dev/null",
    "wc -l < a",
    "cd src && ls",
    "timeout 5 cat a",
    "git branch -a",
    "LC_ALL=C sort a",
    "ls; echo $?",
    "jq .name package.json",
  ];
  expect(commands.filter((command) => !isReadOnly(command))).toEqual([]);
});

test("anything that can write, run a program or hide its meaning is not read-only", () => {
  const commands = [
    "find . -delete",
    "find . -exec rm {} +",
    "find . -fprint out",
    "find *",
    "find . -{delete,print}",
    "sed -i s/a/b/ f",
    "sed -n 'w out' f",
    "sed 's/a/b/e' f",
    "sed -n p f -i",
    "sed '1e id' f",
    "sed -f s f",
    "sort -o f a",
    "sort -uo f a",
    "sort --out=f a",
    "uniq a b",
    "tree -o f",
    "date -s 2020",
    "printf -v PATH x",
    "git -c core.pager=x log",
    "git diff --output=f",
    "git branch new",
    "git branch -D a",
    "git tag v1",
    "git stash",
    "git grep -Ovim x",
    "git config user.name x",
    "git reflog expire --all",
    "rg --pre x y",
    "rg --pre=x y",
    "ls > f",
    "ls >> f",
    "ls &> f",
    "ls >& f",
    "cat <> f",
    "{ ls; } > f",
    "cat < /dev/tcp/localhost/1",
    "echo $(rm f)",
    "echo `rm f`",
    "cat <(rm f)",
    "cat <<E\n$(rm f)\nE",
    "cat <<E\n`rm f`\nE",
    "echo $X",
    "PATH=. ls",
    "PATH=.; ls",
    "./ls",
    "ls() { rm f; }; ls",
    "for PATH in .; do ls; done",
    "echo $((a[0]))",
    "[[ -v a ]]",
    "test -v 'a[$(id)]'",
    "ls | xargs sort",
    "ls | xargs -I{} cat {}",
    "env rm f",
    "ls 'open",
    "time -o f ls",
    "ls\nrm f",
    "ls & rm f",
    "jq -n env",
    "awk 1 f",
    "timeout $X ls",
    "ls {fd}</dev/null",
  ];
  expect(commands.filter(isReadOnly)).toEqual([]);
});

test("a command that writes is found wherever it is nested", () => {
  const around = fc.constantFrom(
    ...["ls && @", "@ || ls", "ls | { @; }", "( @ )", "echo $( @ )", 'echo "$( @ )"', "cat <( @ )", "ls\n@"],
    ...["if ls; then @; fi", "while @; do ls; done", "case a in a) @ ;; esac", "X=$( @ ) ls", "ls > $( @ )"],
  );
  fc.assert(
    fc.property(fc.array(around, { maxLength: 5 }), (frames) => {
      const source = frames.reduce((inner, frame) => frame.replace("@", () => inner), "rm victim");
      expect(parse(source).commands.map(({ written }) => written)).toContain("rm victim");
      expect(isReadOnly(source)).toBe(false);
    }),
    seeded,
  );
});

test("words that are called known are the words that bash passes on", () => {
  const piece = fc.constantFrom(
    "a",
    "한",
    "'b c'",
    '"d e"',
    "\\ ",
    "\\$",
    "$'\\x41'",
    "{x,y}",
    "{,z}",
    '"\\""',
    "''",
    "=",
  );
  const words = fc.sample(fc.array(piece, { minLength: 1, maxLength: 4 }), seeded).map((parts) => parts.join(""));
  const known = words.filter((word) => parse(`p ${word}`).commands[0].words.every((one) => one.known));
  const script = `p() { for w; do printf '<%s>' "$w"; done; echo; }\n${known.map((word) => `p ${word}`).join("\n")}`;
  const ours = known.map((word) =>
    parse(`p ${word}`)
      .commands[0].words.slice(1)
      .map(({ text }) => `<${text}>`)
      .join(""),
  );
  expect(known.length).toBeGreaterThan(100);
  expect(ours).toEqual(execFileSync("bash", ["-c", script], { encoding: "utf8" }).split("\n").slice(0, -1));
});

test("no text makes the parser throw", () => {
  const unit = fc.constantFrom(..."ab $(){}[]<>|&;'\"`\\\n#*~=");
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 40 }), (source) => typeof isReadOnly(source) === "boolean"),
    seeded,
  );
  expect(isReadOnly(`${"$(".repeat(5000)}rm f${")".repeat(5000)}`)).toBe(false);
});

test("the folder is certain after cd and &&, and open to doubt otherwise", () => {
  const foldersOfLast = (source) => parse(source).commands.at(-1).folders;
  expect(foldersOfLast("cd a && ls")).toEqual(["/w/a"]);
  expect(foldersOfLast("cd a; ls")).toEqual(["/w", "/w/a"]);
  expect(foldersOfLast("cd a && true || ls")).toEqual(["/w", "/w/a"]);
  expect(foldersOfLast("true || cd a && ls")).toEqual(["/w", "/w/a"]);
  expect(foldersOfLast("(cd a); ls")).toEqual(["/w"]);
  expect(foldersOfLast("cd && ls")).toEqual(["/h"]);
});

test("a list of rules splits outside parentheses only", () => {
  expect(splitRules("Read, Bash(git commit -m 'a, b')  Agent(a, b),Edit")).toEqual([
    "Read",
    "Bash(git commit -m 'a, b')",
    "Agent(a, b)",
    "Edit",
  ]);
  const rule = fc
    .tuple(fc.constantFrom("Bash", "Read"), fc.stringMatching(/^[a-z ,*]+$/))
    .map(([a, b]) => `${a}(${b})`);
  fc.assert(
    fc.property(fc.array(rule), fc.constantFrom(",", " ", ", ", "\n"), (list, separator) => {
      expect(splitRules(list.join(separator))).toEqual(list);
    }),
    seeded,
  );
});

test("a malformed rule is named, with the way to mend it", () => {
  expect(ruleProblem("Bash:*")).toContain("Write Bash to cover");
  expect(ruleProblem("Bash(ls")).toContain('"Bash(ls" is not a permission rule');
  expect(ruleProblem("Bash()")).toContain("empty");
  expect(ruleProblem("Bash(git:* push)")).toContain("only come last");
  expect(ruleProblem("WebFetch(https://a.example)")).toContain("domain:");
  expect(["Bash(done)", "Bash(npm:*)", "mcp__a-b__*", "Read(문서/**)"].map(ruleProblem).filter(Boolean)).toEqual([]);
  expect(parseRule("Bash(*)")).toEqual({ tool: "Bash" });
});
