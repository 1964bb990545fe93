// How a feature of the terminal attaches to a conversation.
import type { Event } from "../sdk/index.ts";
import type { App, PartCommands } from "./commands.ts";
import type { Field } from "./input/field.ts";
import type { SubmitContext } from "./submit.ts";

export interface PartContext extends SubmitContext {
  app: App;
  /** The editor that holds the draft. */
  field: Field;
}

export interface Part extends PartCommands {
  onEvent?(event: Event): void;
  /** Hears each line that the user sends. */
  onInput?(input: string): void;
  /** Hears of each question that the user is asked. A dialog that they opened themselves is none. */
  onQuestion?(answered: Promise<unknown>): void;
  /** Gets a key that no question took, before the editor does. Returns whether it took the key. */
  key?(key: string): boolean;
  /** Its lines between the draft and the status line. `height` is that of the whole window. */
  render?(width: number, height: number): string[];
  close?(): void;
}
