#!/usr/bin/env node
// Starts one of this package's programs. Node's loader for ES modules and V8's compiler would take half of the time to
// the first request, so a program is built as plain scripts, each with its compiled code beside it.
const { existsSync, readFileSync }: typeof import("node:fs") = require("node:fs");
const { Script }: typeof import("node:vm") = require("node:vm");
const { pathToFileURL }: typeof import("node:url") = require("node:url");

/** The build fills these in: the program's first chunk, and the one file that holds it and all that it needs at once. */
declare const ENTRY: string;
declare const PACK: string;

type Chunk = (module: { exports: unknown }, require: typeof load, importMetaUrl: string) => void;

const importMetaUrl = pathToFileURL(__filename).href;
const scripts = new Map<string, import("node:vm").Script>();
const modules = new Map<string, { exports: unknown }>();

function evaluate<Value>(name: string): Value {
  const path = __dirname + name.slice(1);
  // V8 passes over a cache that another version of Node made.
  const cachedData = existsSync(`${path}.cache`) ? readFileSync(`${path}.cache`) : undefined;
  const script = new Script(readFileSync(path, "utf8"), { filename: path, cachedData });
  scripts.set(path, script);
  return script.runInThisContext();
}

const packed = evaluate<Record<string, Chunk>>(PACK);

function load(name: string): unknown {
  if (!name.startsWith("./")) return require(name);
  const known = modules.get(name);
  if (known) return known.exports;
  const chunk = packed[name] ?? evaluate<Chunk>(name);
  const loading = { exports: {} };
  modules.set(name, loading);
  try {
    chunk(loading, load, importMetaUrl);
  } catch (error) {
    modules.delete(name);
    throw error;
  }
  return loading.exports;
}

module.exports = scripts;
load(ENTRY);
