// What a release stored has to open in every later one. Never change a sample: add a folder for a new version.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { expect, test } from "vitest";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call, seen } from "../support/session.ts";
import { workspace, writeFiles } from "../support/workspace.ts";

const SESSION = "11111111-1111-4111-8111-111111111111";
const sample = (name) => readFileSync(new URL(`../fixtures/formats/1/${name}`, import.meta.url));

/** Where state lies is part of the format, so this does not ask the source. */
function stored(files) {
  const space = workspace({ "answer.txt": "42\n" });
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(space.cwd)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  const key = hash.toString(16).padStart(16, "0");
  const own = `workspaces/${basename(space.cwd).replace(/[^\w.-]+/g, "_")}-${key}`;
  writeFiles(`${space.home}/.gaffer`, files({ key, own }));
  return space;
}

test("a stored log is listed, has its ledger, and resumes with its history and tasks", async () => {
  const space = stored(({ own }) => ({ [`${own}/sessions/${SESSION}/log.jsonl`]: sample("log.jsonl") }));
  expect((await gaffer(space, ["sessions"])).stdout).toContain("Correct the answer");
  expect((await gaffer(space, ["ledger"])).stdout).toMatch(/It is right already\. +failed.*Now it is 42\. +verified/s);
  const server = await mock([call("TaskList"), "Yes."]);
  expect((await gaffer(space, ["-p", "Sure?", "--resume", SESSION], { env: server.env })).code).toBe(0);
  expect(seen(server.requests[0])).toMatch(/Correct the answer.*It is right already.*Now it is 42.*Sure\?/s);
  expect(JSON.stringify(server.requests[1].messages.at(-1))).toContain("Correct the answer");
});

test("the conversation of a stored log can be rewound", async () => {
  const space = stored(({ own }) => ({ [`${own}/sessions/${SESSION}/log.jsonl`]: sample("log.jsonl") }));
  const server = await mock(["Yes."]);
  const say = (prompt) => gaffer(space, ["-p", prompt, "--resume", SESSION], { env: server.env });
  expect((await say("/rewind 1 conversation")).stdout).toContain('went back to before "Correct the answer');
  await say("Afresh");
  expect(seen(server.requests[0])).toContain("Afresh");
  expect(seen(server.requests[0])).not.toContain("Now it is 42");
});

test("a stored attestation is fresh for its content, as a file and as a git note", async () => {
  const key = { "keys/theirs.pub": sample("attestation.pub") };
  const asFile = stored((at) => ({ ...key, [`attestations/${at.key}/1-tree.json`]: sample("attestation.json") }));
  const asNote = stored(() => key);
  asNote.git("notes", "--ref", "gaffer", "add", "-m", sample("attestation.json").toString());
  for (const space of [asFile, asNote]) {
    const verify = async () =>
      (await gaffer(space, ["verify", "--json", "--key", `${space.home}/.gaffer/keys/theirs.pub`])).json();
    expect(await verify()).toMatchObject({ status: "fresh", attestation: { verdict: "passed" } });
    space.write({ "answer.txt": "43\n" });
    expect(await verify()).toMatchObject({ status: "stale" });
  }
});

test("a stored queue shows its issues", async () => {
  const space = stored(({ own }) => ({ [`${own}/dispatch/queue.db`]: sample("queue.db") }));
  const { issues } = (await gaffer(space, ["status", "--json"])).json();
  expect(issues.toSorted((a, b) => a.id.localeCompare(b.id))).toMatchObject([
    {
      id: "add-notes",
      outcome: "verified",
      branch: "gaffer/add-notes",
      verification: { changed_files: ["notes.txt"] },
    },
    { id: "spoil", outcome: "failed", attempts: 1 },
  ]);
});

test("a stored memory is recalled", async () => {
  const space = stored(({ key }) => ({ [`memory/v1/${key}/answers.md`]: sample("answers.md") }));
  const server = await mock(["거기요."]);
  await gaffer(space, ["-p", "정답은 어느 파일에 두나요?"], { env: server.env });
  expect(seen(server.requests[0])).toContain("정답은 answer.txt 파일에 둔다.");
});
