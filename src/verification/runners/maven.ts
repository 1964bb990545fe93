// The adapter of Maven. Surefire and Failsafe always write reports, and take the tests to run from system properties.
import { basename, dirname, join, resolve } from "node:path";
import { orUndefined } from "../../core/errors.ts";
import { entriesOf, isFile, readText } from "../../platform/files/files.ts";
import type { Adapter, TestResult } from "./adapter.ts";
import { compileErrorsIn, readReports } from "./jvm.ts";

/** Each plugin, and the property that selects its tests. */
const PLUGINS = { surefire: "test", failsafe: "it.test" };
/** A pom.xml in one of these is a sample or a copy. */
const NO_PROJECT = /^(\..*|node_modules|target|vendor|tests?|testdata|fixtures)$/;
const SEARCH_DEPTH = 2;
/** A module that has none of the tests, or one that fails, must not stop the modules after it. */
const KEEP_GOING = [
  "-DfailIfNoTests=false",
  "-Dsurefire.failIfNoSpecifiedTests=false",
  "-Dfailsafe.failIfNoSpecifiedTests=false",
  "-Dit.failIfNoSpecifiedTests=false",
  "-Dmaven.test.failure.ignore=true",
];

export const maven: Adapter = {
  name: "maven",
  prepare({ only, env }) {
    // MAVEN_OPTS is split at spaces, and a class that is known only by its title cannot be selected.
    if (!only?.length || !only.every(({ selector = "" }) => /^\w+ [\w.$#]+$/.test(selector))) return {};
    const selections = Object.entries(PLUGINS).map(([plugin, property]) => `-D${property}=${patternFor(plugin, only)}`);
    return { MAVEN_OPTS: [env.MAVEN_OPTS ?? "", ...selections, ...KEEP_GOING].join(" ").trim() };
  },
  async read(probe, output) {
    const modules = modulesAt(probe.cwd);
    const tests: TestResult[] = [];
    for (const module of modules) {
      for (const plugin of Object.keys(PLUGINS)) {
        const reports = join(module, "target", `${plugin}-reports`);
        const selectorOf = (className: string, method?: string) =>
          `${plugin} ${className}${method ? `#${method}` : ""}`;
        tests.push(...(await readReports(probe, { runner: "maven", reports, sources: sourcesOf(module), selectorOf })));
      }
    }
    const hasNotCompiled = modules.length > 0 && /^\[ERROR\] Failed to execute goal .*[cC]ompil/m.test(output);
    return { tests: hasNotCompiled ? [...tests, ...compileErrorsIn(probe, "maven", output)] : tests, launches: [] };
  },
};

function patternFor(plugin: string, tests: readonly TestResult[]): string {
  const patterns = tests.flatMap(({ selector = "" }) => (selector.startsWith(plugin) ? selector.split(" ")[1] : []));
  // A parameterised test of JUnit 4 has its index after the method's name.
  const withParameters = patterns.map((pattern) => pattern?.replace(/#(\w+)$/, "#$1+$1[*]"));
  return [...new Set(withParameters)].join(",") || "NoneOfTheTests";
}

/** The folders of the builds that are in this folder or just below it, and of all their modules. */
function modulesAt(cwd: string): string[] {
  const poms = new Set(pomsNear(cwd, SEARCH_DEPTH));
  for (const pom of poms) {
    for (const [, name = ""] of pomText(pom).matchAll(/<(?:module|subproject)>\s*([^<]+?)\s*</g)) {
      const path = resolve(dirname(pom), name);
      poms.add(basename(path).endsWith(".xml") ? path : join(path, "pom.xml"));
    }
  }
  return [...new Set([...poms].map((pom) => dirname(pom)))];
}

function pomsNear(folder: string, depth: number): string[] {
  const pom = join(folder, "pom.xml");
  if (isFile(pom)) return [pom];
  const below = depth > 0 ? entriesOf(folder).filter((one) => one.isDirectory() && !NO_PROJECT.test(one.name)) : [];
  return below.flatMap(({ name }) => pomsNear(join(folder, name), depth - 1));
}

function sourcesOf(module: string): string[] {
  const foldersIn = (folder: string) => entriesOf(folder).map(({ name }) => join(folder, name));
  const chosen = /<testSourceDirectory>\s*(?:\$\{(?:project\.)?basedir\}\/)?([^<]+?)\s*</.exec(
    pomText(join(module, "pom.xml")),
  )?.[1];
  return [...foldersIn(join(module, "src")).flatMap(foldersIn), ...(chosen ? [resolve(module, chosen)] : [])];
}

const pomText = (path: string) => orUndefined(() => readText(path)) ?? "";
