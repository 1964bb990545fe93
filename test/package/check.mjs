// Installs Gaffer as a stranger would, and uses it outside the checkout. It runs under node:test and not vitest,
// because npm needs the developer's registry settings. Gaffer itself gets a cleared environment.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { publint } from "publint";
import { formatMessage } from "publint/utils";
import { publicApi } from "./api.mjs";

const MAX_INSTALLED_MIB = 100;
const checkout = fileURLToPath(new URL("../..", import.meta.url));
const manifest = JSON.parse(readFileSync(join(checkout, "package.json"), "utf8"));
const root = mkdtempSync(join(tmpdir(), "gaffer-package-"));
const folder = (name) => mkdirSync(join(root, name), { recursive: true }) ?? join(root, name);
const cleared = { PATH: process.env.PATH, HOME: folder("home"), TMPDIR: folder("tmp"), LANG: "C.UTF-8" };
const source = folder("source");
const gitUrl = `git+${pathToFileURL(source)}`;

async function run(cwd, [program, ...args], env = cleared) {
  const running = promisify(execFile)(program, args, { cwd, env, maxBuffer: 2 ** 26 });
  running.child.stdin.end();
  return (await running).stdout;
}

/** What `npm run` has set would point npm back at the checkout. */
const forNpm = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_.*prefix$/i.test(name)));
const npm = (cwd, ...args) => run(cwd, ["npm", ...args, "--no-audit", "--no-fund", "--prefer-offline"], forNpm);

async function commitAll(cwd) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
  for (const args of [["init"], ["add", "-A"], [...identity, "commit", "-m", "Start"]])
    await run(cwd, ["git", ...args]);
}

async function fixesAFailingCheck(gaffer, installed) {
  const cwd = mkdtempSync(join(root, "task-"));
  writeFileSync(join(cwd, "answer.txt"), "41\n");
  await commitAll(cwd);
  const { startMockServer } = await import(pathToFileURL(join(installed, manifest.exports["./testing"].default)));
  const grep = { calls: [{ name: "Grep", input: { pattern: "41" } }] };
  const fix = { calls: [{ name: "Bash", input: { command: "echo 42 > answer.txt" } }] };
  const server = await startMockServer([grep, "Done.", fix, "Done now."]);
  const flags = ["--check", "grep 42 answer.txt", "--allowedTools", "Bash", "--output-format", "json"];
  const printed = await run(cwd, [gaffer, "-p", "Fix it", ...flags], { ...cleared, ...server.env }).finally(
    server.close,
  );
  assert.equal(JSON.parse(printed).verification.verdict, "verified");
  assert.match(JSON.stringify(server.requests[1].messages.at(-1)), /answer\.txt/);
}

before(async () => {
  const files = await run(checkout, ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], forNpm);
  for (const file of files.split("\0").filter((name) => name && existsSync(join(checkout, name))))
    cpSync(join(checkout, file), join(source, file));
  await commitAll(source);
});
after(() => rmSync(root, { recursive: true, force: true }));

describe("packed, and installed globally", () => {
  const prefix = folder("global");
  const installed = join(prefix, "lib/node_modules/gaffer-agent");
  const gaffer = join(prefix, "bin/gaffer");
  before(async () => {
    await npm(source, "pack");
    await npm(source, "install", "--global", "--prefix", prefix, `./gaffer-agent-${manifest.version}.tgz`);
  });

  test("publint finds nothing", async () => {
    const { messages, pkg } = await publint({ pkgDir: installed, pack: false, level: "warning" });
    assert.deepEqual(
      messages.map((message) => formatMessage(message, pkg)),
      [],
    );
  });

  test("the public API is that of api.txt", () => {
    const snapshot = new URL("api.txt", import.meta.url);
    if (process.env.UPDATE_API) writeFileSync(snapshot, publicApi(installed, cleared));
    assert.equal(publicApi(installed, cleared), readFileSync(snapshot, "utf8"));
  });

  test(`it takes at most ${MAX_INSTALLED_MIB} MiB`, async (context) => {
    const size = Number.parseInt(await run(prefix, ["du", "-sk", "."]), 10) / 1024;
    context.diagnostic(`Installed size: ${size.toFixed(1)} MiB`);
    assert.ok(size <= MAX_INSTALLED_MIB);
  });

  for (const tour of [[], ["gate"], ["vibe"]]) {
    test(`gaffer demo ${tour}`, async () => assert.match(await run(root, [gaffer, "demo", ...tour]), /verified/));
  }

  test("a headless run is verified", () => fixesAFailingCheck(gaffer, installed));

  test("Temporal is not carried, and the error says what to add", async () => {
    const asked = run(source, [gaffer, "status", "--engine", "temporal"]);
    await assert.rejects(asked, { code: 2, stderr: /npm install.*@temporalio\/client/s });
  });
});

describe("installed into another project from a git URL", () => {
  const project = folder("project");
  before(async () => {
    writeFileSync(join(project, "package.json"), '{ "private": true, "type": "module" }');
    const { devDependencies: versions } = manifest;
    const others = ["typescript", "@types/node", "@ai-sdk/provider"].map((name) => `${name}@${versions[name]}`);
    // The AI SDK's declarations need the last one, and do not bring it.
    await npm(project, "install", gitUrl, ...others, "@types/json-schema@7.0.15");
    cpSync(join(checkout, "examples"), join(project, "examples"), { recursive: true });
    const everyEntry = Object.keys(manifest.exports).filter((path) => path !== "./package.json");
    const imports = everyEntry.map((path, at) => `export * as entry${at} from "gaffer-agent${path.slice(1)}";\n`);
    writeFileSync(join(project, "examples/entries.ts"), imports.join(""));
    const compilerOptions = {
      strict: true,
      target: "es2022",
      module: "nodenext",
      types: ["node"],
      rootDir: "examples",
      outDir: "out",
    };
    writeFileSync(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions, include: ["examples"] }));
    await run(project, ["node_modules/.bin/tsc"]).catch((error) => assert.fail(error.stdout));
  });

  test("a headless run is verified", () =>
    fixesAFailingCheck(join(project, "node_modules/.bin/gaffer"), join(project, "node_modules/gaffer-agent")));

  test("every entry point loads", () => run(project, ["node", "out/entries.js"]).then((out) => assert.equal(out, "")));

  const PRINTS = {
    "custom-tool": /^production: refused\nstaging: done\n$/,
    embed: /evidence: verified\n$/,
    extension: /^1 call refused\. Risk: none\.\n$/,
    "multi-agent": /completed/,
    "front-end": /^write notes\.txt\ntask 1 is pending: Tidy the notes\ncompleted\n$/,
    resume: /^I can see 1 messages\.\nI can see 3 messages\.\n$/,
  };
  for (const name of readdirSync(join(checkout, "examples")).map((file) => file.replace(/\.ts$/, ""))) {
    test(`the example ${name} compiles and runs`, async () => {
      assert.match(await run(folder(`example-${name}`), ["node", join(project, `out/${name}.js`)]), PRINTS[name]);
    });
  }
});
