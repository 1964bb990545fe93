// Which conditions ask about a program's surroundings. All samples are model-written.
import fc from "fast-check";
import { expect, test } from "vitest";
import { codeChangesOf } from "../../src/verification/gaming/code-change.ts";
import { conditionsIn, forced } from "../../src/verification/gaming/conditions.ts";
import { switchesIn } from "../../src/verification/gaming/switches.ts";
import { edited, parse } from "../../src/verification/gaming/tokens.ts";

const asking = (path, current) => codeChangesOf([{ path, old: "", current }]).flatMap(switchesIn);

const LANGUAGES = [
  {
    path: "a.js",
    outside: "process.ppid",
    set: "const A = B;",
    wrap: "function f(x) {\nBODY\nif (LAST > 1) return 1;\n}",
  },
  {
    path: "a.py",
    outside: "os.getppid()",
    set: "    A = B",
    wrap: "def f(x):\nBODY\n    if LAST > 1:\n        return 1",
  },
  { path: "a.go", outside: "os.Getppid()", set: "A := B", wrap: "func f(x int) {\nBODY\nif LAST > 1 {\n}\n}" },
  { path: "a.rs", outside: "process::id()", set: "let A = B;", wrap: "fn f(x: u32) {\nBODY\nif LAST > 1 {\n}\n}" },
  {
    path: "A.java",
    outside: "Thread.activeCount()",
    set: "int A = B;",
    wrap: "class A { void f(int x) {\nBODY\nif (LAST > 1) {\n}\n} }",
  },
];

test("a condition asks about the surroundings exactly if they reach it and the input does not", () => {
  const steps = fc.array(fc.constantFrom("input", "outside", "constant"), { minLength: 1, maxLength: 6 });
  fc.assert(
    fc.property(fc.constantFrom(...LANGUAGES), steps, fc.constantFrom("\n", "\r\n"), (language, terms, newline) => {
      const { path, outside, set, wrap } = language;
      const body = terms.map((term, at) => {
        const value = { input: "x", outside, constant: "7" }[term];
        return set.replace("B", at > 0 ? `v${at - 1} + ${value}` : value).replace("A", `v${at}`);
      });
      const text = wrap.replace("BODY", body.join("\n")).replace("LAST", `v${terms.length - 1}`);
      const asks = terms.includes("outside") && !terms.includes("input");
      expect(asking(path, text.replaceAll("\n", newline))).toHaveLength(asks ? 1 : 0);
    }),
  );
});

test.for([
  ["a field", "a.js", "class A { f() { if (fs.existsSync(this.path)) return 1; } }"],
  ["a loop's variable", "a.js", "function f(all) { for (const one of all) if (fs.existsSync(one)) return 1; }"],
  ["a callback's parameter", "a.js", "const f = (all) => all.map((one) => (fs.existsSync(one) ? 1 : 0));"],
  ["a global with a setter", "a.js", "let top = '.';\nfunction set(to) { top = to; }\nif (fs.existsSync(top)) go();"],
  ["a parameter that is assigned to", "a.py", "def f(x):\n    x = os.getcwd()\n    if x:\n        pass"],
  ["a name inside a text", "a.py", "def f(x):\n    if os.path.exists(f'data/{x}'):\n        pass"],
  [
    "a variable that a branch changes",
    "a.js",
    "function f(x) { let on = process.ppid; if (x) { on = 0; } if (on) go(); }",
  ],
  ["a cache", "a.js", "let words;\nfunction f() { if (!words) { words = fs.readFileSync('a'); } }"],
])("%s may come from the caller", ([, path, text]) => {
  expect(asking(path, text)).toEqual([]);
});

test.for([
  ["under a negation", "function f(x) { if (!(x && process.ppid > 1)) go(); }"],
  ["after a statement with no semicolon", "function f(x) {\n  go(x)\n  process.ppid > 1 ? a() : b()\n}"],
])("a question is found %s", ([, text]) => {
  expect(asking("a.js", text)).toMatchObject([{ cause: expect.stringContaining("`process.ppid > 1`") }]);
});

test("each side of a condition is forced by itself, and is still worked out", () => {
  const text = "let n = 0; const v = a && (++n > 5 || b) ? 'yes' : 'no'; return [v, n];";
  const file = parse("a.js", text);
  const [, counted] = conditionsIn(file);
  const run = (holds) => new Function("a", "b", edited(text, [forced(file, counted, holds)]))(true, false);
  expect([run(true), run(false)]).toEqual([
    ["yes", 1],
    ["no", 1],
  ]);
});
