// What the terminal makes of real sessions' logs and questions.
import { stripVTControlCharacters as bare } from "node:util";
import { expect, test } from "vitest";
import { mailTopic } from "../../src/features/subagents/mailbox.ts";
import { createFeed } from "../../src/tui/feed.ts";
import { createProse } from "../../src/tui/render/markdown.ts";
import { transcriptOf } from "../../src/tui/transcript.ts";
import { call, open } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

function shown(session) {
  const blocks = transcriptOf(session.entries, createProse().prose, session, false);
  return bare(blocks.flatMap((block) => block(80)).join("\n"));
}

test("a search's line counts what it found, and a task's names the task", async () => {
  const { session, run } = await open(workspace({ "a.txt": "one\none\n" }, { git: false }), [
    call("Grep", { pattern: "two" }),
    call("Grep", { pattern: "one", output_mode: "content" }),
    call("Glob", { pattern: "*.txt" }),
    call("TaskCreate", { subject: "Count", description: "All of it" }),
    call("TaskUpdate", { taskId: "1", status: "completed" }),
    "Done.",
  ]);
  await run();
  expect(shown(session)).toContain("✓ Grep two  no matches\n✓ Grep one  2 lines\n✓ Glob *.txt  1 file\n");
  expect(shown(session)).toContain("│ #1 [completed] Count");
});

test("a false claim that is made again gets its card again", async () => {
  const { session, run } = await open(workspace({ "a.txt": "" }), () => "It passes.", { checks: ["false"] });
  await run();
  await run("Are you sure?");
  expect(shown(session).split("Are you sure?")[1]).toContain("✗ failed  the work is not proven");
});

test("work that is done again after /undo gets its card again, and a mere question does not", async () => {
  const work = [call("Write", { file_path: "b.txt", content: "b" }), "Done."];
  const options = { checks: ["true"], permissionMode: "acceptEdits" };
  const { session, run } = await open(workspace({ "a.txt": "" }), [...work, ...work, "Yes."], options);
  for (const prompt of ["Write it", "/undo", "Once more", "Are you sure?"]) await run(prompt);
  const [redone, asked] = shown(session).split("Once more")[1].split("Are you sure?");
  expect(redone).toContain("✓ passed");
  expect(asked).not.toContain("✓ passed");
});

test("a teammate's mail does not cut into a reply that is streaming", () => {
  const lines = [];
  const screen = { print: (block) => lines.push(...block(80)), refresh() {} };
  const feed = createFeed({ screen, ...createProse() }, {});
  feed.onEvent({ type: "text", text: "One.\n\nTw" });
  feed.render(80);
  feed.onEvent(mailTopic.note({ from: "ana", to: "lead", text: "Hello" }));
  feed.onEvent({ type: "text", text: "o." });
  feed.onEvent({ type: "message", entry: { type: "assistant" } });
  expect(lines.map(bare).filter(Boolean)).toEqual(["  One.", "  Two.", "· ana → lead: Hello"]);
});

test("an approval carries a caution only if there is more to say than that no rule allows the call", async () => {
  const cautions = [];
  const approver = ({ caution }) => {
    cautions.push(caution);
    return { allow: false };
  };
  const script = ["touch a", "touch ../b", "touch $X", "touch .mcp.json"].map((command) => call("Bash", { command }));
  await (await open(workspace({}, { git: false }), [...script, "Done."], { approver })).run();
  const about = [/b is outside the workspace\.$/, /variables/, /\.mcp\.json/].map((one) => expect.stringMatching(one));
  expect(cautions).toEqual([undefined, ...about]);
});
