import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { createDialogs } from "../../src/tui/dialogs/queue.ts";
import { completion } from "../../src/tui/input/completion.ts";
import { createField } from "../../src/tui/input/field.ts";
import { decodeKeys } from "../../src/tui/terminal/keys.ts";

afterEach(() => vi.useRealTimers());

function typed(reads, pauseMs = 0) {
  vi.useFakeTimers();
  const sent = [];
  const field = createField(
    () => {},
    (text) => sent.push(text),
  );
  const read = decodeKeys(field.key);
  for (const text of reads) {
    read(text);
    // A lone Esc is a key, so it alone cannot wait.
    vi.advanceTimersByTime(text.endsWith("\x1b") ? 0 : pauseMs);
  }
  return { sent, draft: field.editor.getText() };
}

test("a paste and the keys after it arrive in order, wherever the stream is split and however slowly", () => {
  const stream = "\x1b[200~한\r글\r말\x1b[201~ 끝\r";
  fc.assert(
    fc.property(fc.uniqueArray(fc.nat(stream.length)), (cuts) => {
      const ends = [...cuts.toSorted((a, b) => a - b), stream.length];
      const reads = ends.map((end, at) => stream.slice(ends[at - 1] ?? 0, end)).filter(Boolean);
      expect(typed(reads, 500)).toEqual({ sent: ["한\n글\n말 끝"], draft: "" });
    }),
  );
});

test.each([[["안", "녕\r"]], [["안", "녕", "\r"]]])("Enter sends the syllable that it commits: %j", (reads) => {
  expect(typed(reads)).toEqual({ sent: ["안녕"], draft: "" });
});

test("a paste without markers sends nothing, even when it comes in several reads", () => {
  expect(typed(["one\rtwo\rthr", "ee\r"])).toEqual({ sent: [], draft: "one\ntwo\nthree\n" });
});

test("control sequences in a paste do not reach the draft", () => {
  expect(typed(["\x1b[200~a\x1b[31mb\x9b\u202ec\x1b[201~"]).draft).toBe("abc");
});

test("a question that comes while the user types takes no key until they pause", async () => {
  vi.useFakeTimers();
  const dialogs = createDialogs({ refresh() {}, print() {} });
  dialogs.typing(true);
  const reply = dialogs.ask({ title: "Run it?", options: [{ label: "Yes" }, { label: "No" }] });
  expect([dialogs.render(80, 24), dialogs.key("\r")]).toEqual([undefined, false]);
  vi.advanceTimersByTime(1000);
  expect(dialogs.render(80, 24).join()).toContain("Run it?");
  dialogs.key("2");
  expect(await reply).toEqual({ chosen: [1], text: "" });
});

test("a command's alias comes before a skill that begins with it", async () => {
  const commands = [
    { name: "new-feature", description: "" },
    { name: "clear", aliases: ["new"], description: "" },
  ];
  const { items } = await completion(() => commands).getSuggestions(["/new"], 0, 4);
  expect(items.map(({ value }) => value)).toEqual(["/new", "/new-feature"]);
});

test("a file is found by its name first, and by composed Hangul when its name is decomposed", async () => {
  const paths = ["sum/index.ts", "src/deep/sum.ts", "문서.md".normalize("NFD")];
  const provider = completion(
    () => [],
    async () => paths,
  );
  const found = async (text) =>
    (await provider.getSuggestions([text], 0, text.length))?.items.map(({ label }) => label);
  expect(await found("see @sum")).toEqual(["src/deep/sum.ts", "sum/", "sum/index.ts"]);
  expect(await found("@sum/")).toEqual(["sum/", "sum/index.ts"]);
  expect(await found("@/sum")).toBeUndefined();
  expect(await found("@문서")).toEqual([paths[2]]);
  expect(await found("me@sum")).toBeUndefined();
});
