// The peak memory of the whole CLI as it changes a file of 15 MB, in a git repository and with default settings.
import { CLI, measure } from "../support/measure.mjs";

const BYTES = 15_000_000;
const GAFFER = [process.execPath, CLI, "-p", "Go", "--permission-mode", "acceptEdits"];

const linesOf = (line) => line.repeat(Math.floor(BYTES / Buffer.byteLength(line)));
const call = (name, input) => ({ calls: [{ name, input: { file_path: "a.txt", ...input } }] });
const edit = (old_string, more) => [call("Read"), call("Edit", { old_string, new_string: "new", ...more })];
const everywhere = (old_string) => edit(old_string, { replace_all: true });

/** A name, the line that fills the file, the calls, and what the last of them must answer. */
const CASES = [
  ["Edit", "a\n", edit("last"), /in 1 place/],
  ["Edit, CRLF", "a\r\n", edit("last"), /in 1 place/],
  ["Edit, Hangul", "가\n", edit("last"), /in 1 place/],
  [
    "Edit of two lines, ASCII with a little Hangul, CRLF",
    `${"a\r\n".repeat(1000)}가\r\n`,
    edit("가\nlast"),
    /in 1 place/,
  ],
  ["Edit of every line", "x\n", everywhere("x"), /in 7500000 places/],
  ["Edit of every line, Hangul, CRLF", "가\r\n", everywhere("가"), /in 3000000 places/],
  ["Edit that matches a look-alike", "a\n", edit("last\u00a0one"), /in 1 place/],
  ["Edit that matches nothing", "a\n", edit("absent"), /not in the file/],
  [
    "Write, refused as the file is unseen",
    "a\n",
    [call("Read"), call("Write", { content: "new" })],
    /not in your view/,
  ],
];

export default async function largeFile() {
  const rows = [];
  for (const [name, line, calls, answer] of CASES) {
    rows.push({
      name,
      value: await peak({ "a.txt": `${linesOf(line)}last one` }, calls, answer),
      unit: "MiB",
      limit: 300,
    });
  }
  const write = [call("Write", { content: linesOf("a\n") })];
  const value = await peak({}, write, /Created/, ["--context-window", "100000000"]);
  return [...rows, { name: "Write of 15 MB, which is also in the reply and the history", value, unit: "MiB" }];
}

async function peak(files, calls, answer, args = []) {
  let result;
  const last = ({ messages }) => {
    result = JSON.stringify(messages.at(-1));
    return "Done.";
  };
  const { peakMiB } = await measure([...GAFFER, ...args], { files, turns: () => [...calls, last] });
  if (!answer.test(result)) throw new Error(`Nothing says ${answer}, in: ${result.slice(0, 2000)}`);
  return peakMiB;
}
