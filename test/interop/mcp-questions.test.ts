import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { inputRequired, UrlElicitationRequiredError } from "@modelcontextprotocol/server";
import { describe, expect, test } from "vitest";
import { call, open, seen } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { mcpServer, said } from "./mcp-servers.ts";

const patiently = (read) => expect.poll(read, { timeout: 60_000 });
const PAGE = "http://127.0.0.1/pay?order=1";
const FORM = {
  message: "Who is travelling?",
  requestedSchema: {
    type: "object",
    properties: {
      name: { type: "string", title: "Name" },
      age: { type: "integer", minimum: 18 },
      meal: { type: "boolean", default: true },
      seat: { type: "string", oneOf: [{ const: "w", title: "Window" }] },
      bags: { type: "array", items: { type: "string", enum: ["small, soft", "large"] } },
      note: { type: "string" },
    },
    required: ["name", "age"],
  },
};

/** A tool that asks, and returns what came back. For a client of 2025 the library turns this into a request. */
const asking = (request) => (mcp) =>
  mcp.registerTool("ask", {}, ({ mcpReq }) => {
    const answer = mcpReq.inputResponses?.question;
    return answer ? said(JSON.stringify(answer)) : inputRequired({ inputRequests: { question: request } });
  });

/** Calls the tool `ask`. The user gives `replies` in turn; with none, no one is there. */
async function callAsk(register, legacy, replies, { timeout, delayMs = 0 } = {}) {
  const { url } = await mcpServer(register, { legacy });
  const space = workspace({}, { git: false, home: { browser: '#!/bin/sh\nprintf %s "$1" > "$HOME/opened"\n' } });
  space.env.BROWSER = join(space.home, "browser");
  const questions = [];
  async function approver({ choices: [{ question }] }) {
    await sleep(delayMs);
    const reply = replies[questions.push(question) - 1];
    return { allow: reply !== undefined, answers: { [question]: reply } };
  }
  const { run, model } = await open(space, [call("mcp__shop__ask"), "Done"], {
    mcpConfig: [{ shop: { type: "http", url, timeout } }],
    allowedTools: ["mcp__shop"],
    approver: replies && approver,
  });
  const { results, notices } = await run();
  const opened = () => readFileSync(join(space.home, "opened"), "utf8");
  return { text: results[0].text, questions, notices, opened, model };
}

describe.each([
  ["2026-07-28", false],
  ["2025-11-25", true],
])("on revision %s", (_, legacy) => {
  const form = asking(inputRequired.elicit(FORM));

  test("a form is asked field by field, and a wrong answer again", async () => {
    const replies = ["Answer", "민수", "12", "30", "", "Window", "small, soft, large", "Leave it empty"];
    const { text, questions, model } = await callAsk(form, legacy, replies);
    const content = { name: "민수", age: 30, meal: true, seat: "w", bags: ["small, soft", "large"] };
    expect(JSON.parse(text)).toEqual({ action: "accept", content });
    expect(questions[0]).toContain("The MCP server shop asks: Who is travelling?");
    expect(questions[3]).toContain("less than 18");
    expect(seen(model.requests.at(-1))).not.toContain("Who is travelling?");
  });

  test("a form can be declined or left, and is declined if no one is there", async () => {
    expect((await callAsk(form, legacy, ["Decline"])).text).toBe('{"action":"decline"}');
    expect((await callAsk(form, legacy, ["Answer", "Ada"])).text).toBe('{"action":"cancel"}');
    const alone = await callAsk(form, legacy, undefined);
    expect(alone.text).toBe('{"action":"decline"}');
    expect(alone.notices.join()).toContain("no one is here to answer");
  });

  test("the user's time does not count as the server's silence", async () => {
    const { text } = await callAsk(form, legacy, ["Decline"], { timeout: 3_000, delayMs: 3_300 });
    expect(text).toBe('{"action":"decline"}');
  });

  test("a page is opened only with consent, and only if it is a web page", async () => {
    const page = (url) => asking(inputRequired.elicitUrl({ message: "Pay", url }));
    const agreed = await callAsk(page(PAGE), legacy, ["Open it in the browser", "Yes"]);
    expect(agreed.text).toBe('{"action":"accept"}');
    expect(agreed.questions[0]).toContain(PAGE);
    await patiently(agreed.opened).toBe(PAGE);

    const declined = await callAsk(page(PAGE), legacy, ["Decline"]);
    expect(declined.text).toBe('{"action":"decline"}');
    expect(declined.opened).toThrow("ENOENT");
    expect(await callAsk(page("file:///tmp/run.sh"), legacy, [])).toMatchObject({
      text: '{"action":"decline"}',
      questions: [],
    });
  });

  test("changes of the tool list arrive", async () => {
    const names = new Set(["first"]);
    const built = [];
    const register = (mcp) => {
      built.push(mcp);
      for (const name of names) mcp.registerTool(name, {}, () => said(name));
    };
    // A server of 2025 announces only on this stream, and drops what it announces before the stream is open.
    let isListening = !legacy;
    const guard = async ({ method }) => void (isListening ||= method === "GET");
    const { url, notify } = await mcpServer(register, { legacy, guard });
    const options = { mcpConfig: [{ shop: { type: "http", url } }], allowedTools: ["mcp__shop"] };
    const script = ["Hi", call("mcp__shop__third"), "Done"];
    const { run, session } = await open(workspace({}, { git: false }), script, options);
    await run();
    await patiently(() => isListening).toBe(true);
    // The first change may be found by the reading that follows the opening of the stream. The second cannot.
    for (const name of ["second", "third"]) {
      names.add(name);
      if (legacy) built.at(-1).registerTool(name, {}, () => said(name));
      else notify.toolsChanged();
      await patiently(() => session.command("/mcp")).toContain(`${names.size} tools`);
    }
    expect((await run()).results[0].text).toBe("third");
  });
});

test("a call that a server of 2025 refuses until a page was visited is sent again afterwards", async () => {
  let calls = 0;
  const register = (mcp) =>
    mcp.registerTool("ask", {}, () => {
      if (calls++ > 0) return said("Paid");
      throw new UrlElicitationRequiredError([{ mode: "url", elicitationId: "1", message: "Pay", url: PAGE }]);
    });
  expect((await callAsk(register, true, ["I will open it myself", "Yes"])).text).toBe("Paid");
});
