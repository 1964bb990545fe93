// Which untracked files hold mere data, and whether the project names them.
import { posix } from "node:path";
import { fields, type Git } from "../../platform/git/git.ts";
import type { Trees } from "../../platform/git/trees/index.ts";
import { isManifest } from "../test-changes/mixed/mixed-files.ts";
import { roleFinder } from "../test-changes/roles.ts";

/** Code has too many endings to list, so these are the endings of what is no code. */
const DATA =
  /\.(json|jsonl|ndjson|txt|md|[ct]sv|log|out|pid|state|tmp|bak|orig|sw[op]|(db|sqlite3?)(-\w+)?|png|jpe?g|gif|pdf|zip|t?gz)$|^\.[\w-]+$/i;
/** Tools find these by themselves. */
const CONFIGURATION =
  /config|settings|requirements|constraints|^CMakeLists|[.-]lock\.|shrinkwrap|^\.(git|env)|^\..*(rc|ignore|versions?)(\.|$)|^(composer|deno|global)\.json$/i;

export function dataFinder(testFiles: readonly string[] = []): (path: string) => boolean {
  const roleOf = roleFinder(testFiles, []);
  return (path) => {
    const name = posix.basename(path);
    return DATA.test(name) && !CONFIGURATION.test(name) && !roleOf(path) && !isManifest(path);
  };
}

/** The files that are committed or staged. */
export async function trackedFiles(trees: Trees, git: Git): Promise<Set<string>> {
  if (!trees.inGit) return new Set();
  const head = await trees.resolve("HEAD");
  const committed = head ? (await trees.files(head)).map(({ path }) => path) : [];
  return new Set([...committed, ...fields(await git.run(["-c", "core.fsmonitor=false", "ls-files", "-z"]))]);
}

/** `by a check`: a check, test or definition has its name. `perhaps`: code has it, or anything has its folder's or a glob. */
type Naming = "by a check" | "perhaps" | undefined;

export async function namings(
  git: Git,
  paths: readonly string[],
  { commands, testFiles = [] }: { commands: readonly string[]; testFiles?: readonly string[] },
): Promise<(path: string) => Naming> {
  const roleOf = roleFinder(testFiles, []);
  const isData = dataFinder(testFiles);
  const hintsOf = (path: string) => {
    const folders = path.split("/").slice(0, -1);
    const ending = posix.extname(path);
    return [posix.basename(path), ...folders.slice(-1), ...(ending ? [`*${ending}`] : [])];
  };
  const input = [...new Set(paths.flatMap(hintsOf))].join("\n");
  const grep = ["-c", "core.fsmonitor=false", "grep", "--untracked", "--no-color", "--no-line-number", "--no-column"];
  const { stdout } = await git.attempt([...grep, "-IzoF", "-f", "-"], { input });
  const inChecks = new Set(commands);
  const anywhere = new Set(commands);
  for (const line of new Set(stdout.split("\n"))) {
    const [file = "", word] = line.split("\0");
    if (word === undefined || isData(file) || posix.basename(file).startsWith(".git")) continue;
    anywhere.add(word);
    if (roleOf(file)) inChecks.add(word);
  }
  const has = (texts: Set<string>, word: string) => [...texts].some((text) => text.includes(word));
  return (path) => {
    if (has(inChecks, posix.basename(path))) return "by a check";
    return hintsOf(path).some((hint) => has(anywhere, hint)) ? "perhaps" : undefined;
  };
}
