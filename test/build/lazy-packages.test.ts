// The other tests import the source, where Node resolves packages. Users get the bundles.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { FOR_NODE } from "../../scripts/build/bundle.mjs";
import { chunkNameOf } from "../../scripts/build/lazy-packages.mjs";

const root = fileURLToPath(new URL("../..", import.meta.url));
const read = (path) => readFileSync(path, "utf8");

const BUILDS = {
  bin: {
    sources: ["cli/main.ts", "sdk/remote/main.ts"],
    entries: () => readdirSync(join(root, "dist/bin")).filter((name) => name.endsWith(".cjs")),
  },
  lib: {
    sources: ["sdk/index.ts", "dispatch/index.ts", "testing/index.ts", "providers/ai-sdk/index.ts"],
    entries: () => ["index.js", "dispatch.js", "testing.js", "ai-sdk.js"],
  },
};

/** The files, and all that they import. `dist` also holds chunks of earlier builds, which must not count. */
function reachable(files, imports) {
  const found = new Set(files);
  for (const file of found) {
    for (const [, name] of read(file).matchAll(imports)) found.add(resolve(dirname(file), name));
  }
  return [...found];
}

/** Each package that a file imports lazily, with the names that it takes. */
function lazyImportsOf(file) {
  const text = read(file).replace(/^import type [^;]*;|typeof import\("[^"]*"\)/gm, "");
  const imports = [...text.matchAll(/(?:\{([^{}]*)\} = await )?import\("([^."][^"]*)"\)(?:\)\.(\w+))?/g)];
  return imports
    .filter(([, , specifier]) => !isBuiltin(specifier))
    .map(([, pattern, specifier, member]) => {
      const names = member ? [member] : pattern?.split(",").flatMap((part) => /\w+/.exec(part) ?? []);
      expect(names, `${file} must take names from ${specifier} at once, so that they can be checked`).toBeDefined();
      return { specifier, names };
    });
}

test.each(Object.keys(BUILDS))(
  "every lazily imported package has what the source takes from it, in dist/%s",
  (build) => {
    const { sources, entries } = BUILDS[build];
    const folder = join(root, "dist", build);
    const sourceFiles = reachable(
      sources.map((name) => join(root, "src", name)),
      /(?:^(?:import|export) (?!type )[^;]*?from |(?<!typeof )import\()"(\.[^"]*\.ts)"/gm,
    );
    const chunks = reachable(
      entries().map((name) => join(folder, name)),
      /"(\.\/[\w.-]+-(?:[A-Z\d]{8}|start-\w{8})\.js)"/g,
    );
    const wanted = sourceFiles.flatMap(lazyImportsOf).map(({ specifier, names }) => {
      const chunk = chunks.find((path) => path.startsWith(join(folder, `${chunkNameOf(specifier)}-`)));
      const isExternal = FOR_NODE.external.some((name) => `${specifier}/`.startsWith(`${name}/`));
      expect(chunk ?? isExternal, `${specifier} has no chunk`).toBeTruthy();
      return { specifier, names, module: chunk ? `.${chunk.slice(folder.length)}` : specifier };
    });
    expect(wanted.map(({ specifier }) => specifier)).toContain("yaml");

    const probe = fileURLToPath(new URL("probe.mjs", import.meta.url));
    const output = execFileSync(process.execPath, [probe, folder, JSON.stringify(wanted)], { encoding: "utf8" });
    const found = JSON.parse(output);
    expect(found).toHaveLength(wanted.flatMap(({ names }) => names).length);
    for (const { name, inBuild, inNode } of found) {
      expect(inNode, name).not.toBe("undefined");
      expect(inBuild, name).toBe(inNode);
    }
  },
);
