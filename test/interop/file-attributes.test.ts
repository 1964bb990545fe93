import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { edit, start } from "../checkpoints/support.ts";
import { workspace } from "../support/workspace.ts";

test("Edit, /undo and /redo keep a file's extended attributes", async () => {
  const space = workspace({ f: "one" });
  // Node has no call for them.
  const python = (code) => execFileSync("python3", ["-c", `import os; ${code}`], { cwd: space.cwd, encoding: "utf8" });
  python("os.setxattr('f', 'user.origin', b'kept')");
  const { say } = await start(space, [...edit("f", "one", "1"), "Done."]);
  for (const [prompt, content] of [
    ["Go", "1"],
    ["/undo", "one"],
    ["/redo", "1"],
  ]) {
    await say(prompt);
    expect([space.read("f"), python("print(os.getxattr('f', 'user.origin').decode())")]).toEqual([content, "kept\n"]);
  }
});
