// Reads Bedrock's binary stream, whose frames each carry one of Anthropic's events.
import { EventStreamCodec, getChunkedStream } from "@smithy/core/event-streams";
import { codeOf, messageOf } from "../../core/errors.ts";
import { ModelError } from "../../core/model/model.ts";
import { isObject, jsonIn } from "../../core/util/json.ts";

/** The HTTP status that each exception would have had before the stream began. Any other counts as 500. */
const STATUSES = new Map([
  ["validationException", 400],
  ["modelTimeoutException", 408],
  ["throttlingException", 429],
  ["serviceUnavailableException", 503],
]);

const textOf = (bytes: Uint8Array) => Buffer.from(bytes).toString();
const codec = new EventStreamCodec(textOf, (text) => Buffer.from(text));

/** Yields the JSON of each event. An exception becomes an error event. */
export async function* bedrockEvents(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  try {
    for await (const frame of getChunkedStream(bytes)) yield eventIn(frame);
  } catch (error) {
    // An error with a code is the connection's.
    if (codeOf(error) || error instanceof ModelError) throw error;
    throw new ModelError("server", `Bedrock's event stream is damaged: ${messageOf(error)}`);
  }
}

function eventIn(frame: Uint8Array): string {
  const { headers, body } = codec.decode(frame);
  const payload = jsonIn(textOf(body));
  if (headers[":message-type"]?.value === "event") {
    const data = isObject(payload) && payload.bytes;
    return typeof data === "string" ? textOf(Buffer.from(data, "base64")) : '{"type":"ping"}';
  }
  const type = String((headers[":exception-type"] ?? headers[":error-code"])?.value);
  const message = headers[":error-message"]?.value ?? textOf(body);
  return JSON.stringify({ error: { type, code: STATUSES.get(type) ?? 500, message } });
}
