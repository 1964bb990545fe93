// Each ecosystem's own way to install what a project declares: for a worktree with no set-up, and for packages that the
// set-up does not install.
import { basename, dirname, join, relative } from "node:path";
import { hasAny, isVirtualenv } from "../../../platform/files/tool-folders.ts";
import { gitTopOf } from "../../../platform/git/layout.ts";
import type { Environment } from "../../../platform/process/spawn.ts";
import { type Command, commandIn, type Ecosystem, textIn, upTo } from "./ecosystem.ts";
import { NODE, NODE_FOLDERS, nodeCommand, nodeRoot } from "./node.ts";
import { isPythonProject, PYTHON, pythonCommands, virtualenvMaker } from "./python.ts";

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

const OTHER_INSTALLS = [
  { folder: "vendor", manifest: "composer.json", command: "composer install --no-interaction" },
  { folder: "vendor", manifest: "go.mod", command: "go mod vendor" },
  { folder: "deps", manifest: "mix.exs", command: "mix deps.get" },
  { folder: "Pods", manifest: "Podfile", command: "pod install" },
  { folder: ".terraform", manifest: ".terraform.lock.hcl", command: "terraform init -backend=false" },
];
export const ECOSYSTEMS: readonly Ecosystem[] = [
  NODE,
  PYTHON,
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
