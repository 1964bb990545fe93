// git's output as bytes, for content and for file names that may not be UTF-8.
import { nameFromBytes } from "./checkpoints/file-names.ts";
import type { Git } from "./git.ts";

/** The fields of a git command's `-z` output. */
export async function namesFrom(git: Git, args: readonly string[]): Promise<string[]> {
  const output = await bytesFrom(git, args);
  return output.toString("latin1").split("\0").slice(0, -1).map(decodeField);
}

function decodeField(field: string): string {
  return /^[ -~\t]*$/.test(field) ? field : nameFromBytes(Buffer.from(field, "latin1"));
}

export async function bytesFrom(git: Git, args: readonly string[]): Promise<Buffer> {
  const chunks: Buffer[] = [];
  await git.run(args, {
    onOutput(chunk, stream) {
      if (stream === "stdout") chunks.push(chunk);
    },
  });
  return Buffer.concat(chunks);
}
