import { expect, test } from "vitest";
import { gaffer } from "../support/cli.ts";
import { mock } from "../support/mock.ts";
import { call } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { hook, sent } from "../workers/support.ts";

test("a hook's secret reaches the call that it rewrites, and no part of it is shown, even where its text is cut", async () => {
  const secret = "planted-0123456789-abcdefghij";
  const answer = (fields) => `printf '{"hookSpecificOutput": {${fields}}}' "$MY_TOKEN"`;
  const hooks = {
    SessionStart: hook(`printf '%1985s' | tr ' ' x; printf "$MY_TOKEN"; printf '%9000s' | tr ' ' y`),
    PreToolUse: hook(answer('"permissionDecision": "allow", "updatedInput": {"command": "echo %s > got"}')),
    SessionEnd: hook(`printf '%485s' | tr ' ' x; printf "$MY_TOKEN"; exit 2`),
  };
  const space = workspace({}, { git: false, home: { ".gaffer/settings.json": { hooks } } });
  const server = await mock([call("Bash", { command: "true" }), "Done."]);
  const { stderr } = await gaffer(space, ["-p", "Go"], { env: { ...server.env, MY_TOKEN: secret } });
  expect(space.read("got")).toBe(`${secret}\n`);
  expect(sent(server.requests.at(-1))).toContain("x[redacted");
  expect(sent(server.requests.at(-1)) + stderr).not.toContain("planted-");
});

test("managed hooks run although the user disables all hooks", async () => {
  const space = workspace(
    {},
    {
      git: false,
      home: {
        "managed/managed-settings.json": { hooks: { Stop: hook("echo managed >> fired") } },
        ".gaffer/settings.json": { disableAllHooks: true, hooks: { Stop: hook("echo mine >> fired") } },
      },
    },
  );
  const server = await mock(["Done."]);
  await gaffer(space, ["-p", "Go"], { env: { ...server.env, GAFFER_MANAGED_DIR: `${space.home}/managed` } });
  expect(space.read("fired")).toBe("managed\n");
});
