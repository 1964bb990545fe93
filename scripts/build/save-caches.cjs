// Loaded before a program, to store the code that V8 has compiled for each of its scripts.
// Those of the start are stored at the first request, since code that runs only later would slow every start.
const { subscribe, unsubscribe } = require("node:diagnostics_channel");
const { renameSync, writeFileSync } = require("node:fs");

const REQUEST = "http.client.request.start";
const saved = new Set();

function saveNew() {
  unsubscribe(REQUEST, saveNew);
  for (const [path, script] of require.cache[process.argv[1]].exports) {
    if (saved.has(path)) continue;
    saved.add(path);
    writeFileSync(`${path}.${process.pid}`, script.createCachedData());
    renameSync(`${path}.${process.pid}`, `${path}.cache`);
  }
}

subscribe(REQUEST, saveNew);
process.on("exit", saveNew);
