// The forges that issues can come from. Each row gives a flag (`--gitea`) and a setting (`dispatch.tracker.gitea`).
// A new row does not compile until dispatch/trackers/index.ts says where the forge's code is.

export const FORGES = {
  github: {
    name: "GitHub",
    argument: "owner/repo",
    tokenVariables: ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"],
    ciPaths: ["/.github/workflows", "/.github/actions"],
    hasProjects: true,
    acceptsAnyHost: false,
  },
  gitea: {
    name: "Gitea or Forgejo",
    argument: "url",
    tokenVariables: ["GITEA_TOKEN", "FORGEJO_TOKEN"],
    ciPaths: ["/.gitea/workflows", "/.forgejo/workflows"],
    hasProjects: false,
    acceptsAnyHost: true,
  },
} satisfies Record<string, ForgeFacts>;

interface ForgeFacts {
  /** For help and error messages. */
  name: string;
  /** What the help calls the flag's value. */
  argument: string;
  /** The variables that can hold its token. Workers and sandboxed commands never get them. */
  tokenVariables: string[];
  /** Globs of the files that its CI runs with the repository's secrets. No worker may change them. */
  ciPaths: string[];
  /** Whether `--project` and `--column` can mark its ready issues. */
  hasProjects: boolean;
  /** Whether any issue's address is taken for one of its own, so that it must be asked after the others. */
  acceptsAnyHost: boolean;
}

export type ForgeKind = keyof typeof FORGES;

export const FORGE_KINDS = Object.keys(FORGES) as ForgeKind[];

export const FORGE_TOKEN_VARIABLES = Object.values(FORGES).flatMap((forge) => forge.tokenVariables);

/** An object with one key for each forge. */
export function byForge<Value>(valueFor: (kind: ForgeKind) => Value): Record<ForgeKind, Value> {
  return Object.fromEntries(FORGE_KINDS.map((kind) => [kind, valueFor(kind)])) as Record<ForgeKind, Value>;
}

/**
 * A repository's issues, as jobs store it. `label` marks an issue as ready. It is "" if the user chose one issue by its
 * address. Stored jobs give GitHub a form of its own; every other forge has the second.
 */
export type ForgeBoard =
  | { kind: "github"; repo: string; apiUrl?: string; label: string; project?: string; column?: string }
  | { kind: Exclude<ForgeKind, "github">; url: string; label: string };

export function forgeBoard(
  kind: ForgeKind,
  address: string,
  ready: { label: string; project?: string; column?: string },
  env: { GITHUB_API_URL?: string },
): ForgeBoard {
  if (kind !== "github") return { kind, url: address, label: ready.label };
  return { kind, repo: address, apiUrl: env.GITHUB_API_URL || undefined, ...ready };
}

/** One text for all the ways to write the board's repository. */
export function repositoryKey(board: ForgeBoard): string {
  const address = board.kind === "github" ? board.repo : board.url;
  return address.toLowerCase().replace(/^https:\/\/github\.com\/|(\.git)?\/*$/g, "");
}
