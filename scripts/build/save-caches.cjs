// Loaded before a program. When that ends, this stores the code that V8 has compiled for each of its chunks.
const { renameSync, writeFileSync } = require("node:fs");

process.on("exit", () => {
  for (const [path, script] of require.cache[process.argv[1]].exports) {
    writeFileSync(`${path}.${process.pid}`, script.createCachedData());
    renameSync(`${path}.${process.pid}`, `${path}.cache`);
  }
});
