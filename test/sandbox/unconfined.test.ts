// Unattended work where there is no sandbox. These tests have no bubblewrap on their PATH.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { onStop, SECRET, serverRunning } from "./support.ts";

const RUN = ["run", "Add a greeting", "--json", "--attempts", "1", "--contract", "none"];

test("with the sandbox off, nothing that runs a worker's files gets a secret, and the attestation says unconfined", async () => {
  const probe = (who) => `(env; cat /proc/$PPID/environ 2>/dev/null; true) > "$OUT/${who}"`;
  const settings = {
    ...onStop(probe("hook"), "sh ~/notify.sh"),
    dispatch: { workerEnv: ["WANTED_TOKEN"] },
    env: { SET_TOKEN: SECRET },
  };
  const space = workspace(
    {},
    {
      home: {
        ".gaffer/settings.json": settings,
        "out/.keep": "",
        "notify.sh": 'test -n "$AWS_SECRET_ACCESS_KEY" || exit 0',
      },
    },
  );
  const out = join(space.home, "out");
  const server = await mock([
    call("Agent", { description: "Look", prompt: "Look around." }),
    call("Bash", { command: probe("child") }),
    "Looked.",
    call("Bash", { command: `${probe("worker")}; touch made` }),
    "Done.",
  ]);
  const servers = { mcpServers: { mine: serverRunning(probe("server"), { OWN_KEY: SECRET, OWN_MODE: "plain" }) } };
  const env = {
    ...server.env,
    ANTHROPIC_API_KEY: SECRET,
    OUT: out,
    DATABASE_URL: `postgres://app:${SECRET}@db/app`,
    AWS_SECRET_ACCESS_KEY: SECRET,
    NPM_TOKEN: "registry-0123456789-token",
    WANTED_TOKEN: "wanted",
  };
  // The dispatcher, which is the parent of these two, has the user's environment.
  const steps = [
    "--setup",
    'test -e made && who=again || who=setup; env > "$OUT/$who"',
    "--check",
    'env > "$OUT/check"',
  ];
  const flags = [...steps, "--sandbox", "off", "--mcp-config", JSON.stringify(servers)];
  const result = await gaffer(space, [...RUN, ...flags], { env });
  expect(result.json()).toMatchObject({ outcome: "passed" });

  const seen = (who) => readFileSync(join(out, who), "utf8");
  const all = readdirSync(out).filter((name) => name !== ".keep");
  expect(all).toEqual(expect.arrayContaining(["check", "child", "hook", "server", "setup", "worker"]));
  expect(all.filter((who) => seen(who).includes(SECRET))).toEqual([]);
  expect(all.filter((who) => !seen(who).includes("WANTED_TOKEN=wanted"))).toEqual([]);
  expect(all.filter((who) => seen(who).includes("NPM_TOKEN"))).toEqual(["setup"]);
  expect(seen("server")).toContain("OWN_MODE=plain");
  expect(result.stderr).toMatch(/notify\.sh.*AWS_SECRET_ACCESS_KEY.*dispatch\.workerEnv/);
  expect(result.stderr).toMatch(/OWN_KEY.*dispatch\.workerEnv/);

  const attested = await gaffer(space, ["verify", result.json().branch, "--json"]);
  expect(attested.json()).toMatchObject({ status: "fresh", attestation: { unconfined: true } });
});

// These hide bubblewrap by the PATH. On macOS the sandbox is a part of the system.
const onLinux = test.runIf(process.platform === "linux");

onLinux.each([
  ["missing", {}, /Install the bubblewrap package.*--sandbox off/],
  [
    "forbidden",
    { "bin/bwrap": "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1" },
    /apparmor_restrict_unprivileged_userns=0.*--sandbox off/,
  ],
])("where bubblewrap is %s, unattended work refuses to start, and doctor says why", async (_, home, remedy) => {
  const space = workspace({}, { home });
  const env = { PATH: `${space.home}/bin:${space.env.PATH}` };
  const work = [...RUN, "--worker", "touch made", "--sandbox", "auto"];
  const [run, doctor] = await Promise.all([work, ["doctor"]].map((args) => gaffer(space, args, { env })));
  expect([run.code, space.git("branch", "--list", "gaffer/*")]).toEqual([2, ""]);
  expect(run.stderr).toMatch(remedy);
  expect(doctor.stdout).toMatch(remedy);
  expect(doctor.stdout).not.toContain("No problems.");
});

onLinux("a sandbox that managed settings require cannot be turned off, and that is not offered", async () => {
  const space = workspace({}, { home: { "managed/managed-settings.json": { sandbox: { enabled: true } } } });
  const env = { GAFFER_MANAGED_DIR: join(space.home, "managed") };
  const work = [...RUN, "--worker", "touch made"];
  const [plain, off] = await Promise.all(
    [work, [...work, "--sandbox", "off"]].map((args) => gaffer(space, args, { env })),
  );
  expect([plain.code, off.code]).toEqual([2, 2]);
  expect(plain.stderr).toMatch(/Install the bubblewrap package.*The managed settings require one/);
  expect(plain.stderr).not.toContain("--sandbox off");
  expect(off.stderr).toContain("require the sandbox");
});
