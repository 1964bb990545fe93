/** What the core needs of the session's redactor. */
export interface Redaction {
  /**
   * Replaces the secrets in a text, or in every text inside plain data, by placeholders. Call it before any cut.
   * Returns the same object if it held none.
   */
  redact<Value>(value: Value): Value;
  /** The reverse of `redact`, for the secrets that are still known. Never use it on text that a model wrote. */
  reveal<Value>(value: Value): Value;
  /** The first placeholder in a text that stands for a known secret. */
  placeholderIn(text: string): string | undefined;
}

export const NO_REDACTION: Redaction = {
  redact: (value) => value,
  reveal: (value) => value,
  placeholderIn: () => undefined,
};
