// A team's mail. A message is sent once it is in the lead's log, and read once its key is in the reader's own.
// So after any kill, what is still to be delivered follows from the two logs.
import type { Host } from "../../core/extension.ts";
import { fold } from "../../core/log/log.ts";
import { defineTopic } from "../../core/log/topic.ts";

export interface Mail {
  from: string;
  to: string;
  text: string;
  /** The harness wrote it: a teammate's turn has ended. */
  idle?: true;
}

export const mailTopic = defineTopic<Mail>("mail");

/** `key` identifies the message in the reader's log. */
type KeyedMail = Mail & { key: string };

/** Where `isQuiet` holds, mail does not wake the reader: it waits for the next request. */
export function createMailbox({ log, identity }: Host, isQuiet: (reader: string) => boolean) {
  const readers = new Map<string, { inbox: Host["inbox"]; unread: number }>();
  // A fork has no team, so the mail that it copied is not its own.
  const sent = fold<KeyedMail[]>(log, [], (all, entry) => {
    const mail = entry.sessionId === identity.sessionId ? mailTopic.read(entry) : undefined;
    if (mail) all.push({ ...mail, key: `mail:${entry.uuid}` });
    return all;
  });

  function deliver({ from, to, text, key }: KeyedMail) {
    const reader = readers.get(to);
    if (!reader) return;
    reader.unread++;
    const onDelivered = () => void reader.unread--;
    reader.inbox.push({ source: `mail:${from}`, content: text, key, passive: isQuiet(to), onDelivered });
  }

  return {
    post(mail: Mail) {
      deliver({ ...mail, key: `mail:${log.append(mailTopic.note(mail)).uuid}` });
    },
    attach(name: string, reader: Host): () => void {
      const read = new Set(reader.log.entries.map((entry) => entry.type === "user" && entry.key));
      readers.set(name, { inbox: reader.inbox, unread: 0 });
      for (const mail of sent()) if (mail.to === name && !read.has(mail.key)) deliver(mail);
      return () => void readers.delete(name);
    },
    /** The log of a reader whose session is closed is not at hand, so any mail to it counts as unread. */
    mayHaveUnread(name: string): boolean {
      const reader = readers.get(name);
      return reader ? reader.unread > 0 : sent().some(({ to }) => to === name);
    },
  };
}
