import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { viewCutTopic } from "../../src/core/log/conversation.ts";
import { estimateTokens } from "../../src/core/model/tokens.ts";
import { scriptedModel } from "../../src/testing/scripted-model.ts";
import { seen } from "../support/session.ts";
import { on, specific, withHooks } from "./support.ts";

const adds = (name, text) =>
  Object.defineProperty(() => specific({ additionalContext: text }), "name", { value: name });
const injected = (session) => session.entries.filter((entry) => entry.source?.startsWith("hook:"));
const textOf = (entry) => entry.message.content[0].text;
const LONG = "Follow the house rules. ".repeat(50);

test("one hook's overflow becomes a preview and a file", async () => {
  const text = "0123456789".repeat(1200);
  const { run, session } = await withHooks({}, ["Done"], { hooks: on("SessionStart", adds("big", text)) });
  expect((await run()).notices).toEqual([expect.stringContaining("[function big] gave 12000 characters, cut to 2000")]);
  const [entry] = injected(session);
  expect(entry.source).toBe("hook:SessionStart:function big");
  expect(readFileSync(/whole text is in (.*)\]/.exec(textOf(entry))[1], "utf8")).toBe(text);
});

test("hooks share a budget that follows the model's window, and a cut names the hook", async () => {
  const hooks = {
    ...on("SessionStart", adds("one", "가".repeat(1500))),
    ...on("UserPromptSubmit", adds("two", "나".repeat(1500))),
  };
  const small = await withHooks({}, [], { hooks, model: scriptedModel(["Done"], { window: 40_000 }) });
  expect((await small.run()).notices).toEqual([
    expect.stringMatching(/\[function two\].*cut to \d{1,3}:.*2000 tokens/),
  ]);
  expect(estimateTokens(injected(small.session).map(textOf).join(""))).toBeLessThan(2200);
  expect((await (await withHooks({}, ["Done"], { hooks })).run()).notices).toEqual([]);
});

test("the budget can be set, and is whole again for the next request", async () => {
  const settings = { hookContext: { budget: 1300, dedupe: false } };
  const hooks = on("UserPromptSubmit", adds("one", LONG), adds("two", LONG));
  const { run, model } = await withHooks({}, () => "Done", { hooks, settings });
  await run();
  expect((await run()).notices).toEqual([expect.stringMatching(/\[function two\].*cut to 100/)]);
  expect(seen(model.requests[1]).split(LONG)).toHaveLength(3);
});

test("a long injection that the model can still see becomes a one-line reminder, until the view is cut", async () => {
  const logs = [];
  const extensions = [(host) => ({ name: "x", onStart: () => void logs.push(host.log) })];
  const { run, session } = await withHooks({}, () => "Done", {
    hooks: on("UserPromptSubmit", adds("rules", LONG)),
    extensions,
  });
  await run();
  await run();
  logs[0].append(viewCutTopic.note({}));
  await run();
  const texts = injected(session).map(textOf);
  expect(texts.map((text) => text.includes(LONG))).toEqual([true, false, true]);
  expect(texts[1].split("\n")).toEqual([expect.any(String), expect.stringContaining("Unchanged"), "</harness>"]);
});
