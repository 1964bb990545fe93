// Shows untrusted text on a forge as it was written, with no effect.
import { fenceFor, printable } from "../../../core/util/text.ts";

/** A zero-width space. It takes a pattern apart for a forge, and leaves it whole for a reader. */
export const GAP = "\u200b";

/**
 * A gap follows each match, even in code: a forge also searches the raw text, as when a description becomes the
 * message of a merge commit.
 */
const ACTIVE_ANYWHERE = anyOf([
  // An issue or a pull request, by its number or its address.
  /(?:[#!]|gh-|\/(?:issues|pulls?|discussions)\/)(?=\d)/,
  // A mention.
  /(?<![a-z\d])@(?=[\w-])/,
  // A command to Gaffer, and its markers.
  /(?<![\w./-])\/(?=gaffer)/,
  /<!--(?= gaffer:)/,
  // GitHub's parser miscounts a very long fence.
  /`{16}(?=`)/,
]);

/** A gap follows each match. A backslash would not do: forges find most of these in the text that they have rendered. */
const ACTIVE_IN_PROSE = anyOf([
  // An address that would become a link.
  /@|:(?=\/\/)|www(?=\.)/,
  // A link, an image, a footnote, a wiki link or an alert.
  /\](?=[([:])|!(?=\[)|\[(?=[[^!])/,
  // A formula, which can hide text.
  /\\(?=[([])|(?=\$)/,
]);

/** An underscore inside a word is no markup. */
const MARKUP = /[\\`*~<|$]|&(?=[#\w])|(?<![a-z\d])_|_(?![a-z\d])/gi;

/** Emoji and some scripts need these. */
const JOINER = /^\ufe0f?[\u200c\u200d]?$/;

function anyOf(patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), "gi");
}

/** Without the characters that a page does not show, and with one kind of line end. */
export function visible(text: string): string {
  const lines = printable(text.replace(/\r\n?|[\u2028\u2029]/g, "\n"));
  return lines.replace(/\p{Default_Ignorable_Code_Point}+/gu, (run) => (JOINER.test(run) ? run : ""));
}

const inert = (text: string) => visible(text).replace(ACTIVE_ANYWHERE, `$&${GAP}`);

/** For the inside of a line. What would start a block at the line's start is left to the caller. */
export function prose(text: string): string {
  return inert(text).replace(ACTIVE_IN_PROSE, `$&${GAP}`).replace(MARKUP, "\\$&");
}

export function codeSpan(given: string): string {
  const text = inert(given).replaceAll("\n", " ").trim() || " ";
  const fence = fenceFor(text, 1);
  const padding = text.includes("`") ? " " : "";
  return fence + padding + text + padding + fence;
}

export function codeBlock(given: string, language = "text"): string {
  const text = inert(given);
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}
