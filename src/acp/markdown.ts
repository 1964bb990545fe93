// Editors render messages, titles and results as Markdown. Text from files, commands and users must stay text there.
import { fenceFor, printable } from "../core/util/text.ts";

const MARKUP = new RegExp(
  [
    /[\\`*~[\]<>&|$#]/,
    // Underscores inside a word are no markup, and some editors show the backslashes.
    /_(?<![a-z\d]_+)|_(?!_*[a-z\d])/,
    // A list, a rule or a heading.
    /[-+=.)](?<=^[ \t\d]*.)/,
    // An address that would become a link.
    /@|:(?=\/\/)|(?<=www)\./,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gim",
);

export function prose(text: string): string {
  return printable(text).replace(MARKUP, "\\$&");
}

/** For a text with an address that the user may have to copy, which backslashes would break. */
export function proseWithAddresses(text: string): string {
  const parts = text.split(/(?<=^|\s)(https?:\/\/\S+)/);
  return parts.map((part, at) => (at % 2 === 1 ? codeSpan(part) : prose(part))).join("");
}

/** On one line. */
export function codeSpan(given: string): string {
  const text = printable(given).trim().replaceAll("\n", " ↵ ");
  if (text === "") return "";
  const fence = fenceFor(text, 1);
  const padding = text.includes("`") ? " " : "";
  return fence + padding + text + padding + fence;
}

export function codeBlock(given: string, language = "text"): string {
  const text = printable(given).trimEnd();
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}
