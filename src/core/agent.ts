import type { Event } from "./event.ts";
import type { Content } from "./model/message.ts";
import type { Answer } from "./run/question.ts";

/** Commands in, events out. A Session is an Agent, and so is a child in another process. */
export interface Agent {
  /**
   * Runs until the model is done, and ends with exactly one terminal event. Leaving the iterator
   * early aborts the run. With no input, it deals with what is waiting in the inbox.
   */
  prompt(input?: string | Content[]): AsyncIterable<Event>;
  /** Adds input at the next step. Unless `source` is given, it is the user's. */
  send(input: string | Content[], source?: string): void;
  /** Answers a `question` event. An id that has expired is ignored. */
  answer(id: string, answer: Answer): void;
  /** Ends the current run, if there is one. */
  abort(): void;
  /** Aborts, then releases everything. Calling it again does nothing more. */
  close(): Promise<void>;
}
