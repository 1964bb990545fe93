// One worker's diff, and discarding its changes, with real workers in their own processes.
import { existsSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { eventually } from "../support/processes.ts";
import { call, open } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { calls, cast, HANG, latch, write } from "./support.ts";

const FREE = { permissionMode: "bypassPermissions" };
const spawn = (brief, more) => ["vibe_spawn", { brief, ...more }];
const wait = (worker_id) => ["vibe_wait", { worker_id }];
const diff = (worker_id, path) => ["vibe_list", { worker_id, path }];
const discard = (worker_id) => ["vibe_kill", { worker_id, discard: true }];
const bash = (command) => call("Bash", { command });
const textsOf = (results, name) => results.filter((one) => one.name === name).map(({ text }) => text);

describe("a worker's diff", () => {
  it.each([undefined, "worktree"])(
    "is its own, while it runs and after it is killed (isolation: %s)",
    async (isolation) => {
      const space = workspace({ "a.txt": "committed\n" });
      space.write({ "a.txt": "uncommitted\n" });
      const wrote = latch();
      const parts = cast({
        Go: [
          calls(spawn("FIRST", { isolation }), spawn("SECOND"), wait("w2")),
          wrote.after(calls(diff("w1"), ["vibe_kill", { worker_id: "w1" }], diff("w1"), diff("w2"))),
          "Done.",
        ],
        FIRST: [call("Read", { file_path: "a.txt" }), write("a.txt", "by first\n"), wrote.opening(HANG)],
        SECOND: [write("b.txt", "by second\n"), "Done."],
      });
      const { run, session } = await open(space, parts, FREE);
      const [running, killed, finished] = textsOf((await run("/vibe Go")).results, "vibe_list");
      await session.close();
      const resumed = await open(space, [], { resume: session.id });
      for (const text of [running, killed, await resumed.session.command("/workers w1")]) {
        expect(text).toContain("-uncommitted\n+by first");
        expect(text).toContain(isolation ? "not applied" : "in the checkout");
        expect(text).not.toContain("b.txt");
      }
      expect(finished).toMatch(/^w2 .* done[\s\S]*\+by second$/);
      expect(finished).not.toContain("a.txt");
    },
  );

  it("is bounded, and leaves out secrets and the files that may not be read", async () => {
    const token = `ghp_${"a1B2".repeat(9)}`;
    const space = workspace({ "private.txt": "old private\n", "code.js": "" });
    const long = (word) => `${word}\n`.repeat(6000);
    const script = `echo new private > private.txt; echo PASSWORD=hunter2hunter2 > .env; echo "key = $API_TOKEN" > code.js`;
    space.write({ "../job.sh": script });
    const parts = cast({
      Go: [calls(spawn("JOB"), wait("w1"), diff("w1"), diff("w1", "z.txt")), "Done."],
      JOB: [
        bash("sh ../job.sh"),
        write(".env.local", "NAME=hunter2\n"),
        ...["x", "y", "z"].map((name) => write(`${name}.txt`, long(name + name))),
        "Done.",
      ],
    });
    const options = { ...FREE, disallowedTools: ["Read(private.txt)"], env: { ...space.env, API_TOKEN: token } };
    const { run, session } = await open(space, parts, options);
    const [whole, part] = textsOf((await run("/vibe Go")).results, "vibe_list");
    expect(space.read("code.js")).toContain(token);
    expect(whole.length).toBeLessThan(22_000);
    expect(whole).toMatch(/left out for lack of room: .*z\.txt/);
    expect(part).toContain("+zz\n");
    const forUser = await session.command("/workers w1");
    expect(forUser).toContain("+key = ");
    for (const text of [whole, forUser]) {
      expect(text).toContain("may not be read: .env.local.");
      expect(text).toContain("no copy to compare: .env, private.txt.");
      expect(text).not.toMatch(new RegExp(`old private|new private|hunter2|${token}`));
    }
  });
});

describe("discarding a worker's changes", () => {
  it("is checked by the gate even in a run that changes nothing else, and /undo takes it back", async () => {
    const space = workspace({ "package.json": { scripts: { test: "test -e new/a.txt" } } });
    const parts = cast({
      Go: [calls(spawn("JOB", { isolation: "worktree" }), wait("w1")), "Made.", calls(discard("w1")), "Dropped."],
      JOB: [write("new/a.txt"), "Done."],
    });
    const { run } = await open(space, parts, { ...FREE, detectChecks: true, checkRounds: 1 });
    expect((await run("/vibe Go")).terminal.verification.verdict).toBe("verified");
    const { terminal, results } = await run("Drop it");
    expect(results[0].text).toContain("Discarded the changes of w1 to new/a.txt.");
    expect(existsSync(space.path("new"))).toBe(false);
    expect(terminal.verification).toMatchObject({ verdict: "failed", changed_files: ["new/a.txt"] });
    await run("/undo");
    expect(space.read("new/a.txt")).toBe("text\n");
  });

  it("leaves what a person saved during a long command, even in the file that the command names", async () => {
    const space = workspace({ "a.txt": "old\n" });
    async function saveAndDiscard() {
      await eventually(() => space.read("a.txt") === "worker\n");
      space.write({ "a.txt": "worker\nperson\n", "notes.txt": "person\n" });
      await eventually(() => existsSync(space.path("../late")));
      return calls(discard("w1"));
    }
    const parts = cast({
      Go: [calls(spawn("JOB")), saveAndDiscard, "Done."],
      JOB: [write("own.txt"), bash("echo worker > a.txt; sleep 2.1; sh -c 'touch ../late; sleep 600'")],
    });
    const { run } = await open(space, parts, FREE);
    const [report] = textsOf((await run("/vibe Go")).results, "vibe_kill");
    expect(report).toMatch(/Discarded the changes of w1 to own\.txt\.\nLeft in place: .*a\.txt \(it changed while/);
    expect([space.read("a.txt"), space.read("notes.txt")]).toEqual(["worker\nperson\n", "person\n"]);
  });

  it("spares another worker's same edit after /undo, and in plan mode is left to the user", async () => {
    const space = workspace();
    const parts = cast({
      Go: [
        calls(spawn("JOB"), wait("w1")),
        "Made.",
        calls(spawn("JOB"), wait("w2"), discard("w1")),
        "Made again.",
        calls(discard("w2")),
        "Tried.",
      ],
      JOB: [write("a.txt"), "Done."],
    });
    const { run, session } = await open(space, parts, FREE);
    await run("/vibe Go");
    await run("/undo");
    expect((await run("Again")).results.at(-1).text).toContain("w1 has no changes in the checkout.");
    await session.setMode("plan");
    expect((await run("Drop it")).results[0].text).toContain("a.txt (the rules or the mode forbid changing it)");
    expect(space.read("a.txt")).toBe("text\n");
    await expect(session.command("/kill w2 discrad")).rejects.toThrow('takes "discard" or nothing');
    await session.command("/kill w2 discard");
    expect(existsSync(space.path("a.txt"))).toBe(false);
    await run("/undo");
    expect(await session.command("/workers w2")).toContain("+text");
  });

  const FILES = ["a.txt", "폴더/b c.txt", "new.txt"];
  const edit = fc.record({
    who: fc.constantFrom("w1", "w1", "w2", "person"),
    file: fc.constantFrom(...FILES),
    at: fc.integer({ min: 0, max: 12 }),
  });

  it("removes all of that worker's lines or names the file, keeps everyone else's, and can be reversed", async () => {
    const seen = { merged: 0, left: 0 };
    const property = fc.asyncProperty(fc.array(edit, { minLength: 5, maxLength: 9 }), async (edits) => {
      const original = Array.from({ length: 12 }, (_, at) => `line ${at}\r\n`).join("");
      const space = workspace({ [FILES[0]]: original, [FILES[1]]: original });
      const read = (file) => (existsSync(space.path(file)) ? space.read(file) : "");
      const edited = ({ who, file, at }, serial) =>
        read(file)
          .split(/(?<=\n)/)
          .toSpliced(at, 0, `${who} ${serial}\r\n`)
          .join("");
      const contents = () => FILES.map(read);

      // The director hands out the edits one at a time. Each worker's turn is one Read and one Write.
      const pending = [...edits.entries()];
      let workerTurns = [];
      function direct() {
        for (; pending[0]?.[1].who === "person"; pending.shift()) {
          const [serial, next] = pending[0];
          space.write({ [next.file]: edited(next, serial) });
        }
        const [serial, next] = pending.shift() ?? [];
        if (!next) return "Done.";
        workerTurns = [call("Read", { file_path: next.file }), write(next.file, edited(next, serial))];
        return calls(["vibe_send", { worker_id: next.who, message: "Next" }], wait(next.who));
      }
      const directorTurns = [calls(spawn("JOB"), spawn("JOB"), wait("w1"), wait("w2"))];
      const script = ({ system }) =>
        system.includes("# Director mode") ? (directorTurns.shift() ?? direct()) : (workerTurns.shift() ?? "Done.");
      const { run, session } = await open(space, script, FREE);
      await run("/vibe Go");
      const before = contents();
      for (const [serial, { who, file }] of edits.entries()) expect(read(file)).toContain(`${who} ${serial}\r\n`);

      directorTurns.push(calls(discard("w1")));
      const [report] = textsOf((await run("Drop w1")).results, "vibe_kill");
      const left = /^Left in place: .*/m.exec(report)?.[0] ?? "";
      for (const [at, file] of FILES.entries()) {
        const isLeft = left.includes(`${file} (`);
        expect(read(file)).toBe(isLeft ? before[at] : before[at].replace(/^w1 \d+\r\n/gm, ""));
        const authors = new Set(edits.filter((one) => one.file === file).map(({ who }) => who));
        if (authors.size === 1) expect(isLeft).toBe(false);
        if (authors.size > 1 && authors.has("w1")) seen[isLeft ? "left" : "merged"]++;
      }
      const discarded = contents();
      await session.command("/workers w1 restore");
      expect(contents()).toEqual(before);
      await session.command("/kill w1 discard");
      expect(contents()).toEqual(discarded);
      await session.close();
    });
    await fc.assert(property, { seed: 20, numRuns: 8, endOnFailure: true });
    expect(seen.merged).toBeGreaterThan(0);
    expect(seen.left).toBeGreaterThan(0);
  }, 240_000);
});

describe("a worker's result", () => {
  it("counts only its own lines in a file that another worker changed during its turn", async () => {
    const space = workspace({ "a.txt": "top\nmiddle\nbottom\n" });
    const edit = (old_string, new_string) => call("Edit", { file_path: "a.txt", old_string, new_string });
    const read = call("Read", { file_path: "a.txt" });
    const [begun, secondIsDone] = [latch(), latch()];
    const parts = cast({
      Go: [
        calls(spawn("FIRST")),
        begun.after(calls(spawn("SECOND"), wait("w2"))),
        secondIsDone.opening(calls(wait("w1"))),
        "Done.",
      ],
      FIRST: [
        write("own.txt"),
        () => begun.open() ?? secondIsDone.after(read)(),
        edit("top", "first"),
        call("Read", { file_path: "new.txt" }),
        write("new.txt", "1\n2\n3\n"),
        "Done.",
      ],
      SECOND: [read, edit("bottom", "bottom\nb\nc\nd"), write("new.txt", "1\n2\n"), "Done."],
    });
    const { run } = await open(space, parts, FREE);
    const [second, first] = textsOf((await run("/vibe Go")).results, "vibe_wait");
    expect(second).toMatch(/a\.txt \(\+3 -0\)\n +new\.txt \(added, \+2 -0\)\n/);
    expect(first).toMatch(/a\.txt \(\+1 -1\)\n +new\.txt \(\+1 -0\)\n +own\.txt \(added, \+1 -0\)\n/);
  });
});

it("/workers and /kill take a label, and refuse one that two workers have", async () => {
  const space = workspace();
  const labels = ["한글 Parser", "twin", "twin", "cache discard"];
  const parts = cast({
    Go: [...labels.map((label, at) => calls(spawn(`JOB${at}`, { label }), wait(`w${at + 1}`))), "Done."],
    ...Object.fromEntries(labels.map((_, at) => [`JOB${at}`, [write(`${at}.txt`), "Done."]])),
  });
  const { run, session } = await open(space, parts, FREE);
  await run("/vibe Go");
  for (const typed of ["한글  parser".normalize("NFD"), '"한글 Parser"']) {
    expect(await session.command(`/workers ${typed}`)).toContain("b/0.txt");
  }
  await expect(session.command("/kill twin discard")).rejects.toThrow('"twin" is the label of w2, w3.');
  await expect(session.command("/workers other")).rejects.toThrow("w1 (한글 Parser), w2 (twin)");
  expect(await session.command("/kill cache discard")).toBe("w4 is stopped.");
  expect(await session.command("/kill 한글 parser discard")).toContain("Discarded the changes of w1");
  expect(labels.map((_, at) => existsSync(space.path(`${at}.txt`)))).toEqual([false, true, true, true]);
});
