// Parses the Markdown files that define skills, commands and agents.

import type { Config, DefinitionFolder, Diagnostics } from "../types.ts";
import { type Fields, fieldsOf } from "./fields.ts";
import { contentsOf } from "./files.ts";
import { parseFrontMatter } from "./front-matter.ts";
import { openYamlCache } from "./yaml.ts";

export interface Definition extends Pick<DefinitionFolder, "kind" | "scope" | "plugin"> {
  path: string;
  pathName: string;
  hasFrontMatter: boolean;
  fields: Fields;
  body: string;
}

/** A file is skipped if one of its guard keys, such as `disallowed-tools`, cannot be read. */
export async function readDefinitions(
  folders: readonly DefinitionFolder[],
  { yamlCache }: Pick<Config, "yamlCache">,
  diagnostics: Diagnostics,
): Promise<Definition[]> {
  if (folders.length === 0) return [];
  const cache = openYamlCache(yamlCache);
  const definitions: Definition[] = [];
  for (const folder of folders) {
    const { kind, scope, plugin } = folder;
    const contents = contentsOf(folder);
    diagnostics.problems.push(...contents.problems);
    diagnostics.remarks.push(...contents.remarks);
    for (const { path, pathName, text } of contents.files) {
      const { data, body, found, problems, fatal } = await parseFrontMatter(text, cache.read);
      for (const problem of problems) {
        const message = problem === fatal ? `Skipped: ${problem}` : problem;
        diagnostics.problems.push({ path, message, fix: "Correct the front matter." });
      }
      if (fatal) continue;
      const fields = fieldsOf(data, path, diagnostics);
      definitions.push({ kind, scope, plugin, path, pathName, hasFrontMatter: found, fields, body });
    }
  }
  cache.save();
  return definitions;
}
