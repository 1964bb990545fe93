import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createLog } from "../../src/core/log/log.ts";
import { openLogFile, parseLog, readLogFile } from "../../src/platform/state/log-file.ts";
import { workspace } from "../support/workspace.ts";

const note = (data) => ({ type: "note", topic: "t", data });

function append(path, ...values) {
  const store = openLogFile(path);
  const log = createLog(store, "s", () => {});
  for (const value of values) log.append(note(value));
  store.close();
}

test("cut at any byte of its last line, a log keeps its earlier records and takes new ones", () => {
  const path = workspace({}, { git: false }).path("log.jsonl");
  append(path, "first", "한글 😀");
  const whole = readFileSync(path);
  for (let size = whole.indexOf("\n") + 1; size < whole.length - 1; size++) {
    writeFileSync(path, whole.subarray(0, size));
    append(path, "second");
    append(path, "third");
    expect(readLogFile(path).map((entry) => entry.data)).toEqual(["first", "second", "third"]);
  }
});

test("a second writer is refused until the first closes", () => {
  const path = workspace({}, { git: false }).path("log.jsonl");
  const first = openLogFile(path);
  expect(() => openLogFile(path)).toThrow(`open in process ${process.pid}`);
  first.close();
  openLogFile(path).close();
});

test("a log from a newer format is refused, and left as it is", () => {
  const path = workspace({}, { git: false }).path("log.jsonl");
  appendFileSync(path, '{"type":"session","version":99}\n');
  expect(() => openLogFile(path)).toThrow("newer Gaffer");
  expect(readFileSync(path, "utf8")).toBe('{"type":"session","version":99}\n');
});

test("no line of rubbish hides the records around it", () => {
  const rubbish = fc.oneof(fc.string({ unit: "binary" }), fc.json(), fc.constant('{"type":"user"}'));
  fc.assert(
    fc.property(rubbish, (line) => {
      const text = [JSON.stringify(note(1)), line, JSON.stringify(note(2))].join("\n");
      expect(parseLog(Buffer.from(text), "log").map((entry) => entry.data)).toEqual([1, 2]);
    }),
  );
});

test("a closed log refuses a write, and closing it again leaves the next log's descriptor alone", () => {
  const space = workspace({}, { git: false });
  const closed = openLogFile(space.path("a.jsonl"));
  closed.close();
  const next = openLogFile(space.path("b.jsonl"));
  expect(() => closed.write(note("late"))).toThrow("it is closed");
  closed.close();
  next.write(note("own"));
  next.close();
  expect(readLogFile(space.path("b.jsonl"))).toEqual([note("own")]);
});
