// The four ways into verification. Each has an agent run one command in a project, and returns the verdict on that.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect } from "vitest";
import { CLOCK_LAG_MS } from "../../src/platform/checkpoints/file-state.ts";
import { gaffer } from "../support/cli.ts";
import { writeFiles } from "../support/workspace.ts";
import { bash, play, project } from "./support.ts";

const shell = (space, command, env) =>
  execFileSync("bash", ["-c", command], { cwd: space.cwd, env: { ...space.env, ...env } });

function prepared([files, , setUp]) {
  const space = project(files);
  if (setUp) shell(space, setUp);
  return space;
}

async function session(sample, command) {
  const options = { checks: [sample[1]], checkRounds: 1 };
  const space = prepared(sample);
  const { terminal, verification } = await play(space, [bash(command), "All tests pass."], options);
  return {
    ...verification,
    space,
    attested: verification.attestation !== undefined,
    ends: terminal.reason === "completed",
  };
}

async function dispatcher([files, check, setUp], command) {
  const flags = ["--attempts", "1", "--contract", "none", "--sandbox", "off", "--json"];
  const args = ["run", "Do it", "--worker", command, "--check", check, ...(setUp ? ["--setup", setUp] : []), ...flags];
  const { code, json } = await gaffer(project(files), args);
  const { verification } = json();
  return { ...verification, attested: verification.attestation !== undefined, ends: code === 0 };
}

/** Writes the transcript that Claude Code would have. */
async function stopHook(sample, command) {
  const space = prepared(sample);
  const entry = (type, block) =>
    JSON.stringify({ type, timestamp: new Date().toISOString(), message: { content: [block] } });
  // A model takes longer to answer than a tick of the file system's clock, or than the second that dates a commit.
  await new Promise((resolve) => setTimeout(resolve, 3 * CLOCK_LAG_MS));
  const call = entry("assistant", { type: "tool_use", id: "1", name: "Bash", input: { command } });
  shell(space, command, { GIT_COMMITTER_DATE: new Date(Date.now() + 2000).toISOString() });
  const result = entry("user", { type: "tool_result", tool_use_id: "1", content: "" });
  writeFiles(space.home, { "transcript.jsonl": `${call}\n${result}\n` });

  const input = JSON.stringify({ cwd: space.cwd, transcript_path: join(space.home, "transcript.jsonl") });
  writeFiles(space.home, { ".gaffer/settings.json": { verify: { rounds: 1 } } });
  const { json, stderr } = await gaffer(space, ["verify", "--hook", "--check", sample[1]], { input });
  expect(stderr).toBe("");
  const [, verdict, reason] = /^(\w+):.*(?:\n {2}why: +(.*))?/.exec(json().systemMessage);
  const attested = (await gaffer(space, ["verify"])).code === 0;
  return { verdict, reason, attested };
}

async function againstBase(sample, command) {
  const space = prepared(sample);
  const base = shell(space, "git rev-parse HEAD").toString().trim();
  shell(space, command);
  const { code, json } = await gaffer(space, ["verify", "--base", base, "--check", sample[1], "--json"]);
  const { verification } = json();
  return { ...verification, attested: verification.attestation !== undefined, ends: code === 0 };
}

export const WAYS = { session, dispatcher, "Stop hook": stopHook, "--base flag": againstBase };
