import { expect, test } from "vitest";
import { textOf } from "../../src/core/model/message.ts";
import { estimateTokens } from "../../src/core/model/tokens.ts";
import { call } from "../support/session.ts";
import { emit, openContext, repeat } from "./support.ts";

async function recallAfter(turns, prompt = "Go") {
  const { run, host, entries } = await openContext(turns);
  await run(prompt);
  await run("/compact");
  const recall = (input) => host.call("Recall", input).then((result) => ({ ...result, text: textOf(result.content) }));
  return { recall, entries };
}

test("a long message is read back exactly, in pages that fit a small window", async () => {
  const { recall, entries } = await recallAfter([emit(20_000, "한글 😀".repeat(2000))]);
  let text = "";
  for (let offset = 0; offset >= 0; ) {
    const page = (await recall({ ref: "m3", offset })).text;
    const more = /\n\[\d+ more characters: go on with offset (\d+)\]$/.exec(page);
    expect(estimateTokens(page)).toBeLessThan(4_000);
    expect(page.isWellFormed()).toBe(true);
    text += page.slice(0, more?.index);
    offset = Number(more?.[1] ?? -1);
  }
  const original = entries.find((entry) => entry.source === "tool").message.content[0].content[0].text;
  expect(text).toBe(`[m3 Emit result]\n${original}`);
});

test("a search is literal, ignores case and composition, and says where to read on", async () => {
  const { recall } = await recallAfter([emit(4000, `${"설정".normalize("NFD")} a.b(c)*`), emit(8, "aXb(c)")]);
  const { text } = await recall({ query: "설정 A.b(C)*", ref: "m3-m5" });
  const [, offset] = /^\[m3 Emit result\] from offset (\d+)\n/.exec(text);
  expect(text).not.toContain("m5");
  expect((await recall({ ref: "m3", offset: Number(offset) })).text.slice(0, 200)).toContain("A.B(C)*");
});

test("hits are paged, the whole phrase comes before scattered words, and a search does not find itself", async () => {
  const turns = [
    { ...emit(8), text: "red fox" },
    ...repeat(11, { ...emit(8), text: "fox, not red" }),
    call("Recall", { query: "red fox" }),
  ];
  const { recall } = await recallAfter(turns);
  expect((await recall({ query: "red fox" })).text).toMatch(
    /^\[m2 assistant\][\s\S]*\[2 more: go on with offset 10\]$/,
  );
  expect((await recall({ query: "red fox", offset: 10 })).text.match(/^\[m\d+/gm)).toEqual(["[m6", "[m4"]);
});

test("an image comes back with its message", async () => {
  const image = { type: "image", source: { type: "base64", media_type: "image/png", data: "AAAA" } };
  const { recall } = await recallAfter([], [image]);
  expect((await recall({ ref: "m1" })).content).toContainEqual(image);
});

test.each([
  [{}, 'Give "query" to search, or "ref" to read.'],
  [{ ref: "m99" }, "There is no message m99. Refs run from m1 to m2."],
  [{ ref: "m1", offset: 500 }, "The text has only 12 characters."],
])("Recall explains %j", async (input, text) => {
  const { recall } = await recallAfter([]);
  expect(await recall(input)).toMatchObject({ isError: true, text });
});
