// Someone else who works in the checkout during a run. Whatever Gaffer does, each byte and mode of theirs must stay.
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** The two bodies are alike, so a merge that goes by the nearest context can put an edit into the wrong one. */
const BODY = "  open\n  lock\n  check\n  work\n  return\n  log\n  unlock\n  close\n";
const SOURCE = `save:\n${BODY}remove:\n${BODY}`;

/** The model edits these too. It only adds lines, and only below `remove:`. The colleague adds lines at the top. */
const TRACKED = {
  "shared/plain.txt": { text: SOURCE, mode: 0o644 },
  "shared/windows.txt": { text: SOURCE.replaceAll("\n", "\r\n"), mode: 0o644 },
  "shared/private.txt": { text: SOURCE, mode: 0o600 },
  "shared/notebook.nb": { text: `OUTPUT that the git filter strips\n${SOURCE}`, mode: 0o644 },
};
const NOT_TRACKED = {
  "shared/untracked.txt": { text: SOURCE, mode: 0o644 },
  "shared/ignored.log": { text: SOURCE, mode: 0o600 },
};
export const SHARED_FILES = Object.keys({ ...TRACKED, ...NOT_TRACKED });
export const modelLine = (mark) => `  MODEL(${mark})`;

export function colleagueIn(cwd) {
  /** What each file would hold if the colleague were alone. */
  const expected = new Map();
  let saves = 0;

  function create(name, { text, mode }) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text, { mode });
    expected.set(name, { text, mode: modeOf(join(cwd, name)) });
  }

  function addLines(name, count) {
    const path = join(cwd, name);
    // Its loss is reported when the life ends.
    if (!existsSync(path)) return;
    const file = expected.get(name);
    const added = `Save ${saves} of the colleague${file.text.includes("\r") ? "\r\n" : "\n"}`.repeat(count);
    writeFileSync(path, added + readFileSync(path, "utf8"));
    file.text = added + file.text;
  }

  return {
    owns: (name) => expected.has(name),
    createTracked() {
      for (const [name, file] of Object.entries(TRACKED)) create(name, file);
    },
    createOthers(envFile) {
      for (const [name, file] of Object.entries(NOT_TRACKED)) create(name, file);
      create(".env", { text: envFile, mode: 0o600 });
    },
    /** Adds lines to some of the shared files, and may create a file. */
    save({ files, lines, newFile }) {
      saves++;
      for (const name of files) addLines(name, lines);
      if (newFile) create(`shared/${saves}-${newFile}`, { text: `Save ${saves}\r\n`, mode: 0o600 });
    },
    /** Yields what is wrong with the colleague's files. Unless `modelMayEdit`, a line of the model's is wrong too. */
    *losses({ modelMayEdit }) {
      for (const [name, { text, mode }] of expected) {
        const path = join(cwd, name);
        if (!existsSync(path)) {
          yield `${name} is gone.`;
          continue;
        }
        const now = readFileSync(path, "utf8");
        if ((modelMayEdit ? withoutModelLines(now) : now) !== text) yield `${name} ${difference(text, now)}.`;
        if (modeOf(path) !== mode)
          yield `${name} had the mode ${mode.toString(8)}, and has ${modeOf(path).toString(8)}.`;
      }
    },
  };
}

const modeOf = (path) => statSync(path).mode & 0o777;

/** A line of the model's above `remove:` stays, because it has landed in the wrong place. */
function withoutModelLines(text) {
  return text.replace(/^remove:.*/ms, (rest) => rest.replace(/^ {2}MODEL\(.*\)\r?\n/gm, ""));
}

function difference(expected, actual) {
  const wanted = expected.split("\n");
  const lines = withoutModelLines(actual).split("\n");
  const at = wanted.findIndex((line, index) => line !== lines[index]);
  if (at < 0) return "has lines that the colleague did not write";
  return `has ${JSON.stringify(lines[at])} where the colleague left ${JSON.stringify(wanted[at])}`;
}
