/** Bad usage or configuration. The message names the cause, the place and the way out. */
export class UsageError extends Error {
  override name = "UsageError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

/** A bug in Gaffer, caught where a user's file, setting or input was being read. */
class InternalError extends Error {
  override name = "InternalError";
}

/**
 * The message of an error that the user's file, setting or input can have caused.
 * Any other, such as a TypeError from our own code, is thrown as an InternalError, so that the user is not blamed.
 */
export function userErrorMessage(error: unknown): string {
  if (error instanceof InternalError) throw error;
  const code = codeOf(error);
  // Node gives a code to the TypeErrors that it throws for a bad value, such as a path with a NUL.
  const isMistake = code === undefined && (error instanceof TypeError || error instanceof ReferenceError);
  if (!isMistake && !/^ERR_INVALID_ARG_TYPE$|MODULE_NOT_FOUND$/.test(code ?? "")) return messageOf(error);
  throw new InternalError(`This is a bug in Gaffer, not a fault of your files: ${String(error)}`, { cause: error });
}

/** What `read` returns, or undefined if it throws. */
export function orUndefined<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
