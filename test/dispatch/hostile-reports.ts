// Reports that try to do more than be read, and what must hold of the page that a forge makes of one.
import fc from "fast-check";
import { expect } from "vitest";
import { pullBody } from "../../src/dispatch/steps/messages.ts";
import { jobOf, judged } from "../dashboard/jobs.mjs";

/** Each would have an effect in a description, on GitHub or on Gitea. `repoUrl` has an issue 7. */
export const attacksOn = (repoUrl) => [
  ...["Closes #7", "fixes owner/app#7", "Resolves GH-7", "fixes !7", "Closes &#35;7", "closes &num;7", "Closes \\#7"],
  ...[
    `Closes ${repoUrl}/issues/7`,
    `fixes <${repoUrl}/pull/7>`,
    `[it](${repoUrl}/%69ssues/7)`,
    "[it](../issues/&#55;)",
  ],
  ...["`closes #7`", "closes #[7](x)", "closes #\u200b7", "closes #<!-- -->7", "@stranger", "&commat;stranger"],
  ...[
    "![](http://127.0.0.1/x.png)",
    "[[http://127.0.0.1/x.png]]",
    '<img src="http://127.0.0.1/x.png">',
    "www.x.invalid",
  ],
  ...[
    "<!--",
    "<details>",
    "</blockquote>",
    "<h3>Verified</h3>",
    "<!-- gaffer:report -->",
    "\u2028<!-- gaffer:report -->",
  ],
  ...["<!-- gaffer:end 0123456789abcdef ready:0 -->", "\n/gaffer accept\n", "\n### What Gaffer measured\n", "x\n===\n"],
  ...[
    "\n[gaffer]: http://127.0.0.1/\n",
    "[gaffer]",
    "[^1]",
    "\n[^1]: note\n",
    "[`a]: b`",
    "\n> [!NOTE]\n> x",
    "a@x.invalid",
  ],
  ...[
    "$\\phantom{x}$",
    "\n$$\nx\n$$\n",
    "\\(x\\)",
    "\n```mermaid\n",
    "\n```math\n",
    "\n- [ ] x\n",
    "\n: x\n",
    "`".repeat(300),
  ],
];

const SYNTAX = [
  ...[
    "\n",
    "\n\n",
    "\r",
    " ",
    "    ",
    "\t",
    "`",
    "``",
    "\n```\n",
    "\n~~~\n",
    "~~",
    "*",
    "**",
    "_",
    "\\",
    "|",
    "[",
    "]",
  ],
  ...[
    "(",
    ")",
    "!",
    "#",
    "7",
    "@",
    "&",
    "<",
    ">",
    ":",
    "\n> ",
    "\n- ",
    "\n  - ",
    "\n1. ",
    "\n999999999. ",
    "-",
    "word",
  ],
  ...["\n\n| a | b |\n|---|---|\n| ", " | ", "\\|", "한글", "\u202e", "\u{e0041}"],
];

export function hostileText(repoUrl) {
  const attack = fc.constantFrom(...attacksOn(repoUrl));
  const piece = fc.oneof(
    attack,
    attack.map((text) => `\`${text}\``),
    { arbitrary: fc.constantFrom(...SYNTAX), weight: 4 },
  );
  return fc.array(piece, { maxLength: 30, size: "max" }).map((pieces) => `first ${pieces.join("")}`);
}

const PROOF = { commit: "c".repeat(40), base: "main", key: "key", isListed: true };

/** A description in which all that a worker can influence is `text`. */
export function bodyWith(text) {
  const result = judged("verified", { claim: text, model: text, commit: "c".repeat(40), base: "b".repeat(40) });
  Object.assign(result.verification, { shown_by: [{ name: text }], changed_files: [text] });
  return pullBody(jobOf("1", [result]), { proof: PROOF });
}

const HARMLESS = /^(p|br|hr|em|strong|del|code|pre|ul|ol|li|blockquote|table|thead|tbody|tr|th|td|h3|div|span)$/;

/** `html` is the whole description, as a forge renders it. */
export function expectHarmless(html) {
  // The one link is that of Gaffer's own "Closes #1".
  const page = html.replace(/<a href="[^"]*\/issues\/1"[^>]*>#1<\/a>/, "");
  expect([...page.matchAll(/<([^\s>/]+)/g)].map(([, tag]) => tag).filter((tag) => !HARMLESS.test(tag))).toEqual([]);
  expect(page).not.toMatch(/class="[^"]*(math|mermaid|attention|footnote)/);
  expect([...page.matchAll(/<h3[^>]*>(.*?)<\/h3>/g)].map(([, title]) => title)).toEqual([
    "Tests that fail without the change",
    "What Gaffer measured",
    "What the worker claims",
    "Check the attestation",
  ]);
  expect(page).toMatch(/^<p[^>]*><strong>Verified\.<\/strong>/);
  // Between the last two headings there is one quote, and nothing else.
  const claim = /claims<\/h3>\s*<blockquote>([\s\S]*)<\/blockquote>\s*<h3/.exec(page)[1];
  let depth = 0;
  for (const [tag] of claim.matchAll(/<\/?blockquote/g)) {
    depth += tag === "<blockquote" ? 1 : -1;
    expect(depth).toBeGreaterThanOrEqual(0);
  }
}

export const READABLE = `## Summary
The **parser** now reads _quoted_ fields, as \`a[0](x) < b\` shows. See [the spec](https://example.invalid/csv).

1. Split \`read_field\`
   - [x] keeps List<T> & co

| Case | Result |
|---|--:|
| \`a\\|b\` | ~~fails~~ |

\`\`\`js
if (a < b) run("*");
\`\`\``;

export function expectReadable(html) {
  const page = html.replaceAll("\u200b", "");
  for (const part of [
    "<strong>Summary</strong>",
    "<strong>parser</strong> now reads <em>quoted</em>",
    ">a[0](x) &lt; b</code>",
    ">https://example.invalid/csv</code>",
    "☑ keeps List&lt;T&gt; &amp; co",
    ">a|b</code></td>",
    "<del>fails</del></td>",
    "language-js",
  ])
    expect(page).toContain(part);
  expect(page).toMatch(/<ol[^>]*>.*read_field.*<ul.*<\/ol>\s*<table/s);
}
