import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { hasTextCall, isFencedCall } from "../../src/features/stumbles/text-calls.ts";
import { call, open, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";

const NAMES = ["Bash", "Read"];
const ARGS = '{"command": "touch made"}';
const JSON_CALL = `{"name": "Bash", "arguments": ${ARGS}}`;
const QWEN = "<tool_call><function=Bash><parameter=command>touch made</parameter></function></tool_call>";
const CALLS = [
  QWEN,
  "<function=Bash>\n<parameter=command>\ntouch made\n</parameter>\n</function>\n</tool_call>",
  `<tool_call>\n${JSON_CALL}\n</tool_call>`,
  `<tool_call>\n{"name": "run_shell", "arguments": {"command": "ls"`,
  "<tool_call>Bash\n<arg_key>command</arg_key>\n<arg_value>ls</arg_value>\n</tool_call>",
  `<tools>\n${JSON_CALL}\n</tools>`,
  JSON_CALL,
  `[${JSON_CALL}]`,
  `{\n  "arguments": ${ARGS},\n  "name": "bash"\n}`,
  `{"name": "Bash", "arguments": {"command": "echo "hi""}}`,
  `{'name': 'Bash', 'arguments': {'command': 'ls'}}`,
  `{"type": "function", "name": "Bash", "parameters": ${ARGS}}`,
  `{"tool_calls": [{"type": "function", "function": ${JSON_CALL}}]}`,
  `[TOOL_CALLS] [${JSON_CALL}]`,
  `[TOOL_CALLS]Bash[ARGS]${ARGS}`,
  `Bash${ARGS}`,
  `<|python_tag|>{"name": "Bash", "parameters": ${ARGS}}<|eom_id|>`,
  `<function=Bash>${ARGS}</function>`,
  '[Bash(command="touch made")]',
  'Read(file_path="a.txt", limit=5)',
  `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>Bash<｜tool▁sep｜>${ARGS}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
  `<|tool_calls_section_begin|><|tool_call_begin|>functions.Bash:0<|tool_call_argument_begin|>${ARGS}<|tool_call_end|>`,
  `<|channel|>commentary to=functions.Bash <|constrain|>json<|message|>${ARGS}<|call|>`,
  '<|tool_call_start|>[Bash(command="ls")]<|tool_call_end|>',
  '<function_calls>\n<invoke name="Bash">\n<parameter name="command">ls</parameter>\n</invoke>\n</function_calls>',
  "<Bash>\n<command>ls</command>\n</Bash>",
];

const start = async (script, options) => {
  const space = workspace({ "a.txt": "a\n" }, { git: false });
  const made = () => existsSync(join(space.cwd, "made"));
  return { made, ...(await open(space, script, { permissionMode: "bypassPermissions", ...options })) };
};

test.each(CALLS)("a call is found alone and after prose, but not in a code block or a quotation: %s", (text) => {
  const prose = fc.array(
    fc.constantFrom("I will look.", "Here (see `a`):", "파일을 읽습니다.", "- one", "", "```\nx\n```"),
  );
  const property = fc.property(prose, fc.constantFrom("\n", "\r\n"), (lines, end) => {
    const has = (...parts) => hasTextCall([...lines, ...parts].join("\n").replaceAll("\n", end), NAMES);
    expect(has(text)).toBe(true);
    expect(has("```json", text, "```")).toBe(false);
    expect(has("~~~", text)).toBe(false);
    expect(has(text.replace(/^/gm, "> "))).toBe(false);
    expect(has("Like this:", "", text.replace(/^/gm, "    "))).toBe(false);
    expect(has(`It writes \`${text.replaceAll("\n", " ")}\``)).toBe(false);
  });
  fc.assert(property, { seed: 18, numRuns: 20 });
});

test.each([
  `I will make it. ${QWEN}`,
  `Now: ${JSON_CALL}`,
  `${QWEN}\nThe file is made.`,
  `${JSON_CALL}\n\nThe file is made.`,
  '```tool_code\nprint(Bash(command="ls"))\n```',
  '<tool_call>\n{"name": "Write", "arguments": {"content": "```js\nx\n```"}}\n</tool_call>',
])("this is a call: %s", (text) => expect(hasTextCall(text, NAMES)).toBe(true));

test.each([
  "Qwen wraps calls in <tool_call> and </tool_call>",
  "<tool_call> is the tag that Qwen uses.",
  `The parser turns ${QWEN} into a call.`,
  `The parser turns ${JSON_CALL} into a call.`,
  `${JSON_CALL} is what the server sent.`,
  "[TOOL_CALLS] is Mistral's token.",
  '{"name": "left-pad", "arguments": []}',
  '{"name": "Bash", "version": "5.2"}',
  '{"name": "Bash", "description": "Runs it", "parameters": {}}',
  `{"examples": [${JSON_CALL}]}`,
  "Add this rule:\nBash(git add:*)",
  'print(end="")',
  "<ul>\n<li>a</li></ul>",
])("this is text: %s", (text) => expect(hasTextCall(text, NAMES)).toBe(false));

test.each([
  ["an empty reply", "", "had no text"],
  ["a blank reply", " \n\u200b", "had no text"],
  ["reasoning alone", { thinking: "Hm." }, "had no text"],
  ["a call as text", QWEN, "written as text"],
  ["a call in the reasoning", { thinking: `So:\n${QWEN}\nThat will do.` }, "inside your reasoning"],
  ["a call that ends the reasoning", { thinking: `So: ${QWEN}`, text: "I will make it." }, "inside your reasoning"],
])("%s gets two more tries, and nothing runs", async (_, turn, remark) => {
  const stops = [];
  const later = () => ({ name: "later", onStop: (claim) => void stops.push(claim) });
  const script = [call("Read", { file_path: "a.txt" }), turn, turn, turn, turn, turn, "Done"];
  const { run, model, made } = await start(script, { extensions: [later] });
  const first = await run();
  expect(first.terminal).toMatchObject({ reason: "no_answer", turns: 4 });
  expect(first.terminal.message).toContain("gave no answer");
  expect(seen(model.requests[2])).toContain(remark);
  expect(first.notices).toHaveLength(remark === "had no text" ? 0 : 1);
  const second = await run();
  expect(second.terminal).toMatchObject({ reason: "completed", text: "Done" });
  expect(second.notices).toEqual([]);
  expect(stops).toEqual(["Done"]);
  expect(made()).toBe(false);
});

test("a real call starts the count anew, and a draft in the reasoning does not spoil an answer", async () => {
  const answer = { thinking: `I could send\n${QWEN}\nbut there is no need.`, text: "Done" };
  const { run, made } = await start([QWEN, QWEN, call("Bash", { command: "touch made" }), "", "", answer]);
  expect((await run()).terminal).toMatchObject({ reason: "completed", text: "Done" });
  expect(made()).toBe(true);
});

test("a structured answer needs no text, and a last turn without tools keeps its own reason", async () => {
  const structured = await start([call("StructuredOutput", { n: 1 })], { outputSchema: { type: "object" } });
  expect((await structured.run()).terminal).toMatchObject({ reason: "completed", structuredOutput: { n: 1 } });
  const limited = await start([call("Read", { file_path: "a.txt" }), QWEN], { maxTurns: 1 });
  expect((await limited.run()).terminal).toMatchObject({ reason: "max_turns", turns: 2 });
});

test("a reply that was cut off is read together with its continuation", async () => {
  const cut = (text) => ({ text, stopReason: "max_tokens" });
  const { run, model } = await start([
    cut(QWEN.slice(0, 50)),
    QWEN.slice(50),
    cut("It looks like this:\n```\n"),
    `${QWEN}\n\`\`\``,
  ]);
  expect((await run()).terminal).toMatchObject({ reason: "completed", turns: 4 });
  expect(seen(model.requests[2])).toContain("written as text");
});

test.each(CALLS.filter((text) => !text.includes("run_shell")))("a code block alone is a call: %s", (text) => {
  const block = `\`\`\`json\n${text}\n\`\`\``;
  for (const reply of [block, `\n${block.replaceAll("\n", "\r\n")}\n`, `~~~\n${text}`]) {
    expect(isFencedCall(reply, NAMES)).toBe(true);
  }
  for (const reply of [
    `Like this:\n${block}`,
    `${block}\nThat is the form.`,
    block.replace(/bash|read/gi, "weather"),
  ]) {
    expect(isFencedCall(reply, NAMES)).toBe(false);
  }
});

test("a fenced call is no answer, but a program, data or the same block with a sentence is", async () => {
  const block = (code) => `\`\`\`\n${code}\n\`\`\``;
  for (const code of ['import io\nread(path="a")', '{"name": "Bash", "version": "5.2"}']) {
    expect(isFencedCall(block(code), NAMES)).toBe(false);
  }
  const { run, model, made } = await start([...Array(3).fill(block(JSON_CALL)), `An example:\n${block(JSON_CALL)}`]);
  expect((await run()).terminal.reason).toBe("no_answer");
  expect(seen(model.requests[1])).toContain("a sentence beside the block");
  expect([(await run()).terminal.reason, made()]).toEqual(["completed", false]);
});
