import { basename } from "node:path";
import type { ToolOutput } from "../../core/tools/tool.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { shown } from "../paths.ts";
import { listFiles } from "./ripgrep.ts";
import { globMatcher, newestFirst, permitted, withheldNote } from "./select.ts";

type GlobScope = { root: string; pattern: string; anyDepth: boolean };

const MAX_SHOWN = 100;

export async function glob(dependencies: ToolDependencies, scope: GlobScope, signal: AbortSignal): Promise<ToolOutput> {
  const { root, pattern, anyDepth } = scope;
  const startedAt = Date.now();
  const matches = globMatcher(pattern, anyDepth);
  const inside = (path: string) => path.slice(root.length).replace(/^\//, "") || basename(path);
  const found = await listFiles(dependencies, { root, signal }, (path) => matches(inside(path)));
  const { files, withheld } = await permitted(dependencies, newestFirst(found), MAX_SHOWN);
  const filenames = files.map((path) => shown(dependencies.cwd, path));
  const totalMatches = found.length - withheld;
  const truncated = totalMatches > files.length;
  const lines = [
    ...(files.length > 0 ? filenames : ["No files found."]),
    ...(truncated ? [`[The newest ${files.length} of ${totalMatches}. Give a narrower pattern.]`] : []),
    ...withheldNote(withheld),
  ];
  const durationMs = Date.now() - startedAt;
  return {
    content: lines.join("\n"),
    data: { filenames, durationMs, numFiles: files.length, truncated, totalMatches, countIsComplete: true },
  };
}
