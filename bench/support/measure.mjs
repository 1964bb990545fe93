// Runs a program against the mock server, in a fresh repository and home, and times it from the server's side.
import { execFileSync, spawn } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { startMockServer } from "../../dist/lib/testing.js";

export const CLI = fileURLToPath(new URL("../../dist/bin/cli.cjs", import.meta.url));

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** Calls `work` with a one-commit repository and an empty home, and removes both. */
export async function inScratch(files, work) {
  const root = mkdtempSync(join(tmpdir(), "gaffer-bench-"));
  const cwd = join(root, "project");
  const home = join(root, "home");
  for (const folder of [cwd, home]) mkdirSync(folder);
  const env = { PATH: process.env.PATH, HOME: home, TMPDIR: root, SHELL: "/bin/bash", LANG: "C.UTF-8" };
  writeFileSync(join(home, ".gitconfig"), "[user]\nname = Bench\nemail = bench@example.invalid\n");
  for (const [name, text] of Object.entries({ "README.md": "A sample.\n", ...files }))
    writeFileSync(join(cwd, name), text);
  for (const args of ["init -q -b main", "add -A", "commit -qm Start"])
    execFileSync("git", args.split(" "), { cwd, env });
  try {
    return await work({ root, cwd, home, env });
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

/**
 * `turns(cwd)` lists the model's replies. Returns the time to the first request, the time between
 * each reply and the next request, the first request's size, and the peak memory of the largest process.
 * `program` is a command line, or a function of the server and the home that returns `{command, env}`.
 */
export function measure(program, { turns = () => ["Done."], files = {} } = {}) {
  return inScratch(files, async ({ root, cwd, home, env }) => {
    const replies = turns(cwd);
    const server = await startMockServer(replies, { record: false });
    const { command, env: own } = Array.isArray(program)
      ? { command: program, env: server.env }
      : await program(server, home);
    const { exchanges, stop } = timeExchanges();
    try {
      const report = join(root, "time.txt");
      const timed = process.platform === "darwin" ? ["-l", "-o", report] : ["-f", "%M", "-o", report];
      const startedAt = performance.now();
      const options = { cwd, env: { ...env, ...own }, stdio: ["ignore", "ignore", "pipe"] };
      const child = spawn("/usr/bin/time", [...timed, ...command], options);
      let errors = "";
      child.stderr.on("data", (chunk) => (errors += chunk));
      const [code] = await once(child, "close");
      if (code !== 0 || exchanges.length !== replies.length) throw new Error(`${command.join(" ")} failed: ${errors}`);
      return {
        startUpMs: exchanges[0].askedAt - startedAt,
        firstRequestBytes: exchanges[0].bytes,
        lastRequestBytes: exchanges.at(-1).bytes,
        turnMs: median(exchanges.slice(1).map(({ askedAt }, index) => askedAt - exchanges[index].answeredAt)),
        peakMiB: peakOf(readFileSync(report, "utf8")),
      };
    } finally {
      stop();
      await server.close();
    }
  });
}

/** When each request to a model had arrived whole, and when its reply had left. The mock's own time lies between. */
function timeExchanges() {
  const exchanges = [];
  const onRequest = ({ request, response }) => {
    if (request.method !== "POST" || request.url.includes("count_tokens")) return;
    const exchange = { bytes: Number(request.headers["content-length"]) };
    exchanges.push(exchange);
    request.prependOnceListener("end", () => (exchange.askedAt = performance.now()));
    response.once("finish", () => (exchange.answeredAt = performance.now()));
  };
  subscribe("http.server.request.start", onRequest);
  return { exchanges, stop: () => unsubscribe("http.server.request.start", onRequest) };
}

export function peakOf(report) {
  const bytes = /(\d+)\s+maximum resident/.exec(report)?.[1];
  return bytes ? bytes / 2 ** 20 : Number(report) / 1024;
}
