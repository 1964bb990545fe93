import { execFileSync } from "node:child_process";
import { userInfo } from "node:os";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { inScratch } from "../verify/scratch.ts";
import { project } from "../verify/support.ts";

const shell = ({ cwd, env }, script) => execFileSync("bash", ["-ec", script], { cwd, env, encoding: "utf8" }).trim();
const crate = (name) => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`;

test("Cargo builds each tree's own crate, no other, and leaves the user's shared build folder alone", async () => {
  const library = project({
    "Cargo.toml": crate("far"),
    "build.rs": 'fn main() { std::fs::write(std::env::var("OUT_DIR").unwrap() + "/n", "40").unwrap(); }',
    "src/lib.rs": 'pub const N: u8 = include!(concat!(env!("OUT_DIR"), "/n"));',
  });
  const main = (n) => `fn main() { println!("{}", far::N + ${n}); }`;
  const manifest = `${crate("app")}[dependencies]\nfar = { git = "${pathToFileURL(library.cwd)}" }\n`;
  const space = project({ ".gitignore": "Cargo.lock\n", "Cargo.toml": manifest, "src/main.rs": main(1) });
  space.env.RUSTUP_HOME = `${userInfo().homedir}/.rustup`;
  space.env.CARGO_TARGET_DIR = `${space.home}/target`;
  space.write({ "src/main.rs": main(2) });
  expect(shell(space, "cargo run -q")).toBe("42");
  // On a fast machine, a build script is linked and run within one tick of the file system's clock.
  shell(space, "cd ~/target/debug/build; touch -r far-*/build-script-build far-*/output");
  const stamps = () => shell(space, "ls -lR --full-time ~/target");
  const before = stamps();
  await inScratch(space, "cargo test", async ({ base, work, sh }) => {
    expect(await sh(base, "cargo run 2>&1")).toMatch(/^Compiling app (?!.*Compiling).* 41$/);
    expect(await sh(work, "cargo run 2>&1")).toMatch(/^Compiling app (?!.*Compiling).* 42$/);
  });
  expect(stamps()).toBe(before);
});

test("a virtual environment has its packages in the copy, and its editable install leads to the copy", async () => {
  const space = project({ ".gitignore": ".venv\n", "code/own.py": "N = 1\n" });
  shell(
    space,
    `python3 -m venv --without-pip .venv; site=$(echo .venv/lib/*/site-packages)
    echo 'from own import N' > $site/dep.py; echo "$PWD/code" > $site/own.pth; echo 'N = 2' > code/own.py
    printf '#!/bin/sh\\n"%s" -Bc "import dep; print(dep.N)"' "$PWD/.venv/bin/python" > .venv/bin/tool; chmod +x .venv/bin/tool`,
  );
  await inScratch(space, "pytest", async ({ base, work, sh }) => {
    expect([await sh(base, ".venv/bin/tool"), await sh(work, ".venv/bin/tool")]).toEqual(["1", "2"]);
  });
});
