// The adapter of Gradle. Only an argument can give it an init script, and `./gradlew` is not looked up on PATH.
// So the stand-in is for `java`, which every Gradle launcher starts.
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { entriesOf, isFile } from "../../platform/files/files.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { isOnPath } from "../../platform/program.ts";
import { quoted } from "../../platform/shell/quote.ts";
import type { Adapter, Probe, TestResult } from "./adapter.ts";
import { inject } from "./injected.ts";
import { compileErrorsIn, readReports } from "./jvm.ts";
import { jsonLinesOf, MARK, writeRequest } from "./records.ts";
import { standIn } from "./stand-in.ts";

/** What injected/gradle/init.gradle writes of each test task. */
interface Task {
  path: string;
  reports: string;
  sources: string[];
}

const BUILD_FILES = ["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"];

export const gradle: Adapter = {
  name: "gradle",
  prepare(probe) {
    const { cwd, command, env, only, folder } = probe;
    if (!command.includes("gradle") && !BUILD_FILES.some((name) => existsSync(join(cwd, name)))) return {};
    const scripts = inject(probe, "gradle");
    const addInitScript = `case "$*" in *-Dorg.gradle.appname=*)
  if [ "$${MARK}" = ${quoted(folder)} ]; then
    unset ${MARK}
    set -- "$@" -Dgaffer.reports=${quoted(scripts)} --init-script ${quoted(join(scripts, "init.gradle"))}${only ? " --continue" : ""}
  fi
esac`;
    const added = env.JAVA_HOME
      ? standInHome(probe, env.JAVA_HOME, addInitScript)
      : standIn(probe, ["java"], addInitScript);
    return { ...added, ...writeRequest(probe, scripts, "gradle") };
  },
  async read(probe, output) {
    const started = jsonLinesOf<Task>(join(probe.folder, "gradle", "gradle-tasks.jsonl"));
    const tests: TestResult[] = [];
    for (const { path, reports, sources } of new Map(started.map((task) => [task.reports, task])).values()) {
      const selectorOf = (className: string, method?: string) => `${path} ${className}${method ? `.${method}` : ""}`;
      tests.push(...(await readReports(probe, { runner: "gradle", reports, sources, selectorOf })));
    }
    const hasNotCompiled = started.length > 0 && /^Execution failed for task '.*:compile/m.test(output);
    return { tests: hasNotCompiled ? [...tests, ...compileErrorsIn(probe, "gradle", output)] : tests, launches: [] };
  },
};

/** A JAVA_HOME of links to the real one, but for its `java`. */
function standInHome(probe: Probe, real: string, script: string): Environment {
  const java = join(real, "bin/java");
  if (!isFile(java)) return {};
  const home = join(probe.folder, "java-home");
  mkdirSync(join(home, "bin"), { recursive: true });
  for (const folder of ["", "bin"]) {
    const paths = entriesOf(join(real, folder)).map(({ name }) => join(folder, name));
    for (const path of paths.filter((one) => one !== "bin" && one !== "bin/java")) {
      symlinkSync(join(real, path), join(home, path));
    }
  }
  const lines = ["#!/bin/sh", `export JAVA_HOME=${quoted(real)}`, script, `exec ${quoted(java)} "$@"`];
  writeFileSync(join(home, "bin/java"), `${lines.join("\n")}\n`, { mode: 0o755 });
  // The temporary folder may be mounted so that nothing in it can be started.
  return isOnPath("java", { PATH: join(home, "bin") }) ? { JAVA_HOME: home } : {};
}
