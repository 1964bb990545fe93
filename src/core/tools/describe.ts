import type { Effect, Subject, ToolDisplay, ToolTraits } from "./tool.ts";

/** What a front end shows of a call, so that it need not know the tool. */
export interface CallDescription {
  /** Absent if the tool is unknown, or the input invalid. */
  effect?: Effect;
  /** The absolute paths of the files and folders that the call names. A shell command names none. */
  paths: string[];
  /** What the call is about: its command, file, pattern or address. A path in the workspace is relative. */
  title: string;
  /** The tool's own `display`, if it has one. */
  display?: ToolDisplay;
}

interface Described {
  input: Record<string, unknown>;
  effect?: Effect;
  subject?: Subject;
  tool?: ToolTraits;
}

/** The fields of an input that make a good title, best first. Without any of them, its first string is taken. */
const TITLE_FIELDS = [
  "command",
  "file_path",
  "notebook_path",
  "pattern",
  "url",
  "query",
  "skill",
  "label",
  "subject",
  "description",
];

export function describeCall({ input, effect, subject, tool }: Described, cwd: string): CallDescription {
  const paths = subject && "path" in subject ? [subject.path] : [];
  const values = [...TITLE_FIELDS.map((field) => input[field]), ...Object.values(input)];
  const title = values.find((value) => typeof value === "string") ?? "";
  const isPathInWorkspace = paths.includes(title) && title.startsWith(`${cwd}/`);
  return { effect, paths, title: isPathInWorkspace ? title.slice(cwd.length + 1) : title, display: tool?.display };
}
