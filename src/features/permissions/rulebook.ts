// The rules and working folders in force: those that the session began with, and those that it has gained.
import { messageOf } from "../../core/errors.ts";
import { emitWarning, type Host } from "../../core/extension.ts";
import { fold } from "../../core/log/log.ts";
import { defineTopic } from "../../core/log/topic.ts";
import type { Additions, Services } from "../../core/services.ts";
import type { Locations } from "./policy.ts";
import { type Rule, type RuleKind, rulesAmong, rulesFrom } from "./rules/rules.ts";
import { changeSavedRules, NO_RULES, type RuleLists, readSavedRules } from "./saved-rules.ts";

export interface RulebookOptions {
  /** From the settings and the flags. */
  rules: readonly Rule[];
  locations: Locations;
  /** Managed settings say that no allow rule but theirs counts. */
  onlyManagedAllows?: boolean;
  /** Where the user's own rules are saved. Without it they last for the session. */
  savedIn?: string;
  /** With false, the file's allow rules are neither used nor changed. Its deny and ask rules always hold. */
  savesApprovals: boolean;
  /** Its `matchesRule`, `grant`, `granted` and `additions` are filled in. */
  services: Services;
}

export type Rulebook = ReturnType<typeof openRulebook>;

/** Logged by /add-dir. The path is a real one. */
export const folderTopic = defineTopic<{ path: string }>("working_folder");

export function openRulebook(host: Host, options: RulebookOptions) {
  const { locations, services, savedIn, savesApprovals, onlyManagedAllows } = options;
  const root = locations.cwd;
  const fileFor = (kind: RuleKind) => (kind === "allow" && !savesApprovals ? undefined : savedIn);
  const sourceOf = (kind: RuleKind) => fileFor(kind) ?? "this session";
  const addedFolders = fold<string[]>(host.log, [], (folders, entry) => {
    const added = folderTopic.read(entry);
    return added ? [...folders, added.path] : folders;
  });
  let granted: Rule[] = [];
  let own = NO_RULES;
  try {
    // A child hears of them from its parent, which knows when they change.
    if (savedIn && !host.identity.child) own = readSavedRules(savedIn);
    if (!savesApprovals) own = { ...own, allow: [] };
  } catch (error) {
    emitWarning(host, messageOf(error));
  }

  const ownAllows = () => rulesFrom("allow", own.allow, { source: sourceOf("allow"), root });
  let latest: { own: RuleLists; additions: Additions } | undefined;
  function additions(): Additions {
    if (services.inherited) return services.inherited().additions;
    const folders = addedFolders();
    if (latest?.own !== own || latest.additions.folders !== folders) {
      latest = { own, additions: { folders, deny: own.deny, ask: own.ask, source: sourceOf("deny") } };
    }
    return latest.additions;
  }

  services.additions = additions;
  services.granted = () => [...own.allow, ...granted.map((rule) => rule.text)];
  services.grant = (texts, source = "a skill or agent in use") => {
    const added = rulesFrom("allow", onlyManagedAllows ? [] : texts, { source, root });
    granted = [...granted, ...added];
    return () => void (granted = granted.filter((rule) => !added.includes(rule)));
  };

  return {
    sourceOf,
    /** Allows these until the session closes. */
    grant: (texts: string[]) => void services.grant(texts, "this session"),
    /** The rules that the user can take back with /permissions. */
    own: () => own,
    /** Those of the settings, the flags, skills and checks. */
    others: (): Rule[] => [...options.rules, ...granted],
    rules: (): Rule[] => [...options.rules, ...rulesAmong(additions(), root), ...ownAllows(), ...granted],
    locations(): Locations {
      const { folders } = additions();
      return folders.length > 0
        ? { ...locations, working: [...new Set([...locations.working, ...folders])] }
        : locations;
    },
    /** Puts a change in force for this session. Returns the function that takes it back. */
    apply(change: (lists: RuleLists) => RuleLists): () => void {
      const before = own;
      own = change(own);
      return () => void (own = before);
    },
    async save(kind: RuleKind, change: (lists: RuleLists) => RuleLists): Promise<void> {
      const file = fileFor(kind);
      if (file) await changeSavedRules(file, change);
    },
  };
}
