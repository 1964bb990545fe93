import { delimiter, extname, isAbsolute, join, resolve } from "node:path";
import { isFile } from "../../platform/files/files.ts";
import { isExecutable } from "../../platform/program.ts";
import type { ToolDependencies } from "../dependencies.ts";

export interface ServerSetting {
  command: string;
  args?: string[];
  extensionToLanguage: Record<string, string>;
  env?: Record<string, string>;
  initializationOptions?: unknown;
}

export interface LspConfig {
  /** From settings and plugins. They go before the defaults. */
  servers: Record<string, ServerSetting>;
  /** Whether a server may be taken from the project's own folders. */
  trusted: boolean;
}

export interface Server extends ServerSetting {
  name: string;
  /** The command that installs it. */
  install?: string;
}

const PYTHON = { ".py": "python", ".pyi": "python" };

const DEFAULTS: readonly Server[] = [
  {
    name: "typescript",
    command: "typescript-language-server",
    args: ["--stdio"],
    extensionToLanguage: {
      ".ts": "typescript",
      ".mts": "typescript",
      ".cts": "typescript",
      ".tsx": "typescriptreact",
      ".js": "javascript",
      ".mjs": "javascript",
      ".cjs": "javascript",
      ".jsx": "javascriptreact",
    },
    // Type acquisition downloads packages, and the syntax server answers before it knows the project.
    initializationOptions: { disableAutomaticTypingAcquisition: true, tsserver: { useSyntaxServer: "never" } },
    install: "npm install -g typescript-language-server typescript@6",
  },
  {
    name: "python",
    command: "pyright-langserver",
    args: ["--stdio"],
    extensionToLanguage: PYTHON,
    install: "npm install -g pyright",
  },
  { name: "basedpyright", command: "basedpyright-langserver", args: ["--stdio"], extensionToLanguage: PYTHON },
  { name: "pylsp", command: "pylsp", extensionToLanguage: PYTHON },
  {
    name: "go",
    command: "gopls",
    extensionToLanguage: { ".go": "go" },
    install: "go install golang.org/x/tools/gopls@latest",
  },
  {
    name: "rust",
    command: "rust-analyzer",
    extensionToLanguage: { ".rs": "rust" },
    install: "rustup component add rust-analyzer",
  },
  {
    name: "dart",
    command: "dart",
    args: ["language-server", "--protocol=lsp"],
    extensionToLanguage: { ".dart": "dart" },
    install: "the Dart or Flutter SDK, from dart.dev/get-dart",
  },
];

/** The servers that could handle a file, best first. One that the user named is never swapped for a default. */
export function candidatesFor({ servers }: LspConfig, path: string): Server[] {
  const handles = ({ extensionToLanguage }: Server) => extname(path) in extensionToLanguage;
  const own = Object.entries(servers).flatMap(([name, setting]) => [{ ...setting, name }].filter(handles));
  return own.length > 0 ? own : DEFAULTS.filter(handles);
}

/** The first installed server for a file, with its command made absolute. Throws with what to install. */
export function serverFor({ cwd, env }: ToolDependencies, config: LspConfig, path: string): Server {
  const candidates = candidatesFor(config, path);
  const [preferred] = candidates;
  if (!preferred) {
    throw new Error(`No language server is known for ${extname(path) || path}. Add one to lspServers in settings.`);
  }
  const inProject = [join(cwd, "node_modules/.bin"), join(cwd, ".venv/bin")];
  const onPath = (env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const find = (command: string, folders: string[]) =>
    (command.includes("/") ? [cwd] : folders)
      .map((folder) => resolve(folder, command))
      .find((path) => isExecutable(path) && isFile(path));
  for (const server of candidates) {
    const command = find(server.command, config.trusted ? [...inProject, ...onPath] : onPath);
    if (command) return { ...server, command };
  }
  const way = find(preferred.command, inProject)
    ? `The project has a copy, which is used once the user runs "gaffer trust".`
    : preferred.install
      ? `Install it: ${preferred.install}`
      : `Install it, or correct lspServers.${preferred.name} in settings.`;
  throw new Error(`The language server ${preferred.command} is not on PATH. ${way}`);
}
