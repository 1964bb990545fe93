// CI systems and people put tokens into git's configuration: as a header, in an address, or in a helper's script.
import { dirname, join, resolve } from "node:path";
import { onlyAbsolute } from "../../files/files.ts";
import { realPath } from "../../files/real-path.ts";
import { foldersIn, type GitLayout } from "../../git/layout.ts";
import type { Environment } from "../../process/spawn.ts";
import { configFolders } from "../../secrets/locations.ts";
import { namesGitLogin } from "../../secrets/names.ts";
import { withoutLogins } from "../../secrets/urls.ts";
import { expandHome, userHome } from "../../state/state.ts";
import { submoduleRecords } from "../policy/repository.ts";
import { textOf } from "./clean-copy.ts";

/** One setting, which may follow its section's header on the same line, and go on after a backslash. */
const SETTING =
  /^([ \t]*(?:\[(?:[^\]"\n]|"(?:[^"\\\n]|\\.)*")*\][ \t]*)?)([a-z][\w-]*)[ \t]*=((?:\\[\s\S]|[^\\\n])*)/gim;

export interface GitFiles {
  /** Every file that git could read as configuration here, whatever the conditions of its includes. */
  configs: string[];
  /** The files of logins, cookies, client keys and signing keys that those name. */
  secrets: string[];
}

export function gitFiles(repository: GitLayout | undefined, env: Environment): GitFiles {
  const configs = new Set<string>();
  const secrets: string[] = [];
  const visit = (file: string) => {
    const text = configs.has(realPath(file)) ? undefined : textOf(file);
    if (text === undefined) return;
    configs.add(realPath(file));
    const locate = (path: string) => resolve(dirname(file), expandHome(path, env));
    for (const match of text.matchAll(SETTING)) {
      const key = match[2]?.toLowerCase();
      const value = valueIn(match[3] ?? "");
      if (key === "path" && /^\[\s*include(if)?\b/i.test(sectionAt(text, match.index + (match[1]?.length ?? 0)))) {
        visit(locate(value));
      }
      const store = key === "helper" ? /^store\s+--file[= ]\s*'?([^']+)/.exec(value)?.[1] : undefined;
      if (store) secrets.push(locate(store));
      if (value && (key === "cookiefile" || key === "sslkey")) secrets.push(locate(value));
      // The setting names an SSH key, or the public half that lies beside it.
      if (key === "signingkey" && /^[~/]/.test(value)) secrets.push(locate(value.replace(/\.pub$/, "")));
    }
  };
  for (const file of [...ofMachine(env), ...(repository ? ofRepository(repository) : [])]) visit(file);
  return { configs: [...configs], secrets };
}

function ofMachine(env: Environment): string[] {
  const inFolders = configFolders(env).map((folder) => join(folder, "git/config"));
  const usual = ["/etc/gitconfig", join(userHome(env), ".gitconfig"), ...inFolders];
  return onlyAbsolute([...usual, env.GIT_CONFIG_SYSTEM, env.GIT_CONFIG_GLOBAL]);
}

function ofRepository({ shared }: GitLayout): string[] {
  const checkouts = [shared, ...foldersIn(join(shared, "worktrees"))];
  const records = checkouts.flatMap((folder) => [folder, ...submoduleRecords(folder)]);
  return records.flatMap((folder) => [join(folder, "config"), join(folder, "config.worktree")]);
}

/** The header of the section that a position lies in, from its bracket on. */
function sectionAt(text: string, at: number): string {
  return [...text.slice(0, at).matchAll(/^[ \t]*(\[.*)/gm)].at(-1)?.[1] ?? "";
}

/** Without its quotes, escapes and comment. */
function valueIn(written: string): string {
  const uncommented = /^(?:"(?:\\[\s\S]|[^"\\])*"|\\[\s\S]|[^"#;\\])*/.exec(written)?.[0] ?? "";
  return uncommented.trim().replace(/\\\n|\\(.)|"/g, (_, escaped) => escaped ?? "");
}

export function withoutGitCredentials(text: string): string {
  const kept = text.replace(SETTING, (setting, before, key, value) => (isCredential(key, value) ? before : setting));
  // A setting that was commented out still holds its token.
  return withoutLogins(
    kept.replace(/^[ \t]*[#;][ \t#;]*([\w-]+)[ \t]*=(.*)/gm, (line, key, value) =>
      isCredential(key, value) ? "" : line,
    ),
  );
}

function isCredential(key: string, value: string): boolean {
  if (/^askpass$/i.test(key) || /^\s*(true|false)\s*$/i.test(value)) return false;
  if (/^helper$/i.test(key)) return /password=/.test(value);
  return namesGitLogin(key) || (/^proxy$/i.test(key) && value.includes("@") && !value.includes("://"));
}
