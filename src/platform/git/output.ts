// git's output as bytes, for content and for file names that may not be UTF-8.
import { nameFromBytes } from "../files/file-names.ts";
import type { Git } from "./git.ts";

/** The fields of a git command's `-z` output. */
export async function namesFrom(git: Git, args: readonly string[]): Promise<string[]> {
  const output = await bytesFrom(git, args);
  return output.toString("latin1").split("\0").slice(0, -1).map(decodeField);
}

function decodeField(field: string): string {
  return /^[ -~\t]*$/.test(field) ? field : nameFromBytes(Buffer.from(field, "latin1"));
}

/** The blobs of these ids that the repository has. */
export async function blobsFrom(git: Git, ids: readonly string[]): Promise<Map<string, Buffer>> {
  const output = await bytesFrom(git, ["cat-file", "--batch"], `${ids.join("\n")}\n`);
  const blobs = new Map<string, Buffer>();
  for (let at = 0; at < output.length; ) {
    // Each is a line with its id, type and size, then its bytes and a newline. A missing one has no size.
    const start = output.indexOf("\n", at) + 1;
    const [id = "", , size] = output.toString("latin1", at, start - 1).split(" ");
    if (size !== undefined) blobs.set(id, output.subarray(start, start + Number(size)));
    at = size === undefined ? start : start + Number(size) + 1;
  }
  return blobs;
}

async function bytesFrom(git: Git, args: readonly string[], input?: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  await git.run(args, {
    input,
    onOutput(chunk, stream) {
      if (stream === "stdout") chunks.push(chunk);
    },
  });
  return Buffer.concat(chunks);
}
