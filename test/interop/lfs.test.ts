import { expect, onTestFinished, test } from "vitest";
import { gaffer } from "../support/cli.ts";
import { workspace } from "../support/workspace.ts";
import { startGitea } from "./gitea.ts";

test("a file that a worker adds under Git LFS reaches the forge with its content", async () => {
  const gitea = await startGitea();
  onTestFinished(gitea.stop);
  const repo = await gitea.newRepo();
  await repo.call("POST", "/contents/.gitattributes", { content: btoa("*.bin filter=lfs -text\n") });
  const clone = (...flags) => {
    const space = workspace({}, { git: false });
    space.git("lfs", "install", "--skip-repo");
    space.git("clone", "-q", ...flags, repo.webUrl, ".");
    return space;
  };
  const id = await repo.issue("Add data");
  const work = ["--worker", "echo large > data.bin", "--check", "true", "--sandbox", "off", "--retry-delay", "0"];
  const run = await gaffer(clone(), ["run", `${repo.webUrl}/issues/${id}`, ...work, "--json"], { env: repo.env });
  expect(run.json()).toMatchObject({ outcome: "passed" });

  const reviewer = clone("--branch", `gaffer/${id}`);
  expect(reviewer.git("show", "HEAD:data.bin")).toContain("oid sha256:");
  expect(reviewer.read("data.bin")).toBe("large\n");

  // This clone has neither the object nor a login of its own, and the repository is private.
  const later = clone();
  later.git("remote", "remove", "origin");
  await repo.call("PATCH", "", { private: true });
  const edit =
    "grep -q large data.bin && rm data.bin && git checkout -q . && echo larger > data.bin && git add data.bin";
  const again = [
    "run",
    `${repo.webUrl}/issues/${id}`,
    ...work,
    "--worker",
    edit,
    "--sandbox",
    "on",
    "--attempts",
    "1",
    "--json",
  ];
  expect((await gaffer(later, again, { env: repo.env })).json()).toMatchObject({ outcome: "passed", attempts: 1 });
  await repo.call("PATCH", "", { private: false });
  expect(clone("--branch", `gaffer/${id}`).read("data.bin")).toBe("larger\n");
});
