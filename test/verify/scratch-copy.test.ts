import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { inScratch } from "./scratch.ts";
import { project } from "./support.ts";

const MANY = Object.fromEntries(Array.from({ length: 600 }, (_, at) => [`node_modules/big/${at}.js`, ""]));
const PLUGIN = { "package.json": { peerDependencies: { own: "*" } }, "index.js": 'module.exports = require("own");' };
const under = (folder, files) => Object.fromEntries(Object.entries(files).map(([k, v]) => [`${folder}/${k}`, v]));

test.each(["npm", "pnpm"])("%s's packages are linked, and all ways to the workspace end in the copy", async (tool) => {
  const space = project({ ".gitignore": "node_modules\n", "own/index.js": 'module.exports = "old";' });
  const store = "node_modules/.pnpm/plugin@1.0.0/node_modules";
  space.write({ ...MANY, ...under(tool === "npm" ? "node_modules/plugin" : `${store}/plugin`, PLUGIN) });
  symlinkSync("../own", space.path("node_modules/own"));
  if (tool === "pnpm") {
    symlinkSync(space.path(`${store}/plugin`), space.path("node_modules/plugin"));
    symlinkSync("../../../../own", space.path(`${store}/own`));
  }
  space.write({ "own/index.js": 'module.exports = "new";' });
  await inScratch(space, "true", async ({ base, work, sh }) => {
    const script = `test -L node_modules/big && node -p 'require("own") + require("plugin")'`;
    expect([await sh(base, script), await sh(work, script)]).toEqual(["oldold", "newnew"]);
  });
});

test("a check that installs gets packages of its own", async () => {
  const space = project({ ".gitignore": "node_modules\n", "package.json": { scripts: { pretest: "patch-package" } } });
  space.write(MANY);
  await inScratch(space, "npm test", ({ work, sh }) => sh(work, "echo spoilt > node_modules/big/1.js"));
  expect(readFileSync(space.path("node_modules/big/1.js"), "utf8")).toBe("");
});

test("each tree is committed, and has nothing that a trial wrote or that was built from a file it lacks", async () => {
  const space = project({ ".gitignore": "dist\n", "src/a.ts": "1", "gone.txt": "", "same.txt": "same" });
  space.git("tag", "v1");
  space.git("rm", "-q", "gone.txt");
  space.write({ "src/a.ts": "2", "src/b.ts": "", "dist/a.js": "built", "dist/b.js": "" });
  const look = `git status --porcelain; git diff --exit-code HEAD; git describe --tags --abbrev=0; git ls-files src '*.txt'
    ls dist; cat same.txt dist/a.js; test src/a.ts -nt dist/a.js
    echo x | tee stray same.txt dist/a.js dist/c.js > /dev/null`;
  await inScratch(space, "true", async ({ base, work, sh }) => {
    for (const _ of [1, 2]) {
      expect(await sh(work, look)).toBe("v1 same.txt src/a.ts src/b.ts a.js b.js samebuilt");
      expect(await sh(base, look)).toBe("v1 gone.txt same.txt src/a.ts a.js samebuilt");
    }
  });
});

test("a sparse, blobless clone fetches nothing, and its scripts keep their line ends", async () => {
  const origin = project({ "in/a.sh": "echo old\n", "in/b.sh": "echo b\n", "out/big.bin": "big" });
  origin.git("config", "uploadpack.allowFilter", "true");
  const space = project({}, { git: false });
  space.git("clone", "-q", "--filter=blob:none", "--sparse", `file://${origin.cwd}`, ".");
  space.git("sparse-checkout", "set", "in");
  space.git("config", "core.autocrlf", "true");
  execFileSync("rm", ["-rf", origin.path(".git")]);
  space.write({ "in/a.sh": "echo new\n" });
  await inScratch(space, "true", async ({ base, work, sh }) => {
    const script = "ls; cat in/*.sh | tr '\\r' R";
    expect([await sh(base, script), await sh(work, script)]).toEqual(["in echo old echo b", "in echo new echo b"]);
  });
});
