// Joins the chunks that a program starts with into one script. There are over a hundred, and loading them apart, with
// a getter for each name that they share, is slow.
import { basename } from "node:path";
import { build } from "esbuild";
import { FOR_NODE } from "./bundle.mjs";

export const nameOf = (path) => `./${basename(path)}`;

/**
 * Returns an ES module that runs `entry`. Its export `chunks` has, by each joined chunk's name, a function that gives
 * the exports of that chunk to the chunks that load later. `texts` holds the text of every chunk, by name.
 */
export async function startScript(entry, { outputs }, texts) {
  const joined = importedAtOnce(entry, outputs);
  const imports = [];
  const table = joined.map((path, chunk) => {
    const names = outputs[path].exports.map((name, at) => ({ name, local: `chunk${chunk}_${at}` }));
    const specifier = JSON.stringify(nameOf(path));
    imports.push(`import { ${names.map(({ name, local }) => `${name} as ${local}`).join(", ")} } from ${specifier};`);
    const getters = names.map(({ name, local }) => `get ${name}() { return ${local}; }`);
    return `${specifier}: () => ({ __esModule: true, ${getters.join(", ")} })`;
  });
  const contents = [...imports, `export const chunks = { ${table.join(", ")} };`].join("\n");
  const { outputFiles } = await build({
    ...FOR_NODE,
    stdin: { contents },
    splitting: false,
    plugins: [fromMemory(texts)],
  });
  return outputFiles[0].text;
}

/** The entry, and every chunk that loads with it. */
function importedAtOnce(entry, outputs) {
  const paths = new Set([entry]);
  for (const path of paths) {
    for (const imported of outputs[path].imports) {
      if (imported.kind === "import-statement" && !imported.external) paths.add(imported.path);
    }
  }
  return [...paths];
}

function fromMemory(texts) {
  return {
    name: "chunks",
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /./ }, ({ path, kind }) => {
        const isJoined = kind === "import-statement" && texts.has(path);
        return isJoined ? { path, namespace: "chunk" } : { path, external: true };
      });
      onLoad({ filter: /./, namespace: "chunk" }, ({ path }) => ({ contents: texts.get(path) }));
    },
  };
}
