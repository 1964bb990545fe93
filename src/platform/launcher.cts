#!/usr/bin/env node
// Starts one of this package's programs. Node's loader for ES modules and V8's compiler would take half of the time to
// the first request, so a program is built as plain scripts, each with its compiled code beside it.
const { existsSync, readFileSync }: typeof import("node:fs") = require("node:fs");
const { Script }: typeof import("node:vm") = require("node:vm");
const { pathToFileURL }: typeof import("node:url") = require("node:url");

/** The build fills this in: the one script that holds the chunks with which the program starts. */
declare const START: string;

type Chunk = (module: { exports: unknown }, require: typeof load, importMetaUrl: string) => void;

const importMetaUrl = pathToFileURL(__filename).href;
const scripts = new Map<string, import("node:vm").Script>();
const modules = new Map<string, { exports: unknown }>();
/** Gives the exports of the chunks that are part of the start script. */
let started: Record<string, () => unknown> = {};

function compile(name: string): Chunk {
  const path = __dirname + name.slice(1);
  // V8 passes over a cache that another version of Node made.
  const cachedData = existsSync(`${path}.cache`) ? readFileSync(`${path}.cache`) : undefined;
  const script = new Script(readFileSync(path, "utf8"), { filename: path, cachedData });
  scripts.set(path, script);
  return script.runInThisContext();
}

function load(name: string): unknown {
  if (!name.startsWith("./")) return require(name);
  const known = modules.get(name);
  if (known) return known.exports;
  const loading = { exports: started[name]?.() ?? {} };
  modules.set(name, loading);
  try {
    if (!started[name]) compile(name)(loading, load, importMetaUrl);
  } catch (error) {
    modules.delete(name);
    throw error;
  }
  return loading.exports;
}

module.exports = scripts;
started = (load(START) as { chunks: typeof started }).chunks;
