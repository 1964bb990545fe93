// Attaches the files and folders that the user names as `@path`, and lets those files be read without approval.
import type { ExtensionFactory } from "../../core/extension.ts";
import { withoutWithdrawn } from "../../core/log/conversation.ts";
import { isInside } from "../../platform/files/files.ts";
import { realPath } from "../../platform/files/real-path.ts";
import type { Environment } from "../../platform/process/spawn.ts";

interface MentionOptions {
  env: Environment;
  shortPath(path: string): string;
  /** Texts that the user pasted. A mention inside one may be someone else's, so it approves nothing. */
  pastes: ReadonlySet<string>;
}

export function fileMentions(options: MentionOptions): ExtensionFactory {
  return (host) => {
    /** The real path that is being attached just now. */
    let attaching: string | undefined;
    const keyOf = (real: string) => `named:${real}`;

    /** The attachment's own log entry records the approval, so it is resumed and taken back with the prompt. */
    async function approving<Result>(real: string, attach: (key: string) => Promise<Result>): Promise<Result> {
      attaching = real;
      return attach(keyOf(real)).finally(() => (attaching = undefined));
    }

    function isNamed(real: string): boolean {
      const key = keyOf(real);
      const isRecord = (entry: (typeof host.log.entries)[number]) => entry.type === "user" && entry.key === key;
      return real === attaching || withoutWithdrawn(host.log.entries).some(isRecord);
    }

    return {
      name: "mentions",
      // Only the user's own input comes here, and not a skill's body, a hook's context or a child's message.
      async onPrompt({ text, command }) {
        if (command?.instant || !text.includes("@")) return undefined;
        const { attachMentions } = await import("./attach-mentions.ts");
        await attachMentions({ ...options, host, approving }, text);
        return undefined;
      },
      // Any other extension's `deny` or `ask` is stricter than this, and wins.
      judge({ effect, subject }) {
        if (effect !== "read" || !subject || !("path" in subject)) return undefined;
        const real = realPath(subject.path);
        return !isInside(host.identity.cwd, real) && isNamed(real) ? { decision: "allow" } : undefined;
      },
    };
  };
}
