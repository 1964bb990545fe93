// PDFs and large images, through the built CLI and the programs that decode them.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { imageMeta } from "image-meta";
import { extractText } from "unpdf";
import { expect, test } from "vitest";
import { flatBlocks } from "../../src/core/model/message.ts";
import { withFittingDocuments } from "../../src/providers/documents.ts";
import { createSession } from "../../src/sdk/index.ts";
import { fileMentions } from "../../src/sdk/workspace/mentions.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call, run, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { pdf, png } from "./media.ts";

const SECRET = "s3cr3t-Value-0123456789";
const numbered = (length) => pdf(Array.from({ length }, (_, at) => `Sheet ${at + 1}`));
const read = (file_path, pages) => call("Read", { file_path, pages });
const blocksOf = (type, { messages }) => flatBlocks(messages).filter((block) => block.type === type);
const newest = ({ messages }) => ({ messages: messages.slice(-1) });

function spaceWith(files) {
  const space = workspace({}, { git: false });
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(space.cwd, name), bytes);
  return space;
}

async function play(space, script, { wire = "anthropic", model = "anthropic/claude-sonnet-4-5", args = [] } = {}) {
  const server = await mock([...script, "Done"]);
  const env = { ...server.envFor(wire), DB_PASSWORD: SECRET };
  const { code, stderr } = await gaffer(space, ["-p", "Go", "--model", model, ...args], { env });
  expect([code, server.rejected], stderr).toEqual([0, []]);
  return { requests: server.requests, last: server.requests.at(-1), stderr };
}

test.each([
  ["anthropic", "anthropic/claude-sonnet-4-5"],
  ["openai", "openai/gpt-5"],
  ["openai-chat", "openai-chat/gpt-4o"],
  ["google", "google/gemini-2.5-pro"],
])("the wire %s carries just the pages that were asked for", async (wire, model) => {
  const { last } = await play(spaceWith({ "보고서 1.pdf": numbered(30) }), [read("보고서 1.pdf", "3-4")], {
    wire,
    model,
  });
  const [{ source }] = blocksOf("document", last);
  expect((await extractText(new Uint8Array(Buffer.from(source.data, "base64")))).text).toEqual(["Sheet 3", "Sheet 4"]);
  expect(seen(last)).toContain('[Pages 3-4 of 30. Go on with pages "5-".]');
});

test("a long PDF comes in parts, and a bad request names its cause", async () => {
  const space = spaceWith({ "a.pdf": numbered(30), "cut.pdf": "%PDF-1.4\nnothing" });
  const { requests } = await play(space, [read("a.pdf"), read("a.pdf", "31"), read("a.pdf", "5-2"), read("cut.pdf")]);
  const expected = ["Pages 1-20 of 30", "It has only 30 pages", "Give pages as", "cut.pdf could not be read"];
  expect(requests.slice(1).map(newest).map(seen)).toEqual(expected.map((text) => expect.stringContaining(text)));
});

test.each([SECRET, SECRET.replace("Value", "Val\nue")])("a PDF with a secret goes as redacted text", async (text) => {
  const { last } = await play(spaceWith({ "a.pdf": pdf([`Key: ${text}`]) }), [read("a.pdf")]);
  expect(blocksOf("document", last)).toEqual([]);
  expect(seen(last)).toContain("Key: [redacted:DB_PASSWORD]");
});

test.each([0, 25])(
  "a prompt's PDF with a secret after %i pages reaches neither the model nor the log",
  async (pages) => {
    const data = pdf([...Array(pages).fill("Plain"), `Key: ${SECRET.replace("Value", "Val\nue")}`]).toString("base64");
    const { cwd, env } = spaceWith({});
    const server = await mock(["Done"]);
    const session = await createSession({ cwd, env: { ...env, ...server.env, DB_PASSWORD: SECRET } });
    const source = { type: "base64", media_type: "application/pdf", data };
    await session.run([{ type: "document", title: "a.pdf", source }]).finally(() => session.close());
    const sent = JSON.stringify([server.requests, session.entries]);
    expect(sent).not.toContain(data);
    expect(sent).toContain(pages === 0 ? "Key: [redacted:DB_PASSWORD]" : "Plain");
  },
);

test("a session with a PDF goes on after a resume, a refusal, and a change to a model that takes none", async () => {
  const space = spaceWith({ "a.pdf": numbered(2) });
  await play(space, [read("a.pdf")]);
  const args = ["--continue"];
  const refused = await play(space, [{ status: 400, message: "Request contains an invalid argument." }], { args });
  expect(refused.requests.map((request) => blocksOf("document", request).length)).toEqual([1, 0]);
  expect(seen(refused.last)).toMatch(/provider refused it.*Sheet 2/s);
  expect(refused.stderr).toContain("refused a request with a PDF");
  const { last } = await play(space, [read("a.pdf", "1")], { wire: "openai-chat", model: "openai-chat/qwen3", args });
  expect(blocksOf("document", last)).toEqual([]);
  expect(seen(last)).toMatch(/left out here, because this model takes no PDFs.*Sheet 2.*Sheet 1.*Only the text/s);
});

test("a PDF that a prompt mentions is attached", async () => {
  const bytes = numbered(1);
  const { cwd, env } = spaceWith({ "a.pdf": bytes });
  const server = await mock(["Done"]);
  const mentions = fileMentions({ env, shortPath: String, pastes: new Set() });
  const session = await createSession({ cwd, env: { ...env, ...server.env }, extensions: [mentions] });
  await run(session, "Look at @a.pdf").finally(() => session.close());
  expect(blocksOf("document", server.requests[0]).map(({ source }) => source.data)).toEqual([bytes.toString("base64")]);
});

test("PDFs that outgrow the window leave it", async () => {
  const space = spaceWith({ "a.pdf": numbered(40) });
  let reads = 0;
  const server = await mock(({ toolChoice, tools }) => {
    if (toolChoice || tools.length === 0) return "A summary of the pages that were read so far.";
    return ++reads > 7 ? "Done" : { ...read("a.pdf", `${reads * 4}-`), usage: { input_tokens: 0 } };
  });
  const { code } = await gaffer(space, ["-p", "Go", "--context-window", "32000"], { env: server.env });
  expect([code, server.rejected]).toEqual([0, []]);
  // Each result has 4 pages, of over 1,600 tokens each.
  const most = Math.max(...server.requests.map((request) => blocksOf("document", request).length));
  expect([2, 3, 4]).toContain(most);
});

test("a request keeps the newest 100 pages", () => {
  const document = (text) => ({ type: "document", source: { data: text }, pages: 40, text });
  const messages = ["old", "middle", "new"].map((text) => ({ role: "user", content: [document(text)] }));
  const fitted = { messages: withFittingDocuments("anthropic/claude-opus-5", messages) };
  expect(blocksOf("document", fitted).map(({ text }) => text)).toEqual(["middle", "new"]);
  expect(seen(fitted)).toMatch(/room for only so much PDF.*\nold\n/s);
});

test("an image that is too large is scaled down, unless it is a bomb or damaged", async () => {
  const heavy = Buffer.concat([png(300, 200), Buffer.alloc(4_000_000)]);
  const files = { wide: png(10_000, 50), heavy, bomb: png(60_000, 60_000, 1), cut: png(9000, 100, 1) };
  const { last } = await play(
    spaceWith(files),
    Object.keys(files).map((name) => read(name)),
  );
  const sizes = blocksOf("image", last).map(({ source }) => imageMeta(Buffer.from(source.data, "base64")));
  expect(sizes).toMatchObject([
    { width: 2000, height: 10 },
    { width: 300, height: 200 },
  ]);
  expect(seen(last)).toMatch(/Scaled down from 10000x50 to 2000x10.*limit is 52 megapixels.*It is damaged/s);
});
