// Where a server does not separate a model's reasoning, the reply starts with it, between <think> and </think>.
import { type AssistantMessage, textOf } from "../core/model/message.ts";
import type { ModelEvent } from "../core/model/model.ts";

const OPEN = "<think>";
const CLOSE = "</think>";

/** What stood before and after the thinking: the tags, with the white space outside them. */
interface Tags {
  before: string;
  after: string;
}

/** Turns a block that starts the reply's text into thinking. A tag anywhere else stays text. */
export async function* withTaggedThinking(events: AsyncIterable<ModelEvent>): AsyncGenerator<ModelEvent> {
  const splitter = createSplitter();
  for await (const event of events) {
    // Text of the wrong type is passed on, to be refused where every event is checked.
    if (event.type === "text" && typeof event.text === "string") {
      yield* splitter.add(event.text);
      continue;
    }
    if (event.type === "tool_call" || event.type === "stop") yield* splitter.end();
    yield event;
  }
}

function createSplitter() {
  let place: "start" | "inside" | "after" | "text" = "start";
  /** Text that the next piece may turn into a tag. */
  let held = "";
  const tags: Tags = { before: "", after: "" };
  const thinking = (text: string): ModelEvent => ({ type: "thinking", text, replay: { tags: { ...tags } } });
  const take = (length: number) => {
    const taken = held.slice(0, length);
    held = held.slice(length);
    return taken;
  };
  const spaceAhead = () => held.length - held.trimStart().length;

  function* add(piece: string): Generator<ModelEvent> {
    held += piece;
    if (place === "start") {
      if (held.startsWith(OPEN, spaceAhead())) {
        tags.before = take(spaceAhead() + OPEN.length);
        place = "inside";
      } else if (OPEN.startsWith(held.trimStart())) yield { type: "progress" };
      else place = "text";
    }
    if (place === "inside") {
      const end = held.indexOf(CLOSE);
      yield thinking(take(end >= 0 ? end : startOfUnfinishedTag(held)));
      if (end < 0) return;
      tags.after = take(CLOSE.length);
      place = "after";
    }
    if (place === "after") {
      tags.after += take(spaceAhead());
      yield thinking("");
      if (held) place = "text";
    }
    if (place === "text") yield { type: "text", text: take(held.length) };
  }

  function* end(): Generator<ModelEvent> {
    if (held) yield place === "inside" ? thinking(take(held.length)) : { type: "text", text: take(held.length) };
    place = "text";
  }

  return { add, end };
}

/** Where an end of `text` begins that could become the closing tag, or else the length of `text`. */
function startOfUnfinishedTag(text: string): number {
  const at = text.lastIndexOf("<");
  return at >= 0 && CLOSE.startsWith(text.slice(at)) ? at : text.length;
}

/** A reply's text as the model wrote it, with tagged thinking back in place, and the thinking that came apart from it. */
export function asWritten({ content }: AssistantMessage) {
  const thoughts = content.filter((block) => block.type === "thinking");
  const tagged = thoughts.map(({ thinking, replay }) => {
    const tags = replay?.tags as Tags | undefined;
    return tags ? tags.before + thinking + tags.after : "";
  });
  return { text: tagged.join("") + textOf(content), thoughts: thoughts.filter((block) => !block.replay?.tags) };
}
