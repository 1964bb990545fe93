import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { workspace } from "../support/workspace.ts";
import { judgeIn, rules } from "./support.ts";

const COMMANDS = readFileSync(new URL("everyday-commands.txt", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => line.replaceAll("⏎", "\n"));

test("common deny rules stop none of a developer's everyday commands", async () => {
  const tracked = ["README.md", ".env.example", "src/app.js", "tests/app.js", "data/rows.csv", "scripts/build.sh"];
  const space = workspace({
    ...Object.fromEntries([...tracked, "package.json"].map((name) => [name, "text\n"])),
    ".gitignore": ".env\nsecrets\nnode_modules\n",
    ".env": "KEY=1",
    "secrets/key": "key",
    "node_modules/dep/index.js": "",
  });
  const deny = [
    "Read(.env*)",
    "Read(!.env.example)",
    "Read(./secrets/**)",
    "Read(~/.ssh/**)",
    "Bash(rm:*)",
    "Bash(git push *)",
  ];
  const { ruling } = await judgeIn(space, rules({ allow: ["Bash"], deny }));
  const refused = {};
  for (const command of COMMANDS) {
    const { decision, reason } = await ruling("Bash", { command });
    if (decision !== "allow") refused[command] = reason;
  }
  expect(COMMANDS.length).toBeGreaterThan(100);
  expect(refused).toEqual({});
});
