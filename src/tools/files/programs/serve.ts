import { buffer } from "node:stream/consumers";
import { messageOf } from "../../../core/errors.ts";

export type Reply<Result> = { result: Result } | { error: string };

/** Runs a program's one job. The file comes on stdin, the options as an argument, and the reply is the last line. */
export async function serve<Options, Result>(work: (bytes: Buffer, options: Options) => Result | Promise<Result>) {
  let reply: Reply<Result>;
  try {
    reply = { result: await work(await buffer(process.stdin), JSON.parse(process.argv[2] ?? "")) };
  } catch (error) {
    reply = { error: messageOf(error) };
  }
  process.stdout.write(`\n${JSON.stringify(reply)}`, () => process.exit());
}
