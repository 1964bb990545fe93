// Turns instruction files into text for the model, within a number of tokens.

import { estimateTokens, fairCap } from "../../core/model/tokens.ts";
import { count, head } from "../../core/util/text.ts";
import type { InstructionFile } from "./load.ts";

/** With less than this, a file would be little more than its heading. */
const MIN_SHARE_TOKENS = 150;
const OMISSION_TOKENS = 100;

export interface Fitted {
  /** What is shown of each file that got any room, in the order given. */
  sections: { file: InstructionFile; text: string }[];
  /** Tells the model of the files that got none. */
  omission?: string;
  /** Files that were shortened or left out. */
  cut: InstructionFile[];
}

/** Small files stay whole, and large ones share the rest. If that is too little, the first files are dropped. */
export function fitInstructions(files: readonly InstructionFile[], budget: number): Fitted {
  const costs = files.map((file) => estimateTokens(whole(file)));
  let dropped = 0;
  let share = fairCap(costs, budget);
  while (share < MIN_SHARE_TOKENS) share = fairCap(costs.slice(++dropped), Math.max(0, budget - OMISSION_TOKENS));

  const isWhole = (at: number) => at >= dropped && (costs[at] ?? 0) <= share;
  const sections = files
    .map((file, at) => ({ file, text: isWhole(at) ? whole(file) : shortened(file, share) }))
    .slice(dropped);
  const omission =
    dropped > 0 ? `[No room for ${count(dropped, "file")} of instructions, such as ${files[0]?.path}]` : undefined;
  return { sections, omission, cut: files.filter((_, at) => !isWhole(at)) };
}

function whole({ path, text }: InstructionFile): string {
  return `Instructions from ${path}:\n${text}`;
}

function shortened(file: InstructionFile, tokens: number): string {
  const mark = "\n[Cut to fit. Read the file for the rest.]";
  const room = tokens - estimateTokens(mark);
  let text = whole(file);
  for (let cost = estimateTokens(text); cost > room; cost = estimateTokens(text)) {
    text = head(text, Math.floor((text.length * room) / cost));
  }
  return text + mark;
}
