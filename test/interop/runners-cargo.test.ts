import { expect, test } from "vitest";
import { check, listed, named } from "../verify/runner-support.ts";
import { focused, judged, project } from "./runners.ts";

const manifestOf = (name) => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n`;

test("a quiet cargo test reports every target of a workspace, also after one has failed", async () => {
  const space = project({
    "Cargo.toml": '[workspace]\nmembers = ["a", "b"]\nresolver = "2"\n',
    "a/Cargo.toml": manifestOf("a-a"),
    "a/src/lib.rs": "mod sums;\n/// ```\n/// assert_eq!(a_a::one(), 1);\n/// ```\npub fn one() -> u8 { 1 }\n",
    "a/src/sums.rs": `#[cfg(test)]
mod tests {
    #[test] fn wrong() { assert_eq!(1 + 1, 3); }
    #[test] #[should_panic] fn panics() { panic!(); }
    #[test] #[ignore = "slow"] fn later() {}
}`,
    "b/Cargo.toml": manifestOf("b"),
    "b/tests/api.rs": `#[test] fn noisy() { 
    std::process::Command::new("sh").args(["-c", "printf noise; sleep 600 &"]).status().unwrap();
}`,
  });
  const run = await check(space, "true && cargo test -q");
  expect(listed(run)).toEqual([
    "a/src/lib.rs: one (doctest 1): passed",
    "a/src/sums.rs: sums::tests::later: skipped",
    "a/src/sums.rs: sums::tests::panics: passed",
    "a/src/sums.rs: sums::tests::wrong: failed",
    "b/tests/api.rs: noisy: passed",
  ]);
  expect(run.result.exit_code).toBe(101);
  expect(run.result.output).not.toContain('"reason"');
  expect(named(run, "sums::tests::wrong").message).toMatch(/left: 2\s+right: 3$/);

  space.write({ "b/tests/api.rs": "#[test] fn noisy() { absent() }" });
  const narrowed = await focused(space, run, ["noisy", "sums::tests::panics", "one (doctest 1)"]);
  expect(listed(narrowed)).toEqual([listed(run)[0], listed(run)[2], "b/tests/api.rs: b/tests/api.rs: broken"]);
  space.git("rm", "-qf", "b/tests/api.rs");
  space.write({ "b/src/lib.rs": "" });
  const withoutTarget = await focused(space, run, ["noisy", "sums::tests::panics"]);
  expect([withoutTarget.result.exit_code, ...listed(withoutTarget)]).toEqual([0, listed(run)[2]]);
});

test("a new integration test shows a change to a crate", async () => {
  const files = { "Cargo.toml": manifestOf("a"), ".gitignore": "target\nCargo.lock\n" };
  const space = project({ ...files, "src/lib.rs": "pub const N: u8 = 1;\n" });
  space.write({ "src/lib.rs": "pub const N: u8 = 2;\n", "tests/n.rs": "#[test]\nfn two() { assert_eq!(a::N, 2); }\n" });
  expect(await judged(space)).toMatchObject({ verdict: "verified", shown_by: [{ name: "two", file: "tests/n.rs" }] });
});
