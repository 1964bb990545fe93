// A session that was begun with --model, and goes on without it, on the built CLI.
import { expect, test } from "vitest";
import { AWS_KEYS, clouds } from "../clouds/support.ts";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { workspace, writeFiles } from "../support/workspace.ts";

const bash = (command) => ({ calls: [{ name: "Bash", input: { command } }] });

async function begin(script, options?) {
  const space = workspace({ "a.txt": "a" });
  const [cloud, vendor] = [await clouds(space, ["Begun.", ...script], options), await mock(() => "At the vendor.")];
  const run = (args, env = vendor.env, prompt = "Go") =>
    gaffer(space, ["-p", prompt, ...args], { env: { ...cloud.env, ...AWS_KEYS, AWS_REGION: "us-west-2", ...env } });
  expect((await run(["--model", "bedrock/sonnet"])).stdout).toBe("Begun.\n");
  return { space, run, cloud, vendor };
}

test("it needs no vendor's key, and sandboxed commands still go without the cloud's", async () => {
  const { run, cloud } = await begin([bash('echo "keys: $(env | grep -c ^AWS_SECRET)"'), "Again."]);
  expect((await run(["-c", "--sandbox", "on", "--allowedTools", "Bash"], {})).stdout).toBe("Again.\n");
  expect(cloud.requests.at(-1).body).toContain("keys: 0");
});

test("its fallback is the cloud's", async () => {
  const { run, cloud, vendor } = await begin([...Array(3).fill({ status: 529 }), "Fallen back."]);
  expect((await run(["-c", "--fallback-model", "opus"])).stdout).toBe("Fallen back.\n");
  expect([cloud.requests.at(-1).url, vendor.requests]).toEqual([expect.stringContaining("opus"), []]);
});

test("nothing is sent if its model cannot be used, or an untrusted project names a fallback", async () => {
  const { space, run, vendor } = await begin([]);
  const unusable = await run(["-c"], { ...vendor.env, ANTHROPIC_BEDROCK_BASE_URL: "nonsense" });
  expect([unusable.code, unusable.stderr]).toEqual([2, expect.stringMatching(/was on bedrock.*pass --model/s)]);
  writeFiles(space.cwd, { ".claude/settings.json": { fallbackModel: "anthropic/opus" } });
  const untrusted = await run(["-c"]);
  expect([untrusted.code, untrusted.stderr]).toEqual([2, expect.stringContaining("fallbackModel")]);
  expect(vendor.requests).toEqual([]);
  expect((await run(["-c", "--model", "opus"])).stdout).toBe("At the vendor.\n");
});

test("/model moves within the cloud, and not into one", async () => {
  const { run, vendor } = await begin([]);
  expect((await run(["-c"], vendor.env, "/model opus")).stdout).toContain("bedrock/us.anthropic.claude-opus");
  const { stdout, stderr } = await run([], vendor.env, "/model bedrock/opus");
  expect(stdout + stderr).toContain("resume it with --model bedrock/");
});

test("a session on the user's own server goes on there, with or without a vendor's key", async () => {
  const [own, vendor] = [await mock(() => "Local."), await mock([])];
  const providers = { mine: { baseUrl: `${own.url}/v1` } };
  const space = workspace({}, { home: { ".claude/settings.json": { providers } } });
  await gaffer(space, ["-p", "Go", "--model", "mine/qwen"]);
  for (const env of [{}, vendor.env])
    expect((await gaffer(space, ["-p", "Go", "-c"], { env })).stdout).toBe("Local.\n");
});
