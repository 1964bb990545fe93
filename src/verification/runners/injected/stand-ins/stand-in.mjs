// What the stand-ins for `go test` and `cargo test` share. Each runs the real program, and reports what it printed.
import { spawn } from "node:child_process";
import { appendFileSync, readFileSync } from "node:fs";
import { constants } from "node:os";
import { createInterface } from "node:readline";
import { crc32 } from "node:zlib";

const LAST_OUTPUT_MS = 1000;

/** A fault in reporting must not end the tests. */
function guarded(action) {
  return (value) => {
    try {
      action(value);
    } catch {}
  };
}

/** Opens the report. A runner that one of the tests starts will then open none. */
export function openReport(runner, argv) {
  const request = JSON.parse(readFileSync(new URL(`${runner}.json`, import.meta.url), "utf8"));
  const write = guarded((record) => {
    appendFileSync(new URL(`${runner}-${process.pid}.jsonl`, import.meta.url), `${JSON.stringify(record)}\n`);
  });
  // The options are meant for the tests, and not for this script.
  const options = (process.env.GAFFER_NODE_OPTIONS ?? "").replace(request.preload, "").trim();
  if (options) process.env.NODE_OPTIONS = options;
  else delete process.env.NODE_OPTIONS;
  delete process.env.GAFFER_NODE_OPTIONS;
  const known = new Set(request.variables);
  const env = Object.fromEntries(Object.entries(process.env).filter((entry) => !known.has(crc32(entry.join("=")))));
  delete process.env[request.mark];
  return {
    only: request.only,
    addLaunch: () => write({ launch: { argv, cwd: process.cwd(), env } }),
    add: (test) => write({ test }),
  };
}

/** Resolves to the exit code. A stream with no listener is passed through. */
export function run([program, ...args], { onOutput, onError, env } = {}) {
  const stdio = ["inherit", onOutput ? "pipe" : "inherit", onError ? "pipe" : "inherit"];
  const child = spawn(program, args, { stdio, env: { ...process.env, ...env } });
  if (onOutput) createInterface(child.stdout).on("line", guarded(onOutput));
  if (onError) createInterface(child.stderr).on("line", guarded(onError));
  const signals = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];
  const passOn = (signal) => child.kill(signal);
  for (const signal of signals) process.on(signal, passOn);
  // A server that a test has left running would keep the pipes open.
  const stopReading = () => {
    child.stdout?.destroy();
    child.stderr?.destroy();
  };
  child.on("exit", () => setTimeout(setImmediate, LAST_OUTPUT_MS, stopReading).unref());
  return new Promise((resolve) => {
    child.on("error", () => resolve(127));
    child.on("close", (code, signal) => {
      for (const name of signals) process.off(name, passOn);
      resolve(code ?? 128 + constants.signals[signal]);
    });
  });
}

export function parseJson(line) {
  try {
    return line.startsWith("{") ? JSON.parse(line) : undefined;
  } catch {
    return undefined;
  }
}

export function readSource(path) {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return undefined;
  }
}

// As in `go test | head`, the reader may leave early.
process.stdout.on("error", () => {});
