// The forges that issues can come from. Each row gives a flag (`--gitea`) and a setting (`dispatch.tracker.gitea`).
// A new row does not compile until dispatch/trackers/index.ts says where the forge's code is.

export const FORGES = {
  github: {
    name: "GitHub",
    argument: "owner/repo",
    tokenVariables: ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"],
    ciPaths: ["/.github/workflows", "/.github/actions"],
  },
  gitea: {
    name: "Gitea or Forgejo",
    argument: "url",
    tokenVariables: ["GITEA_TOKEN", "FORGEJO_TOKEN"],
    ciPaths: ["/.gitea/workflows", "/.forgejo/workflows"],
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
}

export type ForgeKind = keyof typeof FORGES;

export const FORGE_KINDS = Object.keys(FORGES) as ForgeKind[];

export const FORGE_TOKEN_VARIABLES = Object.values(FORGES).flatMap((forge) => forge.tokenVariables);

/** An object with one key for each forge. */
export function byForge<Value>(valueFor: (kind: ForgeKind) => Value): Record<ForgeKind, Value> {
  return Object.fromEntries(FORGE_KINDS.map((kind) => [kind, valueFor(kind)])) as Record<ForgeKind, Value>;
}
