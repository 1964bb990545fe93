// Text on its way from a forge, and to one.

/** GitHub refuses a body past 65,536 characters. */
const MAX_BODY_BYTES = 60_000;
const REDACTION_BYTES = 5_000;
const KEPT_TAIL_BYTES = 5_000;
/** Both forges stop at 255, and a draft's title may get a prefix. */
const MAX_TITLE = 240;
const CUT = "\n\n… (cut to fit) …\n\n";
const CODE_OR_COMMENT = /^ {0,3}(```|~~~).*?^ {0,3}\1|`[^`\n]+`|(<!--.*?-->|^ {0,3}<!--.*)/gms;

/** Without what the forge's page hides, since that is not what a maintainer read and approved. */
export function asShown(markdown: string): string {
  const text = withoutInvisible(markdown.replace(/\r\n?/g, "\n"));
  if (!text.includes("<!--")) return text.trim();
  return text.replace(CODE_OR_COMMENT, (all, _fence, comment) => (comment ? "" : all)).trim();
}

/** Unicode's tag characters spell out text that a model reads and no page shows. */
export function withoutInvisible(text: string): string {
  return text.replace(/[\u{e0000}-\u{e007f}]/gu, "");
}

/** Whether `fitBody` leaves it whole, even if redaction makes it a little longer. */
export function fitsInBody(body: string): boolean {
  return Buffer.byteLength(body) <= MAX_BODY_BYTES - REDACTION_BYTES;
}

/** The middle goes, since the start and the end say the most. */
export function fitBody(body: string): string {
  const bytes = Buffer.from(body);
  if (bytes.length <= MAX_BODY_BYTES) return body;
  const head = bytes.toString("utf8", 0, MAX_BODY_BYTES - KEPT_TAIL_BYTES - 200).replace(/\uFFFD+$/, "");
  const tail = bytes.toString("utf8", bytes.length - KEPT_TAIL_BYTES).replace(/^\uFFFD+/, "");
  // A cut into or out of a code block would turn quoted output into Markdown, and prose into code.
  const before = openFence(head);
  const after = openFence(body.slice(0, body.length - tail.length));
  return `${head}${before && `\n${before}`}${CUT}${after && `${after}\n`}${tail}`;
}

export function fitTitle(title: string): string {
  const line = title.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return line.length <= MAX_TITLE ? line : `${line.slice(0, MAX_TITLE - 1).replace(/\p{Cs}$/u, "")}…`;
}

/** The fence of the code block that the text ends in, if any. */
export function openFence(text: string): string {
  let open = "";
  for (const [, fence = "", rest = ""] of text.matchAll(/^(`{3,80}|~{3,80})(.*)$/gm)) {
    if (!open) open = fence;
    else if (fence.startsWith(open) && !rest.trim()) open = "";
  }
  return open;
}
