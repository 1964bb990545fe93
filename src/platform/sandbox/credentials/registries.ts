// The package managers' files and variables. They hold logins, but also the address of a company's mirror.
import { join } from "node:path";
import { wordList } from "../../../core/util/text.ts";
import { onlyAbsolute, pathsIn } from "../../files/files.ts";
import type { Environment } from "../../process/spawn.ts";
import { configFolders } from "../../secrets/locations.ts";
import { mayNameLogin } from "../../secrets/names.ts";
import { withoutLogins } from "../../secrets/urls.ts";
import { userHome } from "../../state/state.ts";
import { type Cleaner, textOf } from "./clean-copy.ts";

export interface RegistryFile {
  path: string;
  /** Returns the file's text without its logins. A file that has no cleaner is hidden. */
  clean?: Cleaner;
}

/** Lines are kept only if they are known to be harmless, since a login can have any name. */
function keeping(harmless: RegExp): Cleaner {
  return (text) => {
    const kept = text.split("\n").filter((line) => harmless.test(line) && !mayNameLogin(line.split(/[=:]/)[0] ?? ""));
    return withoutLogins(`${kept.join("\n")}\n`);
  };
}

/** Drops only the lines that look like logins. For formats that would break if only known lines were kept. */
const dropping: Cleaner = (text) => withoutLogins(text.replace(/^.*\n?/gm, (line) => (isLogin(line) ? "" : line)));
const isLogin = (line: string) => !/^\s*\[/.test(line) && mayNameLogin(line.replace(/\w+:\/\/[^\s"']+/g, ""));

const NPM = keeping(
  /^\s*"?(@[\w.-]+:)?(registry|(https-|no-?)?proxy|cafile|strict-ssl|cache|store-dir|prefix|ignore-scripts|legacy-peer-deps|engine-strict|save-[a-z]+|fetch-[a-z-]+|min(imum)?-release-age|audit|fund)"?[\s=]/,
);
const YARN = keeping(/^(npmRegistryServer|https?Proxy|httpsCaFilePath|enable\w+|nodeLinker|(cache|global)Folder):/);
const PIP = keeping(/^\s*\[\w+\]|^[a-z_-]+\s*[=:]|^\s+(https?:\/\/\S+|[\w-]+(\.[\w-]+)+)\s*$/);
const GRADLE = keeping(
  /^\s*(org\.gradle\.(?!project\.)[\w.-]+|systemProp\.https?\.(proxyHost|proxyPort|nonProxyHosts))\s*[=:]/,
);
/** Bundler keeps a login under its host's name, in which each dot is two underscores. */
const BUNDLER = keeping(/^---|^BUNDLE_(MIRROR__\S+|(?!\S*__)[A-Z_]+): /);
const GEM = keeping(/^---|^(gem|install|update|:sources):|^\s*- https?:/);

function keepingElements(root: string, names: string[]): Cleaner {
  return (text) => {
    const live = text.replace(/<!--[\s\S]*?-->/g, "");
    const kept = names.flatMap((name) => new RegExp(`<${name}>[\\s\\S]*?</${name}>`).exec(live)?.[0] ?? []);
    return withoutLogins(`<${root}>\n${kept.join("\n")}\n</${root}>\n`);
  };
}
const MAVEN = keepingElements("settings", ["localRepository", "mirrors"]);
const NUGET = keepingElements("configuration", ["packageSources", "packageSourceMapping"]);
const EMPTY: Cleaner = () => "";
const EMPTY_JSON: Cleaner = () => "{}\n";

const ONLY_LOGINS_AT_HOME = wordList(`
  .pypirc .gem/credentials .local/share/gem/credentials .m2/settings-security.xml .ivy2/.credentials .sbt/.credentials
  .lein/credentials.clj.gpg .hex/hex.config .pub-cache/credentials.json .local/share/uv/credentials .jfrog`);
const ONLY_LOGINS_IN_CONFIG = wordList("dart/pub-credentials.json dart/pub-tokens.json");

export function registryFiles(env: Environment): RegistryFile[] {
  const home = userHome(env);
  const inConfig = (...names: string[]) => configFolders(env).flatMap((folder) => pathsIn(folder, names));
  const inCargo = (...names: string[]) => [join(home, ".cargo"), env.CARGO_HOME].flatMap((one) => pathsIn(one, names));
  const gradleHomes = [join(home, ".gradle"), env.GRADLE_USER_HOME];
  const composerHomes = [join(home, ".composer"), env.COMPOSER_HOME, ...inConfig("composer")];
  const gradleProperties = gradleHomes.flatMap((folder) => pathsIn(folder, ["gradle.properties"]));
  const composerLogins = composerHomes.flatMap((folder) => pathsIn(folder, ["auth.json"]));
  const files = (clean: Cleaner | undefined, paths: (string | undefined)[]) =>
    onlyAbsolute(paths).map((path) => ({ path, clean }));
  return [
    ...files(NPM, [...pathsIn(home, [".npmrc", ".yarnrc"]), ...inConfig("pnpm/rc", "pnpm/auth.ini")]),
    ...files(NPM, [env.NPM_CONFIG_USERCONFIG, env.npm_config_userconfig, env.NPM_CONFIG_GLOBALCONFIG]),
    ...files(YARN, [join(home, ".yarnrc.yml")]),
    ...files(PIP, [join(home, ".pip/pip.conf"), ...inConfig("pip/pip.conf"), "/etc/pip.conf", env.PIP_CONFIG_FILE]),
    ...files(GRADLE, gradleProperties),
    ...files(MAVEN, [join(home, ".m2/settings.xml")]),
    ...files(NUGET, [join(home, ".nuget/NuGet/NuGet.Config"), ...inConfig("NuGet/NuGet.Config")]),
    ...files(BUNDLER, [join(home, ".bundle/config"), env.BUNDLE_USER_CONFIG]),
    ...files(GEM, [join(home, ".gemrc")]),
    ...files(dropping, [...inCargo("config.toml", "config"), ...pathsIn(home, [".bunfig.toml", ".condarc"])]),
    ...files(dropping, inConfig("uv/uv.toml", "go/env")),
    // These tools fail on a file that they may not read, so they get an empty one.
    ...files(EMPTY, [...inCargo("credentials.toml", "credentials"), ...inConfig("pypoetry/auth.toml")]),
    ...files(EMPTY_JSON, composerLogins),
    ...files(undefined, [...pathsIn(home, ONLY_LOGINS_AT_HOME), ...inConfig(...ONLY_LOGINS_IN_CONFIG)]),
  ].filter(({ path }) => !path.startsWith("/dev/"));
}

/** The package managers' files that a project can have in its top folder. */
export function projectRegistryFiles(folder: string): string[] {
  return pathsIn(
    folder,
    wordList(".npmrc .yarnrc .yarnrc.yml bunfig.toml .bundle/config auth.json nuget.config NuGet.Config"),
  );
}

const REGISTRY_VARIABLE =
  /^(NPM|PNPM|YARN|BUN|PIP|PIPENV|UV|POETRY|PDM|CONDA|CARGO_REGISTR(Y|IES)|BUNDLE|COMPOSER|MAVEN|GRADLE|ORG_GRADLE_PROJECT|NUGET|VSS_NUGET|HEX|PUB|ARTIFACTORY|JFROG|NEXUS|CODEARTIFACT)_|^(NODE_AUTH_TOKEN|GOPROXY|(HTTPS?|ALL)_PROXY)$/i;

/** The variables that an install may need: those with a package manager's prefix, and those that its files refer to. */
export function registryVariables(env: Environment, projects: readonly string[]): string[] {
  const paths = [...registryFiles(env).map(({ path }) => path), ...projects.flatMap(projectRegistryFiles)];
  const references = paths.flatMap((path) => [...(textOf(path) ?? "").matchAll(/\$\{?(?:env\.)?(\w+)|%(\w+)%/g)]);
  const named = new Set(references.map((match) => match[1] ?? match[2]));
  return Object.keys(env).filter((name) => named.has(name) || REGISTRY_VARIABLE.test(name));
}
