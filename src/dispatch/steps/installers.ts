// Each ecosystem's own way to install what a project declares: for a worktree with no set-up, and for packages that the
// set-up does not install.
import { readdirSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { isFolder, readText } from "../../platform/files/files.ts";
import { hasAny, isVirtualenv } from "../../platform/files/tool-folders.ts";
import { gitTopOf } from "../../platform/git/layout.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { isOnPath } from "../../platform/program.ts";
import { detectCheck } from "../../verification/index.ts";

export interface Command {
  words: string[];
  cwd: string;
  env?: Environment;
  /** What to call it in a message, if its words are too long for that. */
  name?: string;
  /** The checks may well pass without it, so its failure is only worth a warning. */
  isOptional?: boolean;
}

export interface Ecosystem {
  /** A folder with one of these files is a project. */
  manifests: string[];
  /** These show that a folder below the working folder is installed by itself. */
  lockFiles: string[];
  /** Where the project in `folder` is installed, if that can be a workspace above it. */
  rootOf?(top: string, folder: string): string;
  /** None if the project declares nothing to install. */
  commands(root: string, env: Environment): Command[];
  /** It only fills the tool's own cache, as the checks would do too, and is too slow to run again for them. */
  onlyFetches?: true;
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
const NODE_MANAGERS = [
  {
    name: "pnpm",
    lockFiles: ["pnpm-lock.yaml"],
    locked: "install --frozen-lockfile --prefer-offline",
    unlocked: "install --no-lockfile --prefer-offline",
  },
  { name: "yarn", lockFiles: ["yarn.lock"], locked: "install --frozen-lockfile", unlocked: "install --no-lockfile" },
  {
    name: "bun",
    lockFiles: ["bun.lock", "bun.lockb"],
    locked: "install --frozen-lockfile",
    unlocked: "install --no-save",
  },
  {
    name: "npm",
    lockFiles: ["package-lock.json", "npm-shrinkwrap.json"],
    locked: `ci ${NPM_FLAGS}`,
    unlocked: `install --no-package-lock ${NPM_FLAGS}`,
  },
] as const;
/** Yarn 2 and later. */
const YARN_BERRY = { locked: "install --immutable", unlocked: "install --no-immutable" };
const NODE_LOCK_FILES = NODE_MANAGERS.flatMap(({ lockFiles }) => lockFiles);
/** In package.json: a list of packages that is not empty, or a script that an installation runs. */
const NODE_NEEDS = /"(workspaces|(pre|post)?install|prepare)"\s*:|[dD]ependencies"\s*:\s*\{\s*"/;

const OTHER_INSTALLS = [
  { folder: "vendor", manifest: "composer.json", command: "composer install --no-interaction" },
  { folder: "vendor", manifest: "go.mod", command: "go mod vendor" },
  { folder: "deps", manifest: "mix.exs", command: "mix deps.get" },
  { folder: "Pods", manifest: "Podfile", command: "pod install" },
  { folder: ".terraform", manifest: ".terraform.lock.hcl", command: "terraform init -backend=false" },
];
const PYTHON_INSTALLS = {
  "uv.lock": "uv sync --locked --all-packages --all-extras --all-groups",
  "poetry.lock": "poetry install --all-extras --no-interaction",
  "pdm.lock": "pdm sync -G :all",
  "Pipfile.lock": "pipenv sync --dev",
};
const PYTHON_LOCK_FILES = Object.keys(PYTHON_INSTALLS);
const USUAL_REQUIREMENTS = [
  "requirements.txt",
  "requirements-dev.txt",
  "dev-requirements.txt",
  "test-requirements.txt",
];
const PYTHON_MANIFESTS = ["pyproject.toml", "setup.py", "requirements", ...USUAL_REQUIREMENTS, ...PYTHON_LOCK_FILES];
const REQUIREMENTS = /requirements.*\.txt$/;
/** Any other file is for the docs, for production or for another platform, and often cannot be installed. */
const NEEDED_REQUIREMENTS = /^(requirements\.txt|.*\b(base|common|dev|tests?|testing)\b.*)$/;
const TEST_EXTRAS = ["dev", "test", "tests", "testing"];
export const VIRTUALENV = ".venv";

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

export const ECOSYSTEMS: readonly Ecosystem[] = [
  {
    manifests: ["package.json"],
    lockFiles: NODE_LOCK_FILES,
    rootOf: nodeRoot,
    commands: (root, env) =>
      NODE_NEEDS.test(textIn(root, "package.json")) || isNodeWorkspace(root) ? [nodeCommand(root, env)] : [],
  },
  {
    manifests: PYTHON_MANIFESTS,
    lockFiles: [...PYTHON_LOCK_FILES, "requirements.txt"],
    rootOf: (top, folder) =>
      upTo(top, folder).find((above) => textIn(above, "pyproject.toml").includes("[tool.uv.workspace]")) ?? folder,
    commands: newVirtualenvCommands,
  },
  {
    manifests: ["Cargo.toml"],
    lockFiles: ["Cargo.lock"],
    commands: (root) =>
      /dependencies|\[workspace/.test(textIn(root, "Cargo.toml")) ? [commandIn(root, "cargo fetch")] : [],
  },
  {
    manifests: ["go.mod"],
    lockFiles: ["go.sum"],
    commands: (root) =>
      /^require\b/m.test(textIn(root, "go.mod")) && !hasAny(root, ["vendor/modules.txt"])
        ? [commandIn(root, "go mod download")]
        : [],
  },
  {
    manifests: ["pom.xml"],
    lockFiles: [],
    commands: (root) => jvmCommands(root, "mvn", "mvnw", "--batch-mode --quiet dependency:resolve"),
    onlyFetches: true,
  },
  {
    manifests: ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
    lockFiles: [],
    commands: (root) => jvmCommands(root, "gradle", "gradlew", "--no-daemon --quiet dependencies"),
    onlyFetches: true,
  },
  { manifests: ["pubspec.yaml"], lockFiles: ["pubspec.lock"], commands: pubCommands },
];

const textIn = (folder: string, name: string) => orUndefined(() => readText(join(folder, name))) ?? "";

const commandIn = (cwd: string, text: string): Command => ({ words: text.split(" "), cwd });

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
  if (folder.makeVirtualenv) {
    const venv = virtualenvAt(full);
    return pythonCommands(upTo(top, venv).find(isPythonProject) ?? top, venv, folder.makeVirtualenv, env);
  }
  if (NODE_FOLDERS.includes(name))
    return hasAny(parent, ["package.json"]) ? [nodeCommand(nodeRoot(top, parent), env)] : [];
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

const isNodeWorkspace = (folder: string) =>
  hasAny(folder, ["pnpm-workspace.yaml"]) || /"workspaces"\s*:/.test(textIn(folder, "package.json"));

function nodeRoot(top: string, folder: string): string {
  return hasAny(folder, NODE_LOCK_FILES) ? folder : (upTo(top, folder).find(isNodeWorkspace) ?? folder);
}

/** The manager that package.json names, else that of a lock file, and of several lock files one that is installed. */
function nodeCommand(root: string, env: Environment): Command {
  const [pnpm, , , npm] = NODE_MANAGERS;
  const [, declared, version] = /"packageManager"\s*:\s*"(\w+)@(\d+)/.exec(textIn(root, "package.json")) ?? [];
  const withLockFile = NODE_MANAGERS.filter(({ lockFiles }) => hasAny(root, lockFiles));
  const manager =
    NODE_MANAGERS.find(({ name }) => name === declared) ??
    withLockFile.find(({ name }) => isOnPath(name, env)) ??
    withLockFile[0] ??
    (hasAny(root, ["pnpm-workspace.yaml"]) ? pnpm : npm);
  const isBerry = manager.name === "yarn" && (Number(version) > 1 || /^__metadata:/m.test(textIn(root, "yarn.lock")));
  const { locked, unlocked } = isBerry ? YARN_BERRY : manager;
  return commandIn(root, `${manager.name} ${withLockFile.includes(manager) ? locked : unlocked}`);
}

/** Both tools fetch what a build needs as it runs, and cannot resolve a module's siblings before those are built. */
function jvmCommands(root: string, tool: string, wrapper: string, task: string): Command[] {
  const holder = upTo(gitTopOf(root) ?? root, root).find((folder) => hasAny(folder, [wrapper]));
  const start = holder ? ["sh", relative(root, join(holder, wrapper))] : [tool];
  return [{ words: [...start, ...task.split(" ")], cwd: root, isOptional: true }];
}

function pubCommands(root: string): Command[] {
  const pubspec = textIn(root, "pubspec.yaml");
  if (!/^(\w*dependencies|workspace):/m.test(pubspec)) return [];
  const tool = /^\s+sdk:\s*["']?flutter\b/m.test(pubspec) ? "flutter" : "dart";
  return [commandIn(root, `${hasAny(root, [".fvmrc", ".fvm/fvm_config.json"]) ? "fvm " : ""}${tool} pub get`)];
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

const isPythonProject = (folder: string) => hasAny(folder, PYTHON_MANIFESTS) || requirementFiles(folder).length > 0;

/** The tool that a Python project's lock file needs, if it is not installed. pip then stands in for it. */
export function missingPythonTool(project: string, env: Environment): string | undefined {
  if (lockedPythonInstall(project, env)) return undefined;
  return Object.entries(PYTHON_INSTALLS)
    .find(([lockFile]) => hasAny(project, [lockFile]))?.[1]
    .split(" ")[0];
}

function lockedPythonInstall(project: string, env: Environment): string | undefined {
  const install = Object.entries(PYTHON_INSTALLS).find(
    ([lockFile, command]) => hasAny(project, [lockFile]) && isOnPath(command.split(" ")[0] ?? "", env),
  )?.[1];
  // uv refuses to install together the extras or groups that a project declares as conflicting.
  const hasConflicts = /^conflicts = /m.test(textIn(project, "uv.lock"));
  return hasConflicts ? install?.replace(" --all-extras --all-groups", "") : install;
}

/** Many projects run their tests with pytest and declare it nowhere, or only for tox. */
function newVirtualenvCommands(cwd: string, env: Environment): Command[] {
  const locked = lockedPythonInstall(cwd, env);
  const declares = /^\[(build-system|project|dependency-groups|tool\.poetry)\]/m.test(textIn(cwd, "pyproject.toml"));
  if (!locked && !declares && !hasAny(cwd, ["setup.py"]) && requirementFiles(cwd).length === 0) return [];
  const usesUv = locked?.startsWith("uv ");
  const maker = usesUv ? ["uv", "venv", "--allow-existing"] : ["python3", "-m", "venv"];
  const pip = usesUv ? `uv pip install -q --python ${VIRTUALENV}` : `${VIRTUALENV}/bin/python -m pip install -q`;
  const shell = (name: string, script: string): Command => ({ words: ["/bin/sh", "-c", script], cwd, name });
  const addPytest = shell("pip install pytest", `test -e ${VIRTUALENV}/bin/pytest || ${pip} pytest`);
  return [
    ...pythonCommands(cwd, join(cwd, VIRTUALENV), maker, env),
    shell(`ignore ${VIRTUALENV}`, `echo '*' > ${VIRTUALENV}/.gitignore`),
    ...(detectCheck(cwd, env)?.endsWith("pytest") ? [{ ...addPytest, isOptional: true }] : []),
  ];
}

function pythonCommands(cwd: string, venv: string, maker: string[], env: Environment): Command[] {
  const place = `./${relative(cwd, venv)}`;
  const make = { words: [...maker, place], cwd };
  const locked = lockedPythonInstall(cwd, env);
  if (!locked) return [make, ...pipCommands(cwd, join(place, "bin/python"))];
  // Poetry would ask the desktop's keyring for logins, which the sandbox hides.
  const variables = { VIRTUAL_ENV: venv, UV_PROJECT_ENVIRONMENT: venv, POETRY_KEYRING_ENABLED: "false" };
  return [make, { ...commandIn(cwd, locked), env: variables }];
}

/** One command a file, since those for the docs and for the tests need not agree. */
function pipCommands(cwd: string, python: string): Command[] {
  const install = [`./${python}`, "-m", "pip", "install", "-q"];
  const commands: Command[] = requirementFiles(cwd).map((file) => ({
    words: [...install, "-r", file],
    cwd,
    isOptional: !NEEDED_REQUIREMENTS.test(file.replaceAll("_", "-")),
  }));
  const pyproject = textIn(cwd, "pyproject.toml");
  if (/^\[(project|dependency-groups)\]/m.test(pyproject)) {
    const words = [`./${python}`, "-I", "-c", INSTALL_PYPROJECT, ...TEST_EXTRAS];
    commands.push({ words, cwd, name: "pip install (the requirements in pyproject.toml)" });
  }
  // An application lists its requirements under [project] too, and need not be a package that can be built.
  const isPackage =
    hasAny(cwd, ["setup.py"]) ||
    (/^\[build-system\]/m.test(pyproject) && !/^package-mode\s*=\s*false/m.test(pyproject));
  if (isPackage || /^\[project\]/m.test(pyproject))
    commands.push({ words: [...install, "-e", `.[${TEST_EXTRAS.join(",")}]`], cwd, isOptional: !isPackage });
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
