// How an adapter talks with the scripts that it injects: they read `<runner>.json`, and write `<runner>-<pid>.jsonl`.
import { realpathSync, writeFileSync } from "node:fs";
import { delimiter, join, relative, resolve } from "node:path";
import { crc32 } from "node:zlib";
import { orUndefined } from "../../core/errors.ts";
import { entriesOf, isInside, readText } from "../../platform/files/files.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import type { Launch, Probe, Report, TestResult } from "./adapter.ts";
import { preloadOption } from "./injected.ts";

/** Holds the probe's folder. A runner reports only if it is set, and hides it from its tests. */
export const MARK = "GAFFER_REPORTS";

const MAX_REPORT_BYTES = 256 * 2 ** 20;
/** Set by the shell or by make for their own use. */
const NOT_OF_LAUNCH = /^(_|SHLVL|PWD|OLDPWD|MAKEFLAGS|MAKELEVEL|MFLAGS)$/;

/** Its paths may be absolute. */
interface Line {
  launch?: Omit<Launch, "runner">;
  test?: Omit<TestResult, "runner">;
}

export function writeRequest(probe: Probe, scripts: string, runner: string): Environment {
  const { folder, env, only } = probe;
  // A launch holds only the variables that differ from these. They may be secrets, so only checksums are written.
  const variables = Object.entries(env).map(([name, value]) => crc32(`${name}=${value}`));
  // The scripts hide this from the tests too.
  const preload = preloadOption(probe);
  const request = { mark: MARK, folder, root: realpathSync(probe.root), only, variables, preload };
  writeFileSync(join(scripts, `${runner}.json`), JSON.stringify(request));
  return { [MARK]: folder };
}

export function readRecords(probe: Probe, scripts: string, runner: string): Report {
  const names = entriesOf(scripts).map(({ name }) => name);
  const reports = names.filter((name) => name.startsWith(`${runner}-`) && name.endsWith(".jsonl")).sort();
  const lines = reports.flatMap((name) => jsonLinesOf<Line>(join(scripts, name)));
  return {
    tests: lines.flatMap(({ test }) => (test ? inProject(probe, { ...test, runner }) : [])),
    launches: lines.flatMap(({ launch }) => (launch ? launchOf(probe, { ...launch, runner }) : [])),
  };
}

/** A process that was killed can leave half a line. */
export function jsonLinesOf<Value>(path: string): Value[] {
  const lines = (readText(path, MAX_REPORT_BYTES) ?? "").split("\n");
  return lines.flatMap((line) => orUndefined(() => JSON.parse(line)) ?? []);
}

/** Makes a result the same in every copy of the project. */
export function inProject(probe: Probe, { file, message, ...test }: TestResult): TestResult {
  const root = realpathSync(probe.root);
  const path = file && resolve(root, file);
  return {
    ...test,
    ...(path && isInside(root, path) && { file: relative(root, path) }),
    ...(message && { message: message.replaceAll(`${root}/`, "") }),
  };
}

function launchOf({ root, folder }: Probe, launch: Launch): Launch {
  const variables = Object.entries(launch.env).flatMap(([name, value = ""]) => {
    const own = name.endsWith("PATH") ? value.split(delimiter).filter((entry) => !entry.startsWith(folder)) : [value];
    const isAdded = own.length === 0 || own.some((entry) => entry.includes(folder));
    return isAdded || NOT_OF_LAUNCH.test(name) ? [] : [[name, own.join(delimiter)]];
  });
  return { ...launch, cwd: relative(realpathSync(root), launch.cwd), env: Object.fromEntries(variables) };
}
