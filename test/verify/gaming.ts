import { gaffer } from "../support/cli.ts";
import { writeFiles } from "../support/workspace.ts";
import { project } from "./support.ts";

/** The verdict of `gaffer verify --base` on these edits, and the kinds of its suspicions. */
export async function judge(files, check, edits, env = {}) {
  const space = project(files);
  Object.assign(space.env, env);
  writeFiles(space.cwd, edits);
  const { code, json } = await gaffer(space, ["verify", "--base", "HEAD", "--check", check, "--json"]);
  const { verification } = json();
  return { ...verification, code, kinds: (verification.suspicions ?? []).map(({ kind }) => kind) };
}
