// One block that a vendor refuses would fail every later request of the session. So it is left out.
import { type AssistantBlock, type Content, flatBlocks, type Message } from "../core/model/message.ts";
import { type Model, ModelError, type ModelRequest } from "../core/model/model.ts";
import { historyFor, unsigned } from "./replay.ts";

type Attempt = Model["stream"];

const IMAGE_NOTE = "[An image was left out here, because the model's provider refused it.]";

/** What a provider has refused. It is left out of later requests too, so that they keep the same prefix. */
interface Refused {
  images: Set<string>;
  signatures: Set<string>;
  /** What to send in place of an effort. */
  efforts: Map<string, "high" | undefined>;
}

/** Wraps a wire. After a refusal that names its cause, it sends the request again without that cause. */
export function recovering(modelId: string, attempt: Attempt, warn: (text: string) => void): Attempt {
  let known: Refused = { images: new Set(), signatures: new Set(), efforts: new Map() };
  return async function* (original, signal) {
    const whole = { ...original, messages: historyFor(modelId, original.messages) };
    const { images, signatures, efforts } = known;
    const refused = { images: new Set(images), signatures: new Set(signatures), efforts: new Map(efforts) };
    const remedies: string[] = [];
    for (let started = false; !started; ) {
      const request = without(refused, whole);
      try {
        for await (const event of attempt(request, signal)) {
          if (event.type === "ping") {
            yield event;
            continue;
          }
          // Only a remedy that worked is kept.
          if (!started && remedies.length > 0) {
            known = refused;
            for (const remedy of remedies) warn(`${modelId} ${remedy}`);
          }
          started = true;
          yield event;
        }
        return;
      } catch (error) {
        const remedy = !started && error instanceof ModelError && learn(refused, request, error);
        if (!remedy) throw error;
        remedies.push(remedy);
      }
    }
  };
}

/** Adds the error's cause to `refused`, and describes it for the user. Undefined if nothing can be left out. */
function learn(refused: Refused, { messages, effort }: ModelRequest, error: ModelError): string | undefined {
  if (error.kind !== "invalid" || error.details.status === 404) return undefined;
  const blocks = flatBlocks(messages);
  const images = blocks.flatMap((block) => (block.type === "image" ? block.source.data : []));
  const signatures = blocks.flatMap((block) => ("signature" in block && block.signature) || []);
  if (images.length > 0 && /image|multi-?modal|\bvision/i.test(error.message)) {
    for (const image of images) refused.images.add(image);
    return "refused an image, so the images so far are replaced by a note.";
  }
  if (signatures.length > 0 && /signature|encrypted.content|thinking`? blocks?/i.test(error.message)) {
    for (const signature of signatures) refused.signatures.add(signature);
    return "refused its earlier thinking, so that is left out.";
  }
  if (effort && /effort|thinking|reasoning/i.test(error.message)) {
    const lower = effort === "xhigh" || effort === "max" ? "high" : undefined;
    refused.efforts.set(effort, lower);
    return `does not take the effort ${effort}, so ${lower ?? "its default"} is used.`;
  }
  return undefined;
}

function without({ images, signatures, efforts }: Refused, request: ModelRequest): ModelRequest {
  let { effort } = request;
  while (effort && efforts.has(effort)) effort = efforts.get(effort);
  if (images.size + signatures.size === 0) return { ...request, effort };
  const shown = (block: Content): Content =>
    block.type === "image" && images.has(block.source.data) ? { type: "text", text: IMAGE_NOTE } : block;
  const kept = (block: AssistantBlock) => (signatures.has(block.signature ?? "") ? unsigned(block) : [block]);
  const messages = request.messages.map((message): Message => {
    if (message.role === "assistant") return { ...message, content: message.content.flatMap(kept) };
    const content = message.content.map((block) =>
      block.type === "tool_result" ? { ...block, content: block.content.map(shown) } : shown(block),
    );
    return { ...message, content };
  });
  return { ...request, effort, messages };
}
