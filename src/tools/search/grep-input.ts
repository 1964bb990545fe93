import * as z from "zod";

export type GrepInput = z.infer<ReturnType<typeof grepInput>>;

export function grepInput() {
  const amount = z.int().min(0).optional();
  const flag = z.boolean().optional();
  return z.object({
    pattern: z.string().min(1),
    path: z.string().optional().describe("File or folder"),
    glob: z.string().optional().describe("Such as *.{ts,tsx}"),
    type: z.string().optional().describe("Such as py"),
    output_mode: z.enum(["files_with_matches", "content", "count"]).optional(),
    "-A": amount,
    "-B": amount,
    "-C": amount,
    context: amount,
    "-i": flag,
    "-n": flag,
    "-o": flag,
    multiline: flag,
    // 0 lifts the limit on results, but not that on characters.
    head_limit: amount.describe("Results to show; 250"),
    offset: amount,
  });
}
