import { messageOf } from "../../core/errors.ts";

export type YamlResult = { value: unknown } | { error: string };

export type YamlReader = (source: string) => Promise<YamlResult>;

/** The value is plain JSON. Under the schema `failsafe` every scalar stays text, so that `007` keeps its zeros. */
export async function readYaml(source: string, schema: "core" | "failsafe" = "core"): Promise<YamlResult> {
  const { parseDocument } = await import("yaml");
  const document = parseDocument(source, { schema, merge: true, logLevel: "error", prettyErrors: false });
  // A warning means that something was left out, such as the `!` of an unquoted glob, which YAML takes for a tag.
  const fault = document.errors[0] ?? document.warnings[0];
  if (fault) return { error: fault.message };
  try {
    return { value: JSON.parse(JSON.stringify(document.toJS())) };
  } catch (error) {
    // These two calls throw for an alias that is unknown, circular or used too often, and for a bad `<<`.
    return { error: messageOf(error).split("\n", 1).join("") };
  }
}
