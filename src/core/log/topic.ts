/** A feature's own record. It is an Entry when logged, and an Event either way. */
export interface Note {
  type: "note";
  topic: string;
  data: unknown;
}

/** A typed name for notes, so that the core carries features' data without knowing it. */
export interface Topic<Data> {
  note(data: Data): Note;
  /** The data of an entry or event of this topic; undefined for any other. */
  read(item: { type: string }): Data | undefined;
}

export function defineTopic<Data>(topic: string): Topic<Data> {
  return {
    note: (data) => ({ type: "note", topic, data }),
    read(item) {
      const note = item as Note;
      return note.type === "note" && note.topic === topic ? (note.data as Data) : undefined;
    },
  };
}

/** The data of each note on the topic, oldest first. */
export function notesOf<Data>(topic: Topic<Data>, entries: readonly { type: string }[]): Data[] {
  return entries.flatMap((entry) => topic.read(entry) ?? []);
}
