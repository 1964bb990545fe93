import fc from "fast-check";
import { expect, test } from "vitest";
import { clip, oneLine, printable } from "../../src/core/util/text.ts";

const anyText = fc.string({ unit: "binary", maxLength: 60 });

test("no cut ever splits a character", () => {
  fc.assert(
    fc.property(anyText, fc.integer({ min: 2, max: 40 }), (text, size) => {
      expect(clip(text, size).isWellFormed()).toBe(true);
      expect(oneLine(text, size).isWellFormed()).toBe(true);
      expect(oneLine(text, size).length).toBeLessThanOrEqual(size);
    }),
  );
});

test("printable text keeps words, tabs and Hangul, and loses whatever a terminal would obey", () => {
  expect(printable("\x1b[31m빨강\x1b[0m\ta\r\n\x1b]52;c;aGk=\x07b\x9b2J\u202e")).toBe("빨강\ta\nb2J");
  const noise = fc.array(fc.constantFrom("\x1b", "[", "]", "\x07", "m", "\x9b", "\r", "\\", "a"));
  fc.assert(fc.property(noise, (parts) => !/\p{Cc}/u.test(printable(parts.join("")))));
});
