// Starts the real Ollama and llama-server on a model of 135 million parameters, which .ci/programs downloads.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { eventually } from "../support/processes.ts";
import { freePort } from "../support/temporal.ts";

const WEIGHTS = fileURLToPath(new URL("../../node_modules/.cache/SmolLM2-135M-Instruct", import.meta.url));

// The model's own template has no tools. These two add them, in the template language of each server.
const OLLAMA_TEMPLATE = `{{ if .Tools }}<|im_start|>system
Tools: {{ json .Tools }}<|im_end|>
{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}{{ range .ToolCalls }}<tool_call>{"name": "{{ .Function.Name }}", "arguments": {{ json .Function.Arguments }}}</tool_call>{{ end }}{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
`;
export const JINJA_TEMPLATE = `{% if tools %}<|im_start|>system
Tools: {% for tool in tools %}{{ tool.function.name }} {{ tool.function.parameters | tojson }} {% endfor %}<|im_end|>
{% endif %}{% for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or "" }}{% for call in message.tool_calls or [] %}<tool_call>{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}</tool_call>{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}`;

async function start(program, args, env, readyAt) {
  const child = spawn(program, args, { env: { PATH: process.env.PATH, ...env }, stdio: ["ignore", "ignore", "pipe"] });
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  await once(child, "spawn");
  const exited = once(child, "exit");
  const stop = async () => void (child.kill() && (await exited));
  await eventually(async () => (await fetch(readyAt)).ok).catch(async () => {
    await stop();
    throw new Error(`${program} did not start:\n${log}`);
  });
  return { stop, log: () => log };
}

/** Ollama with the models `plain` and `tools`. `gguf` is the file into which it has converted the weights. */
export async function startOllama(home, settings) {
  if (!existsSync(WEIGHTS)) throw new Error(`There is no model in ${WEIGHTS}. Run: source .ci/programs`);
  const host = `127.0.0.1:${await freePort()}`;
  const env = { PATH: process.env.PATH, HOME: home, OLLAMA_HOST: host, OLLAMA_NO_CLOUD: "1", ...settings };
  const server = await start("ollama", ["serve"], env, `http://${host}/api/version`);
  const ollama = async (...args) => (await promisify(execFile)("ollama", args, { env })).stdout;
  const create = (name, modelfile) => {
    writeFileSync(join(home, "Modelfile"), modelfile);
    return ollama("create", name, "-f", join(home, "Modelfile"));
  };
  try {
    // With a thread for each core, one busy core holds up all the others.
    await create("plain", `FROM "${WEIGHTS}"\nPARAMETER num_thread 1\nPARAMETER temperature 0\n`);
    await create("tools", `FROM plain\nTEMPLATE """${OLLAMA_TEMPLATE}"""\n`);
    const [, gguf] = /^FROM (.*)$/m.exec(await ollama("show", "plain", "--modelfile"));
    return { ...server, host, gguf };
  } catch (error) {
    await server.stop();
    throw error;
  }
}

export async function startLlamaServer(home, gguf, ...flags) {
  const port = await freePort();
  const args = [
    "--model",
    gguf,
    "--host",
    "127.0.0.1",
    "--port",
    String(port),
    "--threads",
    "1",
    "--temp",
    "0",
    ...flags,
  ];
  const url = `http://127.0.0.1:${port}`;
  return { ...(await start("llama-server", args, { HOME: home }, `${url}/health`)), url };
}
