// The one list of dependency and cache folders. `toolFolder` looks at the disk, because a name that source could have,
// such as `build`, needs a second sign. The shorter lists are for callers that have only a name to go by.
import { lstatSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { wordList } from "../../core/util/text.ts";
import { isFolder, readStart, readText } from "./files.ts";

export type ToolFolder = "packages" | "cache";

/** Nobody keeps source in these, so they count as ignored whatever git's rules say. */
export const GENERATED_FOLDERS = ["node_modules", ".venv", "__pycache__", ".pytest_cache", ".dart_tool"];
/** What counts as ignored outside git, where there is seldom a .gitignore. */
export const GENERATED_OUTSIDE_GIT = [...GENERATED_FOLDERS, "venv", "target"];
/** These hold only other people's packages, and are too large to search before every command. */
export const PACKAGE_TREES = ["node_modules", "site-packages"];
const DEPENDENCY_PATH = /(^|\/)(node_modules|site-packages|\.?venv|\.dart_tool|\.fvm|\.yarn|vendor)(\/|$)/;

/** Whether a path that git ignores lies among installed packages. */
export const isDependency = (path: string): boolean => DEPENDENCY_PATH.test(path);

const names = (text: string) => new Set(wordList(text));

const PACKAGE_FOLDERS = names(`
  node_modules bower_components jspm_packages .pnpm-store .venv .tox .nox .eggs __pypackages__ .dart_tool .terraform`);
const CACHE_FOLDERS = names(`
  __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .ipynb_checkpoints .cache .vite .vite-temp .turbo
  .parcel-cache .next .nuxt .svelte-kit .nyc_output .gradle .stack-work dist-newstyle .zig-cache elm-stuff`);
const CACHE_FILE = /(^|\/)(\.coverage|\.eslintcache|\.stylelintcache|[^/]*\.tsbuildinfo)$/;
/** All that a virtual environment has at its top. */
const IN_VIRTUALENV = names("pyvenv.cfg bin include lib lib64 share etc man .gitignore .lock CACHEDIR.TAG");

/** A folder of this name is a tool's if one of these paths exists, relative to it. */
const SIGNS: Record<string, { kind: ToolFolder; paths: string[] }> = {
  vendor: { kind: "packages", paths: ["composer/installed.json"] },
  ".fvm": { kind: "packages", paths: ["flutter_sdk", "versions"] },
  deps: { kind: "packages", paths: ["../mix.exs"] },
  Pods: { kind: "packages", paths: ["Manifest.lock"] },
  target: { kind: "cache", paths: ["../Cargo.toml", "../pom.xml", "../build.sbt", "../project.clj"] },
  _build: { kind: "cache", paths: ["../mix.exs", "../dune-project", "../rebar.config", "doctrees"] },
  ".build": { kind: "cache", paths: ["../Package.swift"] },
  obj: { kind: "cache", paths: ["project.assets.json"] },
  coverage: { kind: "cache", paths: ["lcov.info", "coverage-final.json"] },
  htmlcov: { kind: "cache", paths: ["status.json"] },
};
const BUILD_MARKERS = ["CACHEDIR.TAG", ".rustc_info.json", "CMakeCache.txt", "meson-private"];
const BUILD_SOURCES = ["CMakeLists.txt", "meson.build"];
const GRADLE_FILES = ["../build.gradle", "../build.gradle.kts"];
/** Tests keep packages and reports that were written by hand. */
const FIXTURES = /(^|\/)(_*fixtures?_*|testdata)\//;
const NODE_RECEIPTS = [".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"];
const PYTHON_FOLDER = /\/(python|pypy)[\d.]+t?$/;
const SCRIPT_START_BYTES = 4096;

export const hasAny = (folder: string, paths: readonly string[]): boolean =>
  isFolder(folder) && paths.some((path) => isFolder(dirname(join(folder, path))) && exists(join(folder, path)));

const exists = (path: string) => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

export const isVirtualenv = (folder: string): boolean => hasAny(folder, ["pyvenv.cfg"]);

export const isCacheFile = (path: string): boolean => CACHE_FILE.test(path) && !FIXTURES.test(path);

export const isCacheName = (name: string): boolean => CACHE_FOLDERS.has(name);

/** What the folder at `path`, below `top`, holds. Undefined if that may be source. */
export function toolFolder(top: string, path: string): ToolFolder | undefined {
  const folder = join(top, path);
  const name = basename(path);
  const isFixture = FIXTURES.test(path);
  if (name === "node_modules" && isFixture && !hasAny(folder, NODE_RECEIPTS)) return undefined;
  if (PACKAGE_FOLDERS.has(name) || hasAny(folder, ["conda-meta"])) return "packages";
  if (name.endsWith(".egg-info") && !isFixture) return "packages";
  if (name === "bundle" && holdsGems(folder)) return "packages";
  if (isVirtualenv(folder)) return holdsOnlyVirtualenv(folder) ? "packages" : undefined;
  if (CACHE_FOLDERS.has(name)) return "cache";
  const sign = Object.hasOwn(SIGNS, name) && !isFixture ? SIGNS[name] : undefined;
  if (sign && hasAny(folder, sign.paths)) return sign.kind;
  if (hasAny(folder, BUILD_MARKERS) && !hasAny(folder, BUILD_SOURCES)) return "cache";
  return name === "build" && isFolder(folder) && isBuildOutput(folder) ? "cache" : undefined;
}

/** Bundler installs into `<engine>/<version>/`. */
function holdsGems(folder: string): boolean {
  if (!isFolder(folder)) return false;
  const versions = ["ruby", "jruby", "truffleruby"].flatMap((engine) => childrenOf(folder, engine));
  return versions.some((path) => hasAny(join(folder, path), ["gems", "specifications"]));
}

function holdsOnlyVirtualenv(folder: string): boolean {
  const hasUsualTop = readdirSync(folder).every((name) => IN_VIRTUALENV.has(name));
  return hasUsualTop && childrenOf(folder, "lib").every((path) => PYTHON_FOLDER.test(path));
}

/** As paths from `top`. It follows no link. */
function childrenOf(top: string, path: string): string[] {
  const isReal = lstatSync(join(top, path), { throwIfNoEntry: false })?.isDirectory();
  return isReal ? readdirSync(join(top, path)).map((name) => `${path}/${name}`) : [];
}

function isBuildOutput(folder: string): boolean {
  if (hasAny(folder, GRADLE_FILES)) return hasAny(folder, ["classes", "tmp", "intermediates"]);
  return readdirSync(folder).some((name) => name.startsWith("bdist."));
}

/** The parts of a virtual environment that shares its folder with other files, as after `python -m venv .`. */
export function virtualenvParts(folder: string): string[] {
  const isLink = (path: string) => lstatSync(join(folder, path), { throwIfNoEntry: false })?.isSymbolicLink();
  const isLauncher = (path: string) =>
    /^bin\/(python[\d.]*|[aA]ctivate([._]\w+)*)$/.test(path) ||
    (lstatSync(join(folder, path)).isFile() && readStart(join(folder, path), SCRIPT_START_BYTES).includes(folder));
  const libraries = ["lib", "lib64", "include"]
    .flatMap((name) => childrenOf(folder, name))
    .filter((path) => PYTHON_FOLDER.test(path));
  // A package's record names the programs and data that it put outside site-packages.
  const recorded = libraries
    .flatMap((library) => childrenOf(folder, `${library}/site-packages`))
    .filter((path) => path.endsWith(".dist-info"))
    .flatMap((path) => readText(join(folder, path, "RECORD"))?.match(/(?<=^\.\.\/\.\.\/\.\.\/)[^.,][^,]*/gm) ?? []);
  const launchers = childrenOf(folder, "bin").filter(isLauncher);
  return ["pyvenv.cfg", ...["lib64"].filter(isLink), ...libraries, ...recorded, ...launchers];
}

/** Compilers and test runners write to these among the installed packages. */
export const isCacheAmongPackages = (name: string) => isCacheName(name) || /^\.(tmp|vitest)/.test(name);
