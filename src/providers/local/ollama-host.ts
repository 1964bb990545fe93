const DEFAULT_PORT = "11434";

/**
 * The base URL for a value of OLLAMA_HOST, which is read as Ollama's own client reads it: the scheme, the host and the
 * port may each be left out. The server binds to the same value, so it is often the address of every interface.
 */
export function ollamaUrl(value: string): string {
  const unquoted = value.replace(/^["']+|["']+$/g, "").trim();
  const [, scheme, authority = "", path = ""] = /^(?:(\w+):\/\/)?([^/]*)(.*)$/s.exec(unquoted) ?? [];
  const bracketed = /^[\da-f]*:[\da-f]*:[\da-f:]*$/i.test(authority) ? `[${authority}]` : authority;
  const [, host = "", port = scheme ? "" : DEFAULT_PORT] = /^(.*?)(?::(\d+))?$/s.exec(bracketed) ?? [];
  const reachable = host === "[::]" ? "[::1]" : host.replace(/^(0\.0\.0\.0)?$/, "127.0.0.1");
  return `${scheme ?? "http"}://${reachable}${port && `:${port}`}${path.replace(/(\/v1)?\/*$/, "")}/v1`;
}
