// A recorded Temporal history is stored as an event a line, in Temporal's JSON, but with its payloads decoded.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";

const JSON_PLAIN = Buffer.from("json/plain").toString("base64");

const decoded = (value) =>
  value?.metadata?.encoding === JSON_PLAIN ? { payload: JSON.parse(Buffer.from(value.data, "base64")) } : value;

function encoded(_key, value) {
  if (value?.payload === undefined) return value;
  return { metadata: { encoding: JSON_PLAIN }, data: Buffer.from(JSON.stringify(value.payload)).toString("base64") };
}

/** They describe the recording machine, and a replay does not read them. */
const LEFT_OUT = new Set(["identity", "stackTrace", "workerVersion", "binaryChecksum", "meteringMetadata", "taskId"]);

/** Asks the server at TEMPORAL_ADDRESS, through Temporal's CLI. */
export function writeHistory(file, workflowId) {
  const history = execFileSync("temporal", ["workflow", "show", "--workflow-id", workflowId, "--output", "json"]);
  const { events } = JSON.parse(history, (key, value) => (LEFT_OUT.has(key) ? undefined : decoded(value)));
  const host = new RegExp(`\\b${hostname()}\\b`, "g");
  const lines = events.map((event) => `${JSON.stringify(event).replace(host, "host")}\n`);
  writeFileSync(file, lines.join(""));
}

export function readHistory(file) {
  const lines = readFileSync(file, "utf8").trimEnd().split("\n");
  return { events: lines.map((line) => JSON.parse(line, encoded)) };
}
