import { existsSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { rewindPoints } from "../../dist/lib/index.js";
import { call, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { bash, start, write } from "./support.ts";

const FILES = ["a.txt", "새 파일.txt", "lib/b.txt"];
const RUNS = Number(process.env.VITEST_RUNS ?? 3);

const file = fc.constantFrom(...FILES);
const step = fc.record({ by: fc.constantFrom("Write", "Write", "append", "rm", "user"), file });
const action = fc.oneof(
  { weight: 5, arbitrary: fc.record({ steps: fc.array(step, { maxLength: 3 }) }) },
  { weight: 4, arbitrary: fc.record({ to: fc.nat(20), target: fc.constantFrom("both", "conversation", "files") }) },
  { weight: 2, arbitrary: fc.record({ reverse: fc.constant(true) }) },
  { weight: 1, arbitrary: fc.record({ save: file }) },
  { weight: 3, arbitrary: fc.record({ command: fc.constantFrom("/undo", "/redo", "/compact", "resume") }) },
);

/** Each call is answered in the next message, by its own result and not by one that repairs a gap. */
function expectValid({ messages }) {
  const idsIn = (message, type, key) =>
    (message?.content ?? []).filter((block) => block.type === type).map((block) => block[key]);
  expect(messages.map(({ role }) => role)).toEqual(messages.map((_, at) => (at % 2 ? "assistant" : "user")));
  for (const [at, message] of messages.entries()) {
    expect(idsIn(message, "tool_result", "tool_use_id")).toEqual(idsIn(messages[at - 1], "tool_use", "id"));
  }
  expect(JSON.stringify(messages)).not.toContain("outcome unknown");
}

async function checkSequence(actions) {
  const space = workspace({ "a.txt": "first\r\n", "lib/b.txt": "first" });
  const onDisk = () => FILES.map((name) => existsSync(space.path(name)) && space.read(name));
  let clock = 0;
  /** By name: what the user last saved, and when. */
  const saves = new Map();
  const save = (name) => {
    saves.set(name, { text: `user ${++clock}\r\n`, at: clock });
    space.write({ [name]: saves.get(name).text });
  };

  function callsFor({ by, file: name }) {
    const exists = existsSync(space.path(name));
    if (by === "user") return save(name) ?? [];
    if (by === "Write") return [...(exists ? [call("Read", { file_path: name })] : []), write(name, `m${++clock}`)];
    return exists ? [bash(by === "rm" ? `rm '${name}'` : `echo ${++clock} >> '${name}'`)] : [];
  }
  let steps = [];
  let calls = [];
  function respond(request) {
    if (request.tools.length === 0) return "A summary.";
    expectValid(request);
    while (calls.length === 0 && steps.length > 0) calls = callsFor(steps.shift());
    return calls.shift() ?? `Done. ${"Some words that are worth compacting. ".repeat(40)}`;
  }
  let live = await start(space, respond);

  /** What the session should be able to go back to. Each point remembers the list and the files from before it. */
  let points = [];
  const pointNow = (prompt) => ({ prompt, earlier: points, files: onDisk(), at: ++clock });
  let reversal = async () => {};

  async function rewind(number, target) {
    const point = points[number - 1];
    const own = pointNow();
    const savedSince = (name) => saves.get(name)?.at > point.at && saves.get(name).text;
    const files = target === "conversation" ? onDisk() : FILES.map((name, at) => savedSince(name) || point.files[at]);
    await live.say(`/rewind ${number}`);
    expect(onDisk()).toEqual(own.files);
    const output = await live.say(`/rewind ${number} ${target}`);
    expect(onDisk()).toEqual(files);
    points = [...(target === "files" ? points : point.earlier), own];
    expect(output).toContain(`"/rewind ${points.length} ${target}" takes this back.`);
    reversal = () => rewind(points.indexOf(own) + 1, target);
  }

  async function takeTurn(session, prompt) {
    await session.say(prompt);
    const request = session.model.requests.at(-1);
    // A notice of a rewind of the files quotes the prompt that it went back to.
    const inView = seen(request).match(/(?<!")prompt-\d+/g);
    expect([...new Set(inView)]).toEqual([...points.flatMap((point) => point.prompt ?? []), prompt]);
    return request;
  }

  let log = "";
  for (const one of actions) {
    if (one.steps) {
      const point = pointNow(`prompt-${++clock}`);
      steps = [...one.steps];
      await takeTurn(live, point.prompt);
      points = [...points, point];
    } else if (one.target && points.length > 0) await rewind((one.to % points.length) + 1, one.target);
    else if (one.reverse) await reversal();
    else if (one.save) save(one.save);
    else if (one.command === "resume") {
      await live.session.close();
      live = await start(space, respond, { resume: live.session.id });
    } else if (one.command) await live.say(one.command);

    expect(rewindPoints(live.session).map(({ prompt }) => prompt)).toEqual(points.map(({ prompt }) => prompt));
    const grown = readFileSync(live.session.logPath, "utf8");
    expect(grown.startsWith(log)).toBe(true);
    log = grown;
  }

  const resumed = await start(space, respond, { resume: live.session.id, fork: true });
  const [one, other] = [await takeTurn(live, "prompt-0"), await takeTurn(resumed, "prompt-0")];
  expect(other.messages.slice(0, -1)).toEqual(one.messages.slice(0, -1));
  await Promise.all([live, resumed].map(({ session }) => session.close()));
}

test("after any turns, rewinds and reversals, files and requests are those of that point, and others' bytes survive", async () => {
  const sequence = fc.array(action, { minLength: 8, maxLength: 14 });
  await fc.assert(
    fc.asyncProperty(sequence, (actions) => checkSequence([{ steps: [{ by: "Write", file: "a.txt" }] }, ...actions])),
    { numRuns: RUNS },
  );
}, 600_000);
