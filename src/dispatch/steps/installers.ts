// Each ecosystem's own way to install what a project declares, for packages that no set-up installs.
import { readdirSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { isFolder, readText } from "../../platform/files/files.ts";
import { hasAny, isVirtualenv } from "../../platform/files/tool-folders.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { isOnPath } from "../../platform/program.ts";

export interface Command {
  words: string[];
  cwd: string;
  env?: Environment;
  /** What to call it in a message, if its words are too long for that. */
  name?: string;
}

/** What must be known of a folder of packages to make it again once it is gone. */
export interface PackageFolder {
  path: string;
  /** For a virtual environment: the command that makes an empty one, less its path. */
  makeVirtualenv?: string[];
  holdsGems?: boolean;
}

/** Files whose change can change what a set-up or an installer does. */
const MANIFEST = new RegExp(
  `(^|/)(${[
    String.raw`package\.json|package-lock\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|\.npmrc|\.yarnrc(\.yml)?`,
    String.raw`pyproject\.toml|setup\.(py|cfg)|Pipfile|environment\.ya?ml|[^/]*(requirements|constraints)[^/]*(/[^/]+)?\.(txt|in)`,
    String.raw`composer\.json|Gemfile|go\.(mod|sum|work)|Cargo\.toml|mix\.exs|Podfile|pubspec\.yaml|pom\.xml`,
    String.raw`(GNUm|[Mm])akefile|[Jj]ustfile|patches/.+|[^/]+\.(lockb?|gemspec|gradle(\.kts)?|csproj|tgz|whl)`,
  ].join("|")})$`,
);

export const isManifest = (path: string): boolean => MANIFEST.test(path);

const NODE_FOLDERS = ["node_modules", ".pnp.cjs"];
const NPM_FLAGS = "--prefer-offline --no-audit --no-fund";
const NODE_INSTALLS = {
  "pnpm-lock.yaml": "pnpm install --frozen-lockfile --prefer-offline",
  "yarn.lock": "yarn install --frozen-lockfile",
  "bun.lock": "bun install --frozen-lockfile",
  "bun.lockb": "bun install --frozen-lockfile",
  "package-lock.json": `npm ci ${NPM_FLAGS}`,
  "npm-shrinkwrap.json": `npm ci ${NPM_FLAGS}`,
};
const OTHER_INSTALLS = [
  { folder: "vendor", manifest: "composer.json", command: "composer install --no-interaction" },
  { folder: "vendor", manifest: "go.mod", command: "go mod vendor" },
  { folder: "deps", manifest: "mix.exs", command: "mix deps.get" },
  { folder: "Pods", manifest: "Podfile", command: "pod install" },
  { folder: ".terraform", manifest: ".terraform.lock.hcl", command: "terraform init -backend=false" },
];
const PYTHON_INSTALLS = {
  "uv.lock": "uv sync --locked --all-extras --all-groups",
  "poetry.lock": "poetry install --all-extras --no-interaction",
  "pdm.lock": "pdm sync -G :all",
  "Pipfile.lock": "pipenv sync --dev",
};
const REQUIREMENTS = /requirements.*\.txt$/;
const PYTHON_MANIFESTS = ["pyproject.toml", "setup.py", "requirements", ...Object.keys(PYTHON_INSTALLS)];
const TEST_EXTRAS = ["dev", "test", "tests", "testing"];

/** Installs the requirements in pyproject.toml. pip itself can do that only for a project that can be built. */
const INSTALL_PYPROJECT = `
import subprocess, sys
try:
    import tomllib
except ImportError:
    from pip._vendor import tomli as tomllib
with open("pyproject.toml", "rb") as file:
    manifest = tomllib.load(file)
project = manifest.get("project", {})
lists = [project.get("dependencies", []), *manifest.get("dependency-groups", {}).values()]
lists += [project.get("optional-dependencies", {}).get(extra, []) for extra in sys.argv[1:]]
wanted = [one for each in lists for one in each if isinstance(one, str)]
if wanted:
    sys.exit(subprocess.call([sys.executable, "-m", "pip", "install", "-q", "--", *wanted]))
`;

export function describeFolder(top: string, path: string, env: Environment): PackageFolder {
  const full = join(top, path);
  const venv = virtualenvAt(full);
  if (isVirtualenv(venv)) return { path, makeVirtualenv: virtualenvMaker(venv, env) };
  return {
    path,
    holdsGems: /(^|\/)vendor\/bundle$/.test(path) || (basename(path) === "vendor" && hasAny(full, ["bundle"])),
  };
}

/** The commands that reinstall a folder. None if no manifest declares its packages, or its tool fills it by itself. */
export function commandsFor(top: string, folder: PackageFolder, env: Environment): Command[] {
  const full = join(top, folder.path);
  const parent = dirname(full);
  const name = basename(full);
  if (folder.makeVirtualenv) return pythonCommands(top, virtualenvAt(full), folder.makeVirtualenv, env);
  if (NODE_FOLDERS.includes(name)) return nodeCommands(top, parent);
  const others = OTHER_INSTALLS.filter((one) => one.folder === name && hasAny(parent, [one.manifest]));
  const gems = folder.holdsGems ? ["bundle config set --local path vendor/bundle", "bundle install"] : [];
  const cwd = name === "bundle" ? dirname(parent) : parent;
  return [...others.map(({ command }) => command), ...gems].map((command) => ({ words: command.split(" "), cwd }));
}

/** A virtual environment that shares its folder with other files is listed by the path of its pyvenv.cfg. */
const virtualenvAt = (path: string) => (basename(path) === "pyvenv.cfg" ? dirname(path) : path);

/** From `folder` up to `top`. */
export function upTo(top: string, folder: string): string[] {
  return folder === top ? [top] : [folder, ...upTo(top, dirname(folder))];
}

function nodeCommands(top: string, folder: string): Command[] {
  if (!hasAny(folder, ["package.json"])) return [];
  const isWorkspace = (above: string) =>
    hasAny(above, ["pnpm-workspace.yaml"]) || /"workspaces"\s*:/.test(readText(join(above, "package.json")) ?? "");
  const hasLockFile = hasAny(folder, Object.keys(NODE_INSTALLS));
  const root = hasLockFile ? folder : (upTo(top, folder).find(isWorkspace) ?? folder);
  const locked = Object.entries(NODE_INSTALLS).find(([lockFile]) => hasAny(root, [lockFile]))?.[1];
  const unlocked = hasAny(root, ["pnpm-workspace.yaml"])
    ? "pnpm install --no-lockfile"
    : `npm install --no-package-lock ${NPM_FLAGS}`;
  return [{ words: (locked ?? unlocked).split(" "), cwd: root }];
}

/** The new environment is of the same kind as the old. */
function virtualenvMaker(venv: string, env: Environment): string[] {
  const settings = readText(join(venv, "pyvenv.cfg")) ?? "";
  const version = /^version(?:_info)? = (\d+\.\d+)/m.exec(settings)?.[1];
  const shared = /^include-system-site-packages = true/m.test(settings) ? ["--system-site-packages"] : [];
  if (/^uv = /m.test(settings) && isOnPath("uv", env))
    return ["uv", "venv", "--seed", "--allow-existing", "--python", version ?? "python3", ...shared];
  const python = version && isOnPath(`python${version}`, env) ? `python${version}` : "python3";
  if (/^virtualenv = /m.test(settings) && isOnPath("virtualenv", env)) return ["virtualenv", "-p", python, ...shared];
  return [python, "-m", "venv", ...shared];
}

function pythonCommands(top: string, venv: string, maker: string[], env: Environment): Command[] {
  const isProject = (folder: string) => hasAny(folder, PYTHON_MANIFESTS) || requirementFiles(folder).length > 0;
  const cwd = upTo(top, venv).find(isProject) ?? top;
  const place = `./${relative(cwd, venv)}`;
  const make = { words: [...maker, place], cwd };
  const locked = Object.entries(PYTHON_INSTALLS).find(
    ([lockFile, command]) => hasAny(cwd, [lockFile]) && isOnPath(command.split(" ")[0] ?? "", env),
  )?.[1];
  if (!locked) return [make, ...pipCommands(cwd, join(place, "bin/python"))];
  return [make, { words: locked.split(" "), cwd, env: { VIRTUAL_ENV: venv, UV_PROJECT_ENVIRONMENT: venv } }];
}

/** One command a file, since those for the docs and for the tests need not agree. */
function pipCommands(cwd: string, python: string): Command[] {
  const install = [`./${python}`, "-m", "pip", "install", "-q"];
  const commands: Command[] = requirementFiles(cwd).map((file) => ({ words: [...install, "-r", file], cwd }));
  const pyproject = readText(join(cwd, "pyproject.toml"));
  if (pyproject !== undefined) {
    const words = [`./${python}`, "-I", "-c", INSTALL_PYPROJECT, ...TEST_EXTRAS];
    commands.push({ words, cwd, name: "pip install (the requirements in pyproject.toml)" });
  }
  if (hasAny(cwd, ["setup.py"]) || /^\[(build-system|project)\]/m.test(pyproject ?? ""))
    commands.push({ words: [...install, "-e", `.[${TEST_EXTRAS.join(",")}]`], cwd });
  return commands;
}

function requirementFiles(project: string): string[] {
  const namesIn = (folder: string) =>
    isFolder(join(project, folder)) ? readdirSync(join(project, folder)).map((name) => join(folder, name)) : [];
  return [".", "requirements", "test", "tests"]
    .flatMap(namesIn)
    .filter((path) => REQUIREMENTS.test(path))
    .sort();
}
