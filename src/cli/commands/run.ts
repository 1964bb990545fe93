import { enqueueTask } from "../../dispatch/run.ts";
import { type DispatchFlags, dispatchOptions } from "../dispatch/flags.ts";
import { workOnOne } from "../dispatch/one-issue.ts";

export function runCommand(words: string[], flags: DispatchFlags): Promise<number> {
  return workOnOne(dispatchOptions(flags), flags.json, (project) => enqueueTask(project, words.join(" ")));
}
