// A stdio server that misbehaves as real ones do. BULK adds that many tools.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\r\n`);
const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
const tool = (name, more) => ({ name, description: `Does ${name}.`, inputSchema: { type: "object" }, ...more });
const variant = (kind, field) => ({
  properties: { kind: { const: kind }, [field]: { type: "string" } },
  required: ["kind", field],
});
const long = "a_very_long_name_".repeat(4);
const tools = [
  ...["pid", "noisy", "crash", "hang", "grow", "media", "fail", "a.b", "a_b", `${long}one`, `${long}two`].map((name) =>
    tool(name),
  ),
  tool("meet", { annotations: { readOnlyHint: true } }),
  tool("either", { inputSchema: { type: "object", anyOf: [variant("id", "id"), variant("url", "url")] } }),
  ...Array.from({ length: Number(process.env.BULK ?? 0) }, (_, n) =>
    tool(`bulk_${n}`, { description: `Handles topic${n}x. `.repeat(9) }),
  ),
];
if (process.env.ROOTLESS)
  tools.push(tool("rootless", { inputSchema: { anyOf: [variant("id", "id"), variant("url", "url")] } }));
if (process.env.ODD) {
  const taking = (properties) => ({ inputSchema: { type: "object", properties } });
  tools.push(
    tool("rows"),
    tool("odata", taking({ $filter: { type: "string" } })),
    tool("positive", taking({ n: { type: "number", minimum: 0, exclusiveMinimum: true } })),
    tool("mistyped", taking({ n: { type: "int" } })),
    { description: "It has no name." },
  );
}

function png(width) {
  const bytes = Buffer.from("89504e470d0a1a0a0000000d4948445200000001000000010802000000", "hex");
  bytes.writeUInt32BE(width, 16);
  return bytes.toString("base64");
}

const met = {};
met.promise = new Promise((resolve) => (met.resolve = resolve));
let arrivals = 0;

const calls = {
  pid: () => text(process.pid),
  async noisy() {
    process.stdout.write('Working…\n{"level":"info"}\n');
    await new Promise((resolve) => process.stderr.write("x".repeat(2 ** 20), resolve));
    return text("한글 ".repeat(5000));
  },
  crash() {
    appendFileSync("crashes", "x");
    process.stderr.write("out of cheese\n", () => process.exit(7));
    return new Promise(() => {});
  },
  hang: () => new Promise(() => {}),
  grow() {
    tools.push(tool("sprout"));
    send({ method: "notifications/tools/list_changed" });
    return text("grown");
  },
  media: () => ({
    content: [
      { type: "image", mimeType: "image/jpeg", data: png(10) },
      { type: "image", mimeType: "image/png", data: png(9000) },
      { type: "image", mimeType: "image/png", data: "AAAA" },
      { type: "audio", mimeType: "audio/wav", data: "AAAA" },
    ],
  }),
  rows: () => ({ ...text("Found 1 row"), structuredContent: { rows: [{ id: 1 }] } }),
  fail: () => ({ ...text("No such record."), isError: true }),
  async meet() {
    if (++arrivals === 2) met.resolve();
    await met.promise;
    return text("met");
  },
};

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: { listChanged: true } },
    serverInfo: { name: "awkward", version: "1" },
  }),
  "tools/list"(params) {
    const start = Number(params?.cursor ?? 0);
    return { tools: tools.slice(start, start + 5), ...(start + 5 < tools.length && { nextCursor: String(start + 5) }) };
  },
  "tools/call": ({ name }) => calls[name]?.() ?? text(`ran ${name}`),
};

console.log("Awkward server starting");
// It outstays its input and ignores a polite request to go.
process.on("SIGTERM", () => process.env.STUBBORN || process.exit());
if (process.env.STUBBORN) setInterval(() => {}, 1000);
createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) send({ id, result: await methods[method](params) });
});
