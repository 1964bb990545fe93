// uv, Poetry, PDM, Pipenv and pip, each into a virtual environment.
import { readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { isFolder, readText } from "../../../platform/files/files.ts";
import { hasAny } from "../../../platform/files/tool-folders.ts";
import type { Environment } from "../../../platform/process/spawn.ts";
import { isOnPath } from "../../../platform/program.ts";
import { detectCheck } from "../../../verification/index.ts";
import { type Command, commandIn, type Ecosystem, textIn, upTo } from "./ecosystem.ts";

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

export const PYTHON: Ecosystem = {
  manifests: PYTHON_MANIFESTS,
  lockFiles: [...PYTHON_LOCK_FILES, "requirements.txt"],
  rootOf: (top, folder) =>
    upTo(top, folder).find((above) => textIn(above, "pyproject.toml").includes("[tool.uv.workspace]")) ?? folder,
  commands: newVirtualenvCommands,
};

/** The new environment is of the same kind as the old. */
export function virtualenvMaker(venv: string, env: Environment): string[] {
  const settings = readText(join(venv, "pyvenv.cfg")) ?? "";
  const version = /^version(?:_info)? = (\d+\.\d+)/m.exec(settings)?.[1];
  const shared = /^include-system-site-packages = true/m.test(settings) ? ["--system-site-packages"] : [];
  if (/^uv = /m.test(settings) && isOnPath("uv", env))
    return ["uv", "venv", "--seed", "--allow-existing", "--python", version ?? "python3", ...shared];
  const python = version && isOnPath(`python${version}`, env) ? `python${version}` : "python3";
  if (/^virtualenv = /m.test(settings) && isOnPath("virtualenv", env)) return ["virtualenv", "-p", python, ...shared];
  return [python, "-m", "venv", ...shared];
}

export const isPythonProject = (folder: string) =>
  hasAny(folder, PYTHON_MANIFESTS) || requirementFiles(folder).length > 0;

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

export function pythonCommands(cwd: string, venv: string, maker: string[], env: Environment): Command[] {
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
