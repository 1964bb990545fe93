// esbuild cannot see the names that a CommonJS package exports. Behind `await import()` such a package becomes a chunk
// with only a default export, though Node and the types both give it named ones. This plugin spells the names out.
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

const NAMESPACE = "lazy-package";

/** The name of the chunk that stands for a package, without its hash. */
export const chunkNameOf = (specifier) => `package_${specifier.replace(/\W/g, "_")}`;

export const lazyPackages = {
  name: NAMESPACE,
  setup({ onResolve, onLoad, resolve }) {
    onResolve({ filter: /^[^./]/ }, async ({ path, kind, resolveDir }) => {
      if (kind !== "dynamic-import") return undefined;
      const found = await resolve(path, { kind: "import-statement", resolveDir });
      if (found.external || found.errors.length > 0) return undefined;
      return { namespace: NAMESPACE, path: chunkNameOf(path), pluginData: found.path };
    });
    onLoad({ filter: /./, namespace: NAMESPACE }, async ({ pluginData: file }) => ({
      contents: await reexportsOf(file),
      resolveDir: process.cwd(),
    }));
  },
};

async function reexportsOf(file) {
  const from = JSON.stringify(file);
  const { metafile } = await build({
    entryPoints: [file],
    metafile: true,
    write: false,
    logLevel: "error",
    format: "esm",
  });
  if (Object.values(metafile.inputs)[0].format !== "cjs") {
    const hasDefault = Object.values(metafile.outputs)[0].exports.includes("default");
    return `export * from ${from}; ${hasDefault ? `export { default } from ${from};` : ""}`;
  }
  const names = Object.keys(await import(pathToFileURL(file))).filter((name) => !/^(default|__esModule)$/.test(name));
  const named = names.map((name, index) => {
    const quoted = JSON.stringify(name);
    return `const value${index} = all[${quoted}]; export { value${index} as ${quoted} };`;
  });
  return [`const all = require(${from}); export default all;`, ...named].join("\n");
}
