// What the sandbox is asked to do. test/interop has it done.
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { isInside } from "../../src/platform/files/files.ts";
import { installAdvice, remedyFor } from "../../src/platform/sandbox/backend/probe.ts";
import { withoutGitCredentials } from "../../src/platform/sandbox/credentials/git-config.ts";
import { registryFiles } from "../../src/platform/sandbox/credentials/registries.ts";
import { hintsFor } from "../../src/platform/sandbox/hints/hints.ts";
import { accessAt, byPrecedence, foldersToPin, restricted } from "../../src/platform/sandbox/policy/access-rules.ts";
import { restrictionsFor } from "../../src/platform/sandbox/policy/restrictions.ts";
import { isEnvFile } from "../../src/platform/secrets/file-names.ts";
import { workspace } from "../support/workspace.ts";
import { SECRET } from "./support.ts";

const LOOSEST_FIRST = ["write", "read", "none"];
const path = fc.array(fc.constantFrom("a", "b"), { minLength: 1, maxLength: 4 }).map((names) => `/${names.join("/")}`);
const rules = fc.array(fc.record({ path, access: fc.constantFrom(...LOOSEST_FIRST) }), { maxLength: 8 });

test("a restriction gives no path more access, and holds for all below it but its exceptions", () => {
  const restriction = fc
    .record({ path, access: fc.constantFrom("read", "none"), below: fc.array(path, { maxLength: 2 }) })
    .map(({ below, ...rule }) => ({ ...rule, except: below.map((inner) => rule.path + inner) }));
  fc.assert(
    fc.property(rules, fc.array(restriction, { maxLength: 3 }), path, (given, restrictions, at) => {
      const applying = restrictions.filter(
        (one) => isInside(one.path, at) && !one.except.some((kept) => isInside(kept, at)),
      );
      const least = [accessAt(byPrecedence(given), at), ...applying.map(({ access }) => access)];
      const strictness = LOOSEST_FIRST.indexOf(accessAt(restricted(given, restrictions), at));
      expect(strictness).toBeGreaterThanOrEqual(Math.max(...least.map((one) => LOOSEST_FIRST.indexOf(one))));
    }),
    { seed: 14, numRuns: 1500 },
  );
});

test("a folder is pinned exactly if it is writable and holds a guarded path", () => {
  fc.assert(
    fc.property(rules.map(byPrecedence), path, (all, folder) => {
      const holdsOne = all.some(
        (rule) => rule.access !== "write" && rule.path !== folder && isInside(folder, rule.path),
      );
      expect(foldersToPin(all).includes(folder)).toBe(holdsOne && accessAt(all, folder) === "write");
    }),
    { seed: 14, numRuns: 500 },
  );
});

test.each([
  `[http "https://github.com/"]\n\textraheader = AUTHORIZATION: basic ${SECRET}`,
  `[http] extraHeader="Authorization: Bearer \\\n  ${SECRET}"`,
  `[remote "origin"]\nurl = https://me:p@${SECRET}@host/a.git`,
  `[remote "origin"]\npushurl = HTTPS://${SECRET}@host/a.git`,
  `[remote "origin"]\nurl = ftps://me:${SECRET}@host/a.git`,
  `[url "https://oauth2:${SECRET}@host/"]\ninsteadOf = https://host/`,
  `[credential]\nhelper = "!f() { echo password=${SECRET}; }; f"`,
  `[github]\noauth-token = ${SECRET}`,
  `[github]\n# token = ${SECRET}`,
  `[sendemail]\nsmtpPass = ${SECRET}`,
  `[http]\nproxy = me:${SECRET}@proxy:8080`,
])("git's configuration loses its credential and keeps the rest: %j", (text) => {
  const rest = '\n[remote "up"]\nurl = ssh://git@host/a.git\n[user]\nsigningkey = ABC\nemail = me@example.invalid\n';
  const clean = withoutGitCredentials(text + rest);
  expect(clean).not.toContain(SECRET);
  expect(clean.endsWith(rest)).toBe(true);
});

test.each([
  [".npmrc", `//host/:_authToken=${SECRET}\n_auth=${SECRET}\n`, "@my:registry=https://host/npm/"],
  [".npmrc", `proxy=http://me:${SECRET}@proxy\n${SECRET}\n`, "ignore-scripts=true"],
  [".yarnrc.yml", `npmAuthToken: ${SECRET}\nnpmScopes:\n  my:\n    npmAuthIdent: ${SECRET}\n`, "npmRegistryServer: x"],
  [".config/pip/pip.conf", `[global]\nextra-index-url =\n  https://${SECRET}@host/\n`, "index-url = https://host/"],
  [".gradle/gradle.properties", `nexusLogin=${SECRET}\norg.gradle.project.pw=${SECRET}\n`, "org.gradle.jvmargs=-Xmx2g"],
  [
    ".m2/settings.xml",
    `<servers><password>${SECRET}</password></servers>`,
    "<mirrors><url>https://host</url></mirrors>",
  ],
  [".bundle/config", `---\nBUNDLE_GEMS__HOST__COM: "${SECRET}"\n`, 'BUNDLE_JOBS: "4"'],
  [".cargo/config.toml", `[registries.my]\ntoken = "${SECRET}"\n`, 'index = "sparse+https://host/auth/"'],
])("%s loses its logins and keeps its other settings", (name, login, setting) => {
  const { clean } = registryFiles({ HOME: "/home/me" }).find((file) => file.path === `/home/me/${name}`);
  expect(clean(`${login}${setting}\n`)).not.toContain(SECRET);
  expect(clean(`${login}${setting}\n`)).toContain(setting);
});

test("a pattern that covers too many paths to mount is refused, or for an Edit rule left out with a warning", async () => {
  const space = workspace(Object.fromEntries(Array.from({ length: 301 }, (_, at) => [`${at}.log`, ""])), {
    git: false,
  });
  const pattern = {
    source: "the rule",
    managed: false,
    folder: space.cwd,
    depth: 1,
    covers: (one) => one.endsWith(".log"),
  };
  const warnings = [];
  const limits = { cwd: space.cwd, config: { settings: {}, managed: {} }, warn: (text) => warnings.push(text) };
  const under = (denied) => restrictionsFor({ ...limits, denied: { read: [], edit: [], ...denied } }, space.env);
  await expect(under({ read: [pattern] })).rejects.toThrow(/the rule, which covers 301/);
  await expect(under({ edit: [{ ...pattern, managed: true }] })).rejects.toThrow(/the rule, which covers 301/);
  expect((await under({ edit: [pattern] }))().filter((one) => isInside(space.cwd, one.path))).toEqual([]);
  expect(warnings).toEqual([expect.stringContaining("programs can write there")]);
});

test("env files are told from their samples", () => {
  const secret = [".env", ".env.local", ".env.production.local", ".ENV", "prod.env", ".envrc", ".dev.vars", ".env-ci"];
  const others = [".env.example", ".env.local.sample", "env.js", ".environment.ts", "vite-env.d.ts"];
  expect([...secret, ...others].filter(isEnvFile)).toEqual(secret);
});

test.each([
  ["touch: cannot touch '%/new file': Read-only file system", /%\/new file is read-only.*create it.*sandbox\.writable/],
  ["/bin/sh: 1: cannot create %/new: Read-only file system", /%\/new is read-only.*sandbox\.writable/],
  ["OSError: [Errno 30] Read-only file system: 'logs'", /%\/logs is read-only.*sandbox\.writable/],
  ["mkdir: cannot create directory ‘%/new’: Read-only file system", /%\/new is read-only/],
  ["cat: %/private/key: No such file or directory", /hides %\/private\/key.*sandbox\.readable/],
  ["Error: EACCES: permission denied, open '%/private/key'", /hides %\/private\/key.*sandbox\.readable/],
  ["KeyError: 'DATABASE_URL'", /DATABASE_URL.*dispatch\.workerEnv/],
  ["curl: (6) Could not resolve host: example.invalid", /sandbox\.network/],
  ["cat: %/missing: No such file or directory", /^$/],
  ["AssertionError: expected 'not found' to be 'found'", /^$/],
])("the advice on %j", (line, expected) => {
  const { cwd } = workspace({ "private/key": "" }, { git: false });
  const withheld = {
    rules: [{ path: join(cwd, "private"), access: "none" }],
    variables: ["DATABASE_URL"],
    offline: true,
  };
  const hints = hintsFor(line.replace("%", cwd), { command: "check", cwd }, withheld);
  expect(hints.join(" ").replaceAll(cwd, "%")).toMatch(expected);
});

test.each([
  ["loopback: Failed RTM_NEWADDR: Operation not permitted", false, "apparmor_restrict_unprivileged_userns"],
  ["No permissions to creating new namespace", true, "seccomp=unconfined"],
  ["Can't mount proc on /newroot/proc: Operation not permitted", false, "systempaths=unconfined"],
  ["No permissions to creating new namespace", false, "max_user_namespaces"],
])("the remedy for %j", (stderr, inContainer, expected) => {
  expect(remedyFor(`bwrap: ${stderr}`, inContainer)).toContain(expected);
});

test("the package is named with the system's own installer", () => {
  const systems = [
    "ID=ubuntu\nID_LIKE=debian",
    'ID="rocky"\nID_LIKE="rhel centos"',
    "ID=arch",
    "ID=alpine",
    "ID=nixos",
  ];
  const installers = systems.map((text) => /`(?:sudo )?(\w+)/.exec(installAdvice(text))?.[1]);
  expect(installers).toEqual(["apt", "dnf", "pacman", "apk", undefined]);
});
