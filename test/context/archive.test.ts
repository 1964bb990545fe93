import fc from "fast-check";
import { expect, test } from "vitest";
import { readRanges } from "../../src/features/context/compress.ts";
import { call, seen } from "../support/session.ts";
import { emit, openContext, ramble, repeat } from "./support.ts";

const STEPS = repeat(6, emit(400, "step"));
const compress = (...ranges) =>
  call("Compress", { ranges: ranges.map(([start, end, summary = "Done that."]) => ({ start, end, summary })) });

async function archive(turns, setup = {}) {
  const opened = await openContext(turns, { strategy: "archive", ...setup });
  const result = await opened.run("Fix the login.");
  return { ...opened, ...result, last: result.results.at(-1), view: seen(opened.requests.at(-1)) };
}

test("a range gives way to the model's summary, while the user's words and later refs stay", async () => {
  const { view, last, methods, summaries, hooks } = await archive([...STEPS, compress(["m1", "m7"])]);
  expect(last.text).toMatch(/^Compressed m1-m7 \(tier 1\) from 1\.\dk tokens/);
  expect(view).toMatch(/Fix the login\.[\s\S]*m1-m7 left the view[\s\S]*Done that\.[\s\S]*\[m9\]/);
  expect(view.match(/STEP/g)).toHaveLength(3);
  expect([methods, summaries]).toEqual([["compress"], []]);
  expect(hooks.map(({ event }) => event)).toEqual(["PreCompact", "SessionStart", "PostCompact"]);
});

const range = { start: "m3", end: "m7", summary: "One\ntwo" };
test.each([
  ["a bare range", range],
  ["an object for the list", { ranges: range }],
  [
    "fenced JSON with a raw line break and a trailing comma",
    { ranges: '```json\n[{"start":"m3","end":"m7","summary":"One\ntwo"},]\n```' },
  ],
  ["other names", { content: [{ startId: "m00003", end_ref: "[M7]", summary: "One\ntwo" }] }],
  ["numbers, reversed", { ranges: [{ from: 7, to: 3, summary: "One\ntwo" }] }],
  ["a span", { ranges: [{ range: "m3-m7", summary: "One\ntwo" }] }],
])("Compress understands %s", (_, input) => {
  expect(readRanges(input)).toEqual([{ first: 3, last: 7, summary: "One\ntwo" }]);
});

test("any JSON gives ranges or complaints, and never a throw", () => {
  const wellFormed = (one) => typeof one === "string" || (one.first <= one.last && one.summary !== "");
  fc.assert(
    fc.property(fc.oneof(fc.jsonValue(), fc.json(), fc.string()), (ranges) => readRanges({ ranges }).every(wellFormed)),
  );
});

test("ranges widen to whole exchanges, overlaps are trimmed, and good ones survive bad ones", async () => {
  const { last } = await archive([
    ...STEPS,
    compress(["m3", "m4"], ["m5", "m9"], ["m90", "m99"], ["m11", "m11", "long ".repeat(500)], ["x", "y"]),
  ]);
  expect(last.isError).toBe(false);
  expect(last.text.split("\n")).toEqual([
    expect.stringContaining("Compressed m2-m5"),
    expect.stringContaining("Compressed m6-m9"),
    expect.stringContaining("m11 would not get smaller"),
    "m90-m99 is not in view. The last ref that can be compressed is m13.",
    expect.stringContaining('Range 5 needs "start" and "end"'),
    expect.stringMatching(/^Context is now \d+% full/),
  ]);
});

test("blocks fold into a higher tier when covered, and are left alone when grazed", async () => {
  const turns = [
    ...STEPS,
    compress(["m2", "m5", "First."]),
    compress(["m5", "m9", "Second."]),
    compress(["m3", "m4"]),
    compress(["m2", "m11", "Both."]),
  ];
  const { results, view } = await archive(turns);
  expect(results.slice(-3).map(({ text }) => text)).toEqual([
    expect.stringContaining("Compressed m6-m9 (tier 1)"),
    expect.stringContaining("m3-m4 is compressed already, in m2-m5"),
    expect.stringContaining("Compressed m2-m11 (tier 2)"),
  ]);
  expect(view).not.toMatch(/First\.|Second\./);
});

test("the model is told which paths and identifiers its summary dropped", async () => {
  const step = {
    ...emit(400, "src/auth/login.ts 문서/설계.md"),
    text: "checkToken calls refresh_session, says 설계.md.",
  };
  const { last } = await archive([step, compress(["m2", "m3", "login.ts: checkToken is fine."])]);
  expect(last.text).toContain("Your summary leaves out: 문서/설계.md, refresh_session.");
});

test("nudges grow firmer, each comes once and keeps the prefix, and the ladder takes over when they are ignored", async () => {
  const { requests, methods } = await archive(repeat(24, ramble(500)));
  const before = requests.filter((request) => !seen(request).includes("left the view"));
  const nudges = seen(before.at(-1)).match(/Context is \d+% full.*/g);
  expect(nudges).toEqual(
    [/good point.*Suggested: m1-m\d+/, /next reply/, /Compress now/].map((text) => expect.stringMatching(text)),
  );
  for (const [at, { messages }] of before.entries())
    expect(before.at(-1).messages.slice(0, 2 * at + 1)).toEqual(messages);
  expect(methods).toEqual(["summary"]);
});

test("a model that follows the nudges is asked to fold its summaries, and the harness never has to step in", async () => {
  const follow = (request) => {
    const [, start, end] = /Suggested: (m\d+)-(m\d+)/.exec(request.messages.at(-1).content.at(-1).text) ?? [];
    return start ? compress([start, end, "Went well. ".repeat(150)]) : ramble(600);
  };
  const { methods, results } = await archive(repeat(120, follow));
  expect(new Set(methods)).toEqual(new Set(["compress"]));
  expect(results.some(({ text }) => text.includes("(tier 3)"))).toBe(true);
});

test("a PreCompact hook can refuse a Compress call", async () => {
  const { last, view } = await archive([...STEPS, compress(["m2", "m7"])], { onHook: () => ({ block: "Not now." }) });
  expect(last).toMatchObject({ isError: true, text: expect.stringContaining("Not now.") });
  expect(view.match(/STEP/g)).toHaveLength(6);
});
