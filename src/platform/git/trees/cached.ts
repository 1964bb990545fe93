// git is asked about the start and the work again and again. A tree never changes, so once is enough.
import type { Trees } from "./index.ts";

const MAX_KEPT_CHARS = 100_000;

/** Keeps the answers about the trees in `hashes`, a list that may grow. Other trees are many, and seldom asked about. */
export function cachedTrees(trees: Trees, hashes: readonly string[]): Trees {
  const answers = new Map<string, unknown>();
  async function once<Answer>(about: string[], question: unknown[], ask: () => Promise<Answer>): Promise<Answer> {
    const key = JSON.stringify([about, question]);
    if (answers.has(key)) return answers.get(key) as Answer;
    const answer = await ask();
    const isLongText = typeof answer === "string" && answer.length > MAX_KEPT_CHARS;
    if (about.every((tree) => hashes.includes(tree)) && !isLongText) answers.set(key, answer);
    return answer;
  }
  return {
    ...trees,
    // Each caller gets a list of its own, which it may sort.
    files: async (tree) => [...(await once([tree], ["files"], () => trees.files(tree)))],
    changes: async (from, to, lines) => [
      ...(await once([from, to], ["changes", lines], () => trees.changes(from, to, lines))),
    ],
    read: (tree, path) => once([tree], ["read", path], () => trees.read(tree, path)),
  };
}
