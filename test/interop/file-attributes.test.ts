import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { workspace } from "../support/workspace.ts";
import { bench } from "../tools/bench.ts";

test("a file that is replaced by a rename keeps its extended attributes", async () => {
  const space = workspace({ f: "one" }, { git: false });
  // Node has no call for them.
  const python = (code) => execFileSync("python3", ["-c", `import os; ${code}`], { cwd: space.cwd, encoding: "utf8" });
  python("os.setxattr('f', 'user.origin', b'kept')");
  const { ino } = statSync(space.path("f"));
  const { use } = await bench(space);
  await use("Edit", { file_path: "f", old_string: "one", new_string: "1" });
  expect([space.read("f"), python("print(os.getxattr('f', 'user.origin').decode())")]).toEqual(["1", "kept\n"]);
  expect(statSync(space.path("f")).ino).not.toBe(ino);
});
