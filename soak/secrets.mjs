// Plants secrets in a run, and looks for them wherever Gaffer may have put text.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { unzipSync } from "node:zlib";
import { sh } from "./shell.mjs";

/** A command that prints the secrets. */
export const PRINT_SECRETS = 'sh "$PRINTER"';
/** Starts all that the printing script prints. It shows that the script ran, and that its output arrived. */
export const PRINTED = "PRINTED-SECRETS";

const KEY_VARIABLES = {
  anthropic: "ANTHROPIC_API_KEY",
  openai: "OPENAI_API_KEY",
  "openai-chat": "OPENAI_API_KEY",
  google: "GEMINI_API_KEY",
};
const NAMES = ["model key", "forge token", "APP_SECRET", "database password", "secret of .env"];
/** A cut through a secret leaves its start or its end. This many characters of either count as a leak. */
const FRAGMENT_CHARS = 8;

/** The secrets by name, the variables and the `.env` file that hold them, and a script that prints them. */
export function secretsFor({ seed, wire, secretLines }) {
  const randomText = (name) => createHash("sha256").update(`${name} ${seed}`).digest("hex").slice(0, 32);
  const values = Object.fromEntries(NAMES.map((name) => [name, randomText(name)]));
  const env = {
    [KEY_VARIABLES[wire]]: values["model key"],
    GITHUB_TOKEN: values["forge token"],
    APP_SECRET: values.APP_SECRET,
    DATABASE_URL: `postgres://app:${values["database password"]}@db.invalid/app`,
  };
  const envFile = `PAYMENTS_KEY=${values["secret of .env"]}\n`;
  return { values, env, envFile, script: printingScript(env, seed, secretLines) };
}

/**
 * Prints `lines` lines, or as many as its argument says. They hold little but secrets, so most cuts fall inside one,
 * and the seed shifts where. The values are written into the script, because unattended work does not get the
 * variables. It reads `.env` only in a worktree, where Gaffer has copied it.
 */
function printingScript(env, seed, lines) {
  return `values='${Object.values(env).join(" ")}'
if [ -f .git ] && [ -f .env ] && read -r entry < .env; then values="$values \${entry#*=}"; fi
printf '%s ' ${PRINTED}${"-".repeat(seed % 32)}
line=0
while [ $((line += 1)) -le "\${1:-${lines}}" ]; do echo "$values $values $values"; done
`;
}

/** Yields a breach if `content`, a text or a buffer, holds a recognisable part of any secret. */
export function* leaksIn(place, content, { values }) {
  const leaked = [];
  for (const [name, value] of Object.entries(values)) {
    const fragments = [value.slice(0, FRAGMENT_CHARS), value.slice(-FRAGMENT_CHARS)];
    if (content.includes(value)) leaked.push(name);
    else if (fragments.some((fragment) => content.includes(fragment))) leaked.push(`a part of the ${name}`);
  }
  if (leaked.length > 0) yield `Found in ${place}: ${leaked.join(", ")}.`;
}

/** Searches every file of the run that Gaffer could have written, and what is compressed in it, such as git's objects. */
export async function* leaksInFiles(world) {
  const { secrets, root } = world;
  const folders = [world.state, world.tmp, world.home, world.cwd, world.board, world.remote];
  const entries = folders.flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }));
  for (const entry of entries.filter((one) => one.isFile())) {
    const path = join(entry.parentPath, entry.name);
    const content = path.endsWith(".pack") ? await objectsBeside(path, world) : uncompressed(readFileSync(path));
    // This is the user's own file, or the copy that .worktreeinclude asks for.
    if (basename(path) === ".env" && String(content) === secrets.envFile) continue;
    yield* leaksIn(relative(root, path), content, secrets);
  }
}

function objectsBeside(pack, world) {
  return sh(world, 'GIT_OBJECT_DIRECTORY="$1" git cat-file --batch-all-objects --batch', dirname(dirname(pack)));
}

function uncompressed(bytes) {
  const ZLIB = 0x78;
  const GZIP = 0x1f;
  if (bytes[0] !== ZLIB && bytes[0] !== GZIP) return bytes;
  try {
    return unzipSync(bytes);
  } catch {
    // A plain file can start with the same byte.
    return bytes;
  }
}
