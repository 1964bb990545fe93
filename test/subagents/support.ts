import { readFileSync } from "node:fs";
import { textOf } from "../../src/core/model/message.ts";
import { seen } from "../support/session.ts";

/**
 * One script for many agents. Each plays the list whose key is in its first message, and is as far along in it as its
 * own conversation is long. A list that has run out repeats its last turn.
 */
export function cast(parts) {
  return (request) => {
    const opening = textOf(request.messages[0].content.filter((block) => !block.text?.startsWith("<harness")));
    const key = Object.keys(parts).find((name) => opening.includes(name));
    if (!key) throw new Error(`No part is written for: ${opening}`);
    const turns = parts[key];
    const turn = turns[request.messages.filter(({ role }) => role === "assistant").length] ?? turns.at(-1);
    return typeof turn === "function" ? turn(request) : turn;
  };
}

export const calls = (...list) => ({ calls: list.map(([name, input = {}]) => ({ name, input })) });
export const write = (file_path, content = "text\n") => calls(["Write", { file_path, content }]);

/** A turn that the model never finishes. */
export const HANG = { text: "Never said.", delayMs: 600_000 };

/** A promise that the test, or another agent's turn, fulfils. */
export function latch() {
  let open = () => {};
  const opened = new Promise((resolve) => (open = resolve));
  return { open, after: (turn) => () => opened.then(() => turn), opening: (turn) => () => open() ?? turn, opened };
}

export const requestsOf = (model, key) => model.requests.filter((one) => JSON.stringify(one.messages[0]).includes(key));
export const lastSeenBy = (model, key) => seen(requestsOf(model, key).at(-1));
export const timesIn = (text, part) => text.split(part).length - 1;
export const notesOf = (entries, topic) => entries.filter((entry) => entry.topic === topic).map(({ data }) => data);
export const logAt = (path) => readFileSync(path, "utf8").trim().split("\n").map(JSON.parse);
export const commandHook = (command, matcher) => [{ matcher, hooks: [{ type: "command", command }] }];
