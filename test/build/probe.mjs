// Loads packages as a build does, and as Node does for the source. Prints the type of each wanted name in both.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";

const folder = process.argv[2];
const wanted = JSON.parse(process.argv[3]);

/** The CLI's own loader, taken from the launcher in place of starting the program. */
function launcherLoad() {
  const path = join(folder, "cli.cjs");
  const source = readFileSync(path, "utf8")
    .replace(/^#!.*/, "")
    .replace(/started = load\(.*/, "return load;");
  return new Function("require", "module", "__filename", "__dirname", source)(createRequire(path), {}, path, folder);
}

const libraryLoad = (name) => import(name.startsWith("./") ? pathToFileURL(join(folder, name)) : name);
const load = basename(folder) === "bin" ? launcherLoad() : libraryLoad;

const found = [];
for (const { specifier, names, module } of wanted) {
  const built = await load(module);
  const original = await import(specifier);
  for (const name of names) {
    found.push({ name: `${specifier}: ${name}`, inBuild: typeof built[name], inNode: typeof original[name] });
  }
}
console.log(JSON.stringify(found));
