import { execFileSync } from "node:child_process";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { inflateSync } from "node:zlib";
import { onTestFinished } from "vitest";
import { createSession } from "../../dist/lib/index.js";
import { scriptedModel } from "../../dist/lib/testing.js";
import { call, run } from "../support/session.ts";

export const bash = (command) => call("Bash", { command });
export const write = (file_path, content) => call("Write", { file_path, content });
export const edit = (file_path, old_string, new_string) => [
  call("Read", { file_path }),
  call("Edit", { file_path, old_string, new_string }),
];

/** A turn of the script that first does something as the user would, while the model is answering. */
export const meanwhile = (act, turn) => () => {
  act();
  return turn;
};

/** A session of the built library. `say` returns the last text of a run, and throws if a call failed. */
export async function start(space, script, options = {}) {
  const model = scriptedModel(script);
  const { cwd, env } = space;
  const session = await createSession({ model, cwd, env, permissionMode: "bypassPermissions", ...options });
  onTestFinished(() => session.close());
  const say = async (prompt = "Go") => {
    const { results, terminal } = await run(session, prompt);
    const failed = results.find((result) => result.isError);
    if (failed || terminal.reason === "error") throw new Error(failed?.text ?? terminal.message);
    return terminal.text;
  };
  return { session, model, say, run: (prompt = "Go") => run(session, prompt) };
}

/** Every file, link and folder outside .git, with its mode and exact bytes. */
export function contentsOf(folder) {
  const contents = {};
  const visit = (path, name) => {
    const stat = lstatSync(path);
    const bytes = stat.isFile() ? readFileSync(path, "latin1") : stat.isSymbolicLink() ? readlinkSync(path) : "";
    if (name) contents[name] = `${stat.mode.toString(8)} ${bytes}`;
    for (const entry of stat.isDirectory() ? readdirSync(path, "buffer") : []) {
      if (String(entry) !== ".git") visit(Buffer.concat([path, Buffer.from("/"), entry]), join(name, String(entry)));
    }
  };
  visit(Buffer.from(folder), "");
  return contents;
}

/** The text of all that Gaffer has stored, with git's objects unpacked. */
export function storedText({ home }) {
  const entries = readdirSync(join(home, ".gaffer"), { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  const textOf = (path) => (path.includes("/objects/") ? inflateSync(readFileSync(path)) : readFileSync(path));
  return files.map(textOf).join("\n");
}

/** Makes git drop lines that start with OUT from notebooks, as nbstripout does, and convert all line ends. */
export function addFilters({ cwd, env, write: writeFiles }) {
  writeFiles({ ".gitattributes": "* text=auto\n*.nb filter=strip\n" });
  execFileSync("git", ["config", "filter.strip.clean", "sed /^OUT/d"], { cwd, env });
  execFileSync("git", ["config", "core.autocrlf", "true"], { cwd, env });
}
