// A tracker that a program gave to `dispatch`. Its issues are stored, so their shape is checked first.
import * as z from "zod";
import { UsageError } from "../../core/errors.ts";
import type { Issue } from "../job.ts";
import type { Tracker } from "../tracker.ts";
import { MAX_ISSUE_BYTES } from "./context.ts";

const issueSchema = z.object({
  id: z.string().min(1),
  title: z.string(),
  body: z.string().refine((body) => Buffer.byteLength(body) <= MAX_ISSUE_BYTES, `Over ${MAX_ISSUE_BYTES} bytes`),
  priority: z.number().optional(),
  createdAt: z.string(),
  blockedBy: z.array(z.string()),
  url: z.string().optional(),
  comments: z.array(z.object({ author: z.string(), text: z.string() })).optional(),
});

/** `name` is the board's. Another process, such as `gaffer retry`, has the stored job but not the tracker. */
export function customTracker(name: string, tracker: Tracker | undefined, warn: (text: string) => void): Tracker {
  if (tracker?.name !== name)
    throw new UsageError(`This issue came from "${name}", a tracker that only the program which gave it can read.`);
  const describe = (issue: Issue, error: z.ZodError) =>
    `The tracker "${name}" gave an invalid issue ${issue?.id}:\n${z.prettifyError(error)}`;
  return {
    name,
    forge: tracker.forge,
    async ready() {
      return (await tracker.ready()).flatMap((issue) => {
        const { data, error } = issueSchema.safeParse(issue);
        if (error) warn(describe(issue, error));
        return data ?? [];
      });
    },
    async get(id, branch, previous) {
      const issue = await tracker.get(id, branch, previous);
      if (!issue) return undefined;
      const { data, error } = issueSchema.safeParse(issue);
      if (error) throw new UsageError(describe(issue, error));
      return data;
    },
  };
}
