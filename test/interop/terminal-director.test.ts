// Steering a director's workers, through the built CLI in tmux.
import { execFileSync } from "node:child_process";
import { existsSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { calls, cast, HANG, lastSeenBy, latch, write } from "../subagents/support.ts";
import { eventually, isRunning } from "../support/processes.ts";
import { call } from "../support/session.ts";
import { talk } from "../support/terminal.ts";
import { workspace } from "../support/workspace.ts";

const OPTIONS = { args: ["--dangerously-skip-permissions"], columns: 110, rows: 50 };
const LINES = "one\ntwo\nthree\nfour\nfive\nsix\n";
const spawn = (brief, more) => ["vibe_spawn", { brief, label: brief.toLowerCase(), ...more }];
const bash = (command) => call("Bash", { command });
const edit = (old_string, new_string) => [
  call("Read", { file_path: "a.txt" }),
  call("Edit", { file_path: "a.txt", old_string, new_string }),
];

test("the director reads a stray worker's diff and discards it, and the user brings it back", async () => {
  const space = workspace({ "a.txt": LINES });
  const strayed = latch();
  const script = cast({
    Direct: [
      calls(spawn("TIDY"), ["vibe_wait"], spawn("STRAY")),
      strayed.after(calls(["vibe_list", { worker_id: "w2" }], ["vibe_kill", { worker_id: "w2", discard: true }])),
      "Cleaned up.",
    ],
    TIDY: [...edit("one", "ONE"), "Done."],
    STRAY: [...edit("six", "wrong"), write("junk.txt"), strayed.opening(HANG)],
  });
  const term = await talk(space, script, { ...OPTIONS, args: [...OPTIONS.args, "--check", "grep ONE a.txt"] });
  term.send("/vibe Direct");
  await term.settled("· ✓ verified");
  await term.until("The director discarded the changes of w2 to a.txt, junk.txt.");
  expect(lastSeenBy(term.server, "Direct")).toContain("-six\n+wrong");
  expect(space.git("status", "--porcelain")).toBe("M a.txt");
  expect(space.read("a.txt")).toBe(LINES.replace("one", "ONE"));

  term.send("/workers w2 restore");
  await term.until("Brought back the changes of w2 to a.txt, junk.txt.");
  expect(space.read("a.txt")).toBe(LINES.replace("one", "ONE").replace("six", "wrong"));

  term.send("/kill w1 discard");
  await term.until("Discarded the changes of w1 to a.txt.");
  term.send("/workers");
  await term.until("Type to search");
  term.press("Enter");
  await term.until("Bring back what was discarded");
  term.press("5");
  await term.until("Brought back the changes of w1 to a.txt.");
  expect(term.all()).not.toMatch(/The user (discarded|brought back)/);
});

test("from /workers the user reads a running worker's diff and discards it, and their own edit stays", async () => {
  const space = workspace({ "a.txt": LINES });
  const script = cast({ Direct: [calls(spawn("STRAY")), "Waiting."], STRAY: [...edit("six", "wrong"), HANG] });
  const term = await talk(space, script, OPTIONS);
  term.send("/vibe Direct");
  await eventually(() => term.server.requests.some((one) => JSON.stringify(one.messages).includes('"Edit"')));
  space.write({ "a.txt": space.read("a.txt").replace("one", "mine") });
  async function choose(action) {
    term.send("/workers");
    await term.until("Type to search");
    term.press("Enter");
    await term.until("Show its diff");
    term.press(action);
  }
  await choose("3");
  expect(await term.until(/a\.txt +\+1 -1[\s\S]*6 - six\n +6 \+ wrong/)).not.toContain("mine");
  await choose("4");
  await term.until("Discarded the changes of w1 to a.txt.");
  expect(space.read("a.txt")).toBe(LINES.replace("one", "mine"));
});

test("Esc asks before it stops a running worker, and a second Esc stops nothing", async () => {
  const space = workspace({ "nap.sh": "echo $$ > ../pid; exec sleep 600\n" });
  const script = cast({ Direct: [calls(spawn("NAP")), "Waiting."], NAP: [bash("sh nap.sh")] });
  const term = await talk(space, script, OPTIONS);
  term.send("/vibe Direct");
  const pid = await eventually(() => Number(space.read("../pid")));
  term.press("Escape");
  await term.until("Stop 1 running worker (w1)?");
  term.press("Escape");
  await term.until("Type to steer");
  term.press("Escape");
  await term.until("Stop 1 running worker (w1)?");
  expect(isRunning(pid)).toBe(true);
  term.press("2");
  await term.settled(/w1 +nap +fast +killed/);
  expect(isRunning(pid)).toBe(false);
});

test("a worker in a worktree tests its own code with the project's packages, and cannot harm the user's", async () => {
  const space = workspace({
    ".gitignore": "node_modules/\n.venv/\n__pycache__/\n",
    "packages/own/index.js": "module.exports = 'old';\n",
    ".worktreeinclude": ".env\n",
    "node_modules/dep/.env": "",
    "lib/mine.py": "WORD = 'old'\n",
    "node_modules/dep/index.js": "module.exports = 'dep sees ' + require('own');\n",
  });
  symlinkSync("../packages/own", space.path("node_modules/own"));
  execFileSync("python3", ["-m", "venv", "--without-pip", ".venv"], { cwd: space.cwd, env: space.env });
  const python = (code) => execFileSync(space.path(".venv/bin/python"), ["-c", code], { env: space.env });
  const site = String(python("import site; print(site.getsitepackages()[0])"))
    .trim()
    .slice(space.cwd.length + 1);
  space.write({ [`${site}/__editable__.mine.pth`]: `${space.path("lib")}\n`, [`${site}/dep.py`]: "NAME = 'dep'\n" });

  const script = cast({
    Direct: [calls(spawn("JOB", { isolation: "worktree" }), ["vibe_wait"]), "Finished."],
    JOB: [
      bash("sed -i s/old/new/ packages/own/index.js lib/mine.py"),
      bash(`node -p "require('dep')"; python -c "import dep, mine; print(dep.NAME, 'imports', mine.WORD)"`),
      bash(`echo broken > node_modules/dep/index.js; rm "$VIRTUAL_ENV/${site.slice(".venv/".length)}/dep.py"`),
      "Done.",
    ],
  });
  const env = { VIRTUAL_ENV: space.path(".venv"), PATH: `${space.path(".venv/bin")}:${space.env.PATH}` };
  const term = await talk(space, script, { ...OPTIONS, env });
  term.send("/vibe Direct");
  await term.settled("Finished.");
  expect(lastSeenBy(term.server, "JOB")).toContain("dep sees new\ndep imports new");
  expect(space.git("status", "--porcelain")).toBe("M lib/mine.py\n M packages/own/index.js");
  expect(space.read("node_modules/dep/index.js")).toContain("dep sees");
  expect(existsSync(space.path(`${site}/dep.py`))).toBe(true);
  expect(lastSeenBy(term.server, "Direct")).toContain("as git ignores them: node_modules/dep/index.js. They are kept");
});
